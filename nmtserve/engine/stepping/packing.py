"""Lays weights out as the compiled code reads them: padded with zeros, in panels, and in the order of their use."""

import math
import mmap
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nmtserve.engine.model_file import Variable
from nmtserve.engine.stepping.compiled.kernel import GROUP, WEIGHT_OFFSET
from nmtserve.engine.stepping.compiled.linear import TINY
from nmtserve.engine.stepping.compiled.records import Bytes, Floats
from nmtserve.engine.stepping.compiled.vectors import LANES
from nmtserve.engine.stepping.variables import Unsupported, Variables

ROWS_AT_ONCE = 1024  # bounds the memory that packing needs


class Axis(NamedTuple):
    """One side of a matrix: `groups` of `size`, such as heads, each padded on its own."""

    size: int
    groups: int = 1

    @property
    def stored(self) -> int:
        return self.groups * self.size

    @property
    def padded(self) -> int:
        return self.groups * padded(self.size)

    def pad(self, array: NDArray[Any], axis: int = -1, value: float = 0) -> NDArray[Any]:
        if self.padded == self.stored:
            return array
        ends = np.repeat(np.arange(1, self.groups + 1) * self.size, padded(self.size) - self.size)
        return np.insert(array, ends, value, axis)


class Matrix(NamedTuple):
    packed: int
    scales: int
    biases: int
    inputs: int
    outputs: int
    is_residual: bool = False
    follows_relu: bool = False

    def slices(self, size: int) -> list["Matrix"]:
        """Matrices of that many outputs each."""
        return [
            Matrix(
                self.packed + at * self.inputs,
                self.scales + at,
                self.biases + at,
                self.inputs,
                min(size, self.outputs - at),
            )
            for at in range(0, self.outputs, size)
        ]


def padded(size: int) -> int:
    return -(-size // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Whole pages, so that no vector straddles two cache lines. Those that are never written take no memory."""
    memory = mmap.mmap(-1, math.prod(shape) * np.dtype(dtype).itemsize, mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel without huge pages
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, dtype, memory)


class Weights(NamedTuple):
    stored: Variable
    inputs: Axis
    outputs: Axis


class Packer:
    """Hands out offsets first, and fills the memory in `finish`."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._numbers: list[Floats] = []
        self._count = 0
        self._places: dict[Weights, tuple[str, int]] = {}  # tied weights are packed once
        self._size = 0

    def numbers(self, values: NDArray[Any]) -> int:
        """Returns their offset."""
        if not np.isfinite(values).all():
            raise Unsupported("some weights are not numbers")
        self._numbers.append(Axis(values.size).pad(values.astype(np.float32).ravel()))
        self._count += len(self._numbers[-1])
        return self._count - len(self._numbers[-1])

    def matrix(self, scopes: list[str], inputs: Axis, outputs: Axis, factor: Any = 1.0, padding: float = 0) -> Matrix:
        """The outputs of several scopes follow each other, times `factor`. A padded output is `padding`."""
        variables, offsets, scales, biases = self._variables, [], [], []
        for scope in scopes:
            name, bias = f"{scope}/weight", f"{scope}/bias"
            weights = variables.read(name, outputs.stored, inputs.stored)
            if weights.dtype == np.int8:
                scales.append(1 / variables.floats(f"{name}_scale", outputs.stored))
            elif weights.dtype.kind == "i":
                raise Unsupported(f"{name} is stored as {weights.dtype}")
            else:
                scales.append(np.concatenate([scales_for(weights[some]) for some in in_parts(len(weights))]))
            biases.append(variables.floats(bias, outputs.stored) if bias in variables else np.zeros(outputs.stored))
            offsets.append(self._place(name, inputs, outputs))
        if np.any(np.diff(offsets) != inputs.padded * outputs.padded):
            raise Unsupported(f"the weights of {scopes[-1]} are tied")
        return Matrix(
            offsets[0],
            self.numbers(outputs.pad(np.array(scales) * factor)),
            self.numbers(outputs.pad(np.array(biases) * factor, value=padding)),
            inputs.padded,
            outputs.padded * len(scopes),
        )

    def finish(self) -> tuple[Bytes, Floats]:
        packed = aligned_zeros((self._size,), np.int8)
        for (_, inputs, outputs), (name, offset) in self._places.items():
            weights = self._variables.file.read(name)
            rows = outputs.pad(np.arange(outputs.stored))  # any row can pad, as its scale is zero
            for some in in_parts(len(rows)):
                panels = in_panels(inputs.pad(as_int8(weights[rows[some]])))
                packed[offset + some.start * inputs.padded :][: len(panels)] = panels
        return packed, np.concatenate(self._numbers, out=aligned_zeros((self._count,), np.float32))

    def _place(self, name: str, inputs: Axis, outputs: Axis) -> int:
        key = Weights(self._variables.file.variables[name], inputs, outputs)
        if key not in self._places:
            self._places[key] = name, self._size
            self._size += inputs.padded * outputs.padded
        return self._places[key][1]


def in_parts(rows: int) -> list[slice]:
    return [slice(first, first + ROWS_AT_ONCE) for first in range(0, rows, ROWS_AT_ONCE)]


def scales_for(weights: NDArray[Any]) -> Floats:
    scales: Floats = np.maximum(np.abs(weights.astype(np.float32)).max(axis=1), np.float32(TINY)) / np.float32(127)
    return scales


def as_int8(weights: NDArray[Any]) -> Bytes:
    """Floats are rounded as CTranslate2 rounds them when it computes in int8."""
    return weights if weights.dtype == np.int8 else np.rint(weights / scales_for(weights)[:, None]).astype(np.int8)


def in_panels(weights: Bytes) -> Bytes:
    groups = np.ascontiguousarray(weights).view(np.int32).reshape(-1, LANES, weights.shape[1] // GROUP)
    return (groups.transpose(0, 2, 1).flatten().view(np.uint8) + np.uint8(WEIGHT_OFFSET)).view(np.int8)
