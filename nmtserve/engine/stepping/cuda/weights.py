"""Puts a model's arrays on the GPU, padded with zeros. Weights stored as int8 are exact in float16."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.driver import Gpu
from nmtserve.engine.model_file import Variable
from nmtserve.engine.stepping.arrays import IMPOSSIBLE, padded
from nmtserve.engine.stepping.cuda.launch import Buffer
from nmtserve.engine.stepping.model.description import Attention, Axis, CrossKv, FeedForward, Matrix, ModelDescription
from nmtserve.engine.stepping.model.variables import require_finite

CHUNK = 128  # tokens of the vocabulary that share a summary; see `kernels/ranking.py`
ROWS_AT_ONCE = 4096  # bounds the host's memory
HALF = np.dtype(np.float16)
HALF_BY_BYTE = np.arange(256, dtype=np.uint8).view(np.int8).astype(HALF)  # the value of each int8


class DeviceMatrix(NamedTuple):
    """A linear layer on the GPU."""

    weights: Buffer  # by output and input
    scales: Buffer
    biases: Buffer
    inputs: int
    outputs: int


class DeviceWeights:
    """Uploads each array when it is first asked for, and tied weights only once.

    Arrays and matrices are known by their `id`. They are the description's own, which outlives this object.
    """

    def __init__(self, gpu: Gpu, model: ModelDescription) -> None:
        self._gpu = gpu
        self._file = model.file
        self._floats: dict[int, Buffer] = {}
        self._matrices: dict[int, DeviceMatrix] = {}
        self._weights: dict[tuple[tuple[Variable, Axis, Axis], ...], Buffer] = {}  # by what tied matrices share

    def floats(self, array: NDArray[Any], axis: Axis | None = None) -> Buffer:
        """Return the array in float32, with its last axis padded if one is given."""
        if id(array) not in self._floats:
            self._floats[id(array)] = self._upload_floats(axis.pad(array) if axis else array)
        return self._floats[id(array)]

    def matrix(self, *parts: Matrix, factor: float = 1) -> DeviceMatrix:
        """Return one matrix in which the parts' outputs are interleaved, and the weights count `factor` times."""
        key = id(parts[0])
        if key not in self._matrices:
            outputs = parts[0].outputs
            scales = np.stack([outputs.pad(part.scales) for part in parts], axis=1).ravel()
            biases = np.stack([outputs.pad(part.biases) for part in parts], axis=1).ravel()
            self._matrices[key] = self._upload_matrix(parts, scales * factor, biases)
        return self._matrices[key]

    def projection(self, matrix: Matrix) -> DeviceMatrix:
        """Return the output layer in whole chunks, filled up with tokens that are impossible."""
        key = id(matrix)
        if key not in self._matrices:
            extra_tokens = padded(matrix.outputs.stored, CHUNK) - matrix.outputs.stored
            scales = np.pad(matrix.scales, (0, extra_tokens))
            biases = np.pad(matrix.biases, (0, extra_tokens), constant_values=IMPOSSIBLE)
            self._matrices[key] = self._upload_matrix((matrix,), scales, biases)
        return self._matrices[key]

    def _upload_matrix(self, parts: tuple[Matrix, ...], scales: NDArray[Any], biases: NDArray[Any]) -> DeviceMatrix:
        key = tuple((self._file.variables[part.name], part.inputs, part.outputs) for part in parts)
        if key not in self._weights:
            self._weights[key] = self._upload_weights(parts)
        return DeviceMatrix(
            weights=self._weights[key],
            scales=self._upload_floats(scales),
            biases=self._upload_floats(biases),
            inputs=parts[0].inputs.padded,
            outputs=len(scales),
        )

    def _upload_weights(self, parts: tuple[Matrix, ...]) -> Buffer:
        inputs = parts[0].inputs
        outputs = parts[0].outputs
        stored = [self._file.read(part.name) for part in parts]
        # Any row can pad, as its scale is zero. An embedding may be the output layer too, so all have whole chunks.
        row_numbers = np.resize(outputs.pad(np.arange(outputs.stored)), padded(outputs.padded, CHUNK))

        buffer = Buffer(self._gpu.allocate(len(parts) * weight_bytes(parts[0])), HALF)
        for first in range(0, len(row_numbers), ROWS_AT_ONCE):
            rows = row_numbers[first : first + ROWS_AT_ONCE]
            interleaved = np.stack([as_halves(weights[rows]) for weights in stored], axis=1)
            destination = buffer.offset_by(first * len(parts) * inputs.padded)
            self._gpu.write(destination.address, inputs.pad(interleaved))
        return buffer

    def _upload_floats(self, array: NDArray[Any]) -> Buffer:
        floats = array.astype(np.float32)
        buffer = Buffer(self._gpu.allocate(floats.nbytes), floats.dtype)
        self._gpu.write(buffer.address, floats)
        return buffer


def as_halves(weights: NDArray[Any]) -> NDArray[np.float16]:
    if weights.dtype == np.int8:  # a table is several times as fast as NumPy's conversion
        return HALF_BY_BYTE.take(weights.view(np.uint8))
    return require_finite(weights.astype(HALF))


def weight_bytes(matrix: Matrix) -> int:
    return padded(matrix.outputs.padded, CHUNK) * matrix.inputs.padded * HALF.itemsize


def model_bytes(model: ModelDescription) -> int:
    """Return about what the model takes on the GPU, where tied weights count once."""
    bytes_by_variable = {model.file.variables[matrix.name]: weight_bytes(matrix) for matrix in all_matrices(model)}
    return sum(bytes_by_variable.values())


def all_matrices(model: ModelDescription) -> Iterator[Matrix]:
    yield from (model.encoder.embeddings, model.decoder.embeddings, model.projection)
    for block in (*model.encoder.blocks, *model.decoder.blocks):
        if isinstance(block, Attention | FeedForward | CrossKv):
            yield from (field for field in block if isinstance(field, Matrix))
