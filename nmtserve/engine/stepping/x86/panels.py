"""Lays weights out as the compiled code reads them: padded with zeros, in panels, and in the order of their use."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.model_file import ModelFile, Variable
from nmtserve.engine.stepping.arrays import Bytes, Floats, aligned_zeros
from nmtserve.engine.stepping.model.description import Axis, Matrix
from nmtserve.engine.stepping.model.variables import Unsupported, finite
from nmtserve.engine.stepping.x86.kernel import GROUP, WEIGHT_OFFSET
from nmtserve.engine.stepping.x86.linear import TINY
from nmtserve.engine.stepping.x86.vectors import LANES

ROWS_AT_ONCE = 1024  # bounds the memory that packing needs


class PackedMatrix(NamedTuple):
    packed: int = 0
    scales: int = 0
    biases: int = 0
    inputs: int = 0
    outputs: int = 0
    is_residual: bool = False
    follows_relu: bool = False

    def slices(self, size: int) -> list["PackedMatrix"]:
        """Return matrices of that many outputs each."""
        return [
            self._replace(
                packed=self.packed + first * self.inputs,
                scales=self.scales + first,
                biases=self.biases + first,
                outputs=min(size, self.outputs - first),
            )
            for first in range(0, self.outputs, size)
        ]


class Weights(NamedTuple):
    stored: Variable | str
    inputs: Axis
    outputs: Axis


class Packer:
    """Hands out offsets first, and fills the memory in `finish`."""

    def __init__(self, file: ModelFile) -> None:
        self._file = file
        self._computed: dict[str, NDArray[Any]] = {}  # weights that are not in the file
        self._numbers: list[Floats] = []
        self._count = 0
        self._places: dict[Weights, tuple[str, int]] = {}  # tied weights are packed once
        self._size = 0

    def numbers(self, values: NDArray[Any]) -> int:
        """Add floats, and return their offset."""
        offset = self._count
        self._numbers.append(Axis(values.size).pad(values.astype(np.float32).ravel()))
        self._count += len(self._numbers[-1])
        return offset

    def matrix(self, *parts: Matrix, padding: float = 0) -> PackedMatrix:
        """Add matrices of one shape as one, in which their outputs follow each other. A padded output is `padding`."""
        inputs, outputs = parts[0].inputs, parts[0].outputs
        offsets = [self._place(part) for part in parts]
        if np.any(np.diff(offsets) != inputs.padded * outputs.padded):
            raise Unsupported(f"{parts[-1].name} is tied to other weights")
        return PackedMatrix(
            packed=offsets[0],
            scales=self.numbers(outputs.pad(np.array([self._scales(part) for part in parts]))),
            biases=self.numbers(outputs.pad(np.array([part.biases for part in parts]), value=padding)),
            inputs=inputs.padded,
            outputs=outputs.padded * len(parts),
        )

    def computed_matrix(self, name: str, weights: NDArray[Any], biases: Floats, padding: float = 0) -> PackedMatrix:
        self._computed[name] = weights
        outputs, inputs = map(Axis, weights.shape)
        return self.matrix(Matrix(name, inputs, outputs, np.ones(outputs.size), biases), padding=padding)

    def rows(self, matrix: Matrix) -> Bytes:
        """Return the same weights as in its panels, with a row for each output."""
        weights = self._read(matrix.name)
        rows = aligned_zeros((len(weights), matrix.inputs.padded), np.int8)
        for some in in_parts(len(rows)):
            rows[some] = matrix.inputs.pad(as_int8(weights[some]))
        return rows

    def finish(self) -> tuple[Bytes, Floats]:
        packed = aligned_zeros((self._size,), np.int8)
        for (_, inputs, outputs), (name, offset) in self._places.items():
            weights = self._read(name)
            rows = outputs.pad(np.arange(outputs.stored))  # any row can pad, as its scale is zero
            for some in in_parts(len(rows)):
                panels = in_panels(inputs.pad(as_int8(weights[rows[some]])))
                packed[offset + some.start * inputs.padded :][: len(panels)] = panels
        return packed, np.concatenate(self._numbers, out=aligned_zeros((self._count,), np.float32))

    def _read(self, name: str) -> NDArray[Any]:
        return self._computed[name] if name in self._computed else self._file.read(name)

    def _scales(self, matrix: Matrix) -> NDArray[np.float64]:
        weights = self._read(matrix.name)
        if weights.dtype == np.int8:
            return matrix.scales
        return finite(matrix.scales * np.concatenate([scales_for(weights[some]) for some in in_parts(len(weights))]))

    def _place(self, matrix: Matrix) -> int:
        key = Weights(self._file.variables.get(matrix.name, matrix.name), matrix.inputs, matrix.outputs)
        if key not in self._places:
            self._places[key] = matrix.name, self._size
            self._size += matrix.inputs.padded * matrix.outputs.padded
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
