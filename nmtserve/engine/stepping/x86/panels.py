"""Lays weights out as the compiled code reads them: padded with zeros, in panels, and in the order of their use.

`kernel.py` says what a panel is.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.model_file import ModelFile, Variable
from nmtserve.engine.stepping.arrays import Bytes, Floats, aligned_zeros
from nmtserve.engine.stepping.model.description import Axis, Matrix
from nmtserve.engine.stepping.model.variables import UnsupportedModel, require_finite
from nmtserve.engine.stepping.x86.kernel import GROUP, WEIGHT_OFFSET
from nmtserve.engine.stepping.x86.quantization import INT8_MAX, MIN_MAGNITUDE
from nmtserve.engine.stepping.x86.vectors import LANES

ROWS_AT_ONCE = 1024  # bounds the memory that packing needs


class PackedMatrix(NamedTuple):
    """The fields of a `records.MATRIX`."""

    weights: int = 0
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
                weights=self.weights + first * self.inputs,
                scales=self.scales + first,
                biases=self.biases + first,
                outputs=min(size, self.outputs - first),
            )
            for first in range(0, self.outputs, size)
        ]


class WeightsKey(NamedTuple):
    """What tied matrices have in common, so that they are packed once."""

    stored: Variable | str  # the name, for weights that are not in the file
    inputs: Axis
    outputs: Axis


class Placement(NamedTuple):
    """Where `finish` is to put the weights with this name."""

    name: str
    offset: int


class Packer:
    """Hands out offsets first, and fills the memory in `finish`."""

    def __init__(self, file: ModelFile) -> None:
        self._file = file
        self._computed: dict[str, NDArray[Any]] = {}  # weights that are not in the file
        self._floats: list[Floats] = []
        self._float_count = 0
        self._placements: dict[WeightsKey, Placement] = {}
        self._weight_bytes = 0

    def add_floats(self, values: NDArray[Any]) -> int:
        """Add floats, padded to whole vectors, and return their offset."""
        offset = self._float_count
        floats = Axis(values.size).pad(values.astype(np.float32).ravel())
        self._floats.append(floats)
        self._float_count += len(floats)
        return offset

    def add_matrix(self, *parts: Matrix, padding: float = 0) -> PackedMatrix:
        """Add matrices of one shape as one, in which their outputs follow each other. A padded output is `padding`."""
        inputs = parts[0].inputs
        outputs = parts[0].outputs
        offsets = [self._place(part) for part in parts]
        if np.any(np.diff(offsets) != inputs.padded * outputs.padded):
            raise UnsupportedModel(f"{parts[-1].name} is tied to other weights")

        scales = np.array([self._scales(part) for part in parts])
        biases = np.array([part.biases for part in parts])
        return PackedMatrix(
            weights=offsets[0],
            scales=self.add_floats(outputs.pad(scales)),
            biases=self.add_floats(outputs.pad(biases, value=padding)),
            inputs=inputs.padded,
            outputs=outputs.padded * len(parts),
        )

    def add_computed_matrix(self, name: str, weights: NDArray[Any], biases: Floats, padding: float = 0) -> PackedMatrix:
        """Add a matrix whose weights are not in the model's file."""
        self._computed[name] = weights
        outputs, inputs = map(Axis, weights.shape)
        matrix = Matrix(name=name, inputs=inputs, outputs=outputs, scales=np.ones(outputs.size), biases=biases)
        return self.add_matrix(matrix, padding=padding)

    def as_rows(self, matrix: Matrix) -> Bytes:
        """Return the same weights as in the matrix's panels, with a row for each output."""
        weights = self._read(matrix.name)
        rows = aligned_zeros((len(weights), matrix.inputs.padded), np.int8)
        for chunk in row_chunks(len(rows)):
            rows[chunk] = matrix.inputs.pad(as_int8(weights[chunk]))
        return rows

    def finish(self) -> tuple[Bytes, Floats]:
        """Return the two arrays that the offsets are in."""
        packed = aligned_zeros((self._weight_bytes,), np.int8)
        for key, placement in self._placements.items():
            weights = self._read(placement.name)
            row_numbers = key.outputs.pad(np.arange(key.outputs.stored))  # any row can pad, as its scale is zero
            for chunk in row_chunks(len(row_numbers)):
                rows = key.inputs.pad(as_int8(weights[row_numbers[chunk]]))
                start = placement.offset + chunk.start * key.inputs.padded
                packed[start : start + rows.size] = in_panels(rows)
        floats = np.concatenate(self._floats, out=aligned_zeros((self._float_count,), np.float32))
        return packed, floats

    def _read(self, name: str) -> NDArray[Any]:
        return self._computed[name] if name in self._computed else self._file.read(name)

    def _scales(self, matrix: Matrix) -> NDArray[np.float64]:
        """Return the scales that go with the matrix's weights once those are int8."""
        weights = self._read(matrix.name)
        if weights.dtype == np.int8:
            return matrix.scales
        scales = np.concatenate([int8_scales(weights[chunk]) for chunk in row_chunks(len(weights))])
        return require_finite(matrix.scales * scales)

    def _place(self, matrix: Matrix) -> int:
        """Return the offset of the matrix's weights, and reserve the room unless a tied matrix has."""
        key = WeightsKey(self._file.variables.get(matrix.name, matrix.name), matrix.inputs, matrix.outputs)
        if key not in self._placements:
            self._placements[key] = Placement(matrix.name, self._weight_bytes)
            self._weight_bytes += matrix.inputs.padded * matrix.outputs.padded
        return self._placements[key].offset


def row_chunks(rows: int) -> list[slice]:
    return [slice(first, first + ROWS_AT_ONCE) for first in range(0, rows, ROWS_AT_ONCE)]


def int8_scales(weights: NDArray[Any]) -> Floats:
    """Return for each row of floats the scale with which it just fits into int8."""
    magnitudes = np.abs(weights.astype(np.float32)).max(axis=1)
    scales: Floats = np.maximum(magnitudes, np.float32(MIN_MAGNITUDE)) / np.float32(INT8_MAX)
    return scales


def as_int8(weights: NDArray[Any]) -> Bytes:
    """Return the weights in int8. Floats are rounded as CTranslate2 rounds them when it computes in int8."""
    if weights.dtype == np.int8:
        return weights
    rounded: Bytes = np.rint(weights / int8_scales(weights)[:, None]).astype(np.int8)
    return rounded


def in_panels(weights: Bytes) -> Bytes:
    """Reorder weights from [output][input] to [panel][group][output][input], and make them unsigned."""
    groups_per_row = weights.shape[1] // GROUP
    groups = np.ascontiguousarray(weights).view(np.int32).reshape(-1, LANES, groups_per_row)
    reordered = groups.transpose(0, 2, 1).flatten().view(np.uint8)
    return (reordered + np.uint8(WEIGHT_OFFSET)).view(np.int8)
