"""Puts a model's arrays on the GPU, padded with zeros. Weights stored as int8 are exact in float16."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.driver import Gpu
from nmtserve.engine.stepping.arrays import IMPOSSIBLE, padded
from nmtserve.engine.stepping.cuda.launch import Buffer
from nmtserve.engine.stepping.model.description import Attention, Axis, FeedForward, Matrix, Model, Remember
from nmtserve.engine.stepping.model.variables import finite

CHUNK = 128  # tokens of the vocabulary that share a summary
ROWS_AT_ONCE = 4096  # bounds the host's memory
HALF = np.dtype(np.float16)


class DeviceMatrix(NamedTuple):
    weights: Buffer  # by output and input
    scales: Buffer
    biases: Buffer
    inputs: int
    outputs: int


class DeviceWeights:
    """Each array is uploaded when it is first asked for, and tied weights only once."""

    def __init__(self, gpu: Gpu, model: Model) -> None:
        self._gpu = gpu
        self._file = model.file
        self._uploaded: dict[Any, Any] = {}

    def floats(self, array: NDArray[Any], axis: Axis | None = None) -> Buffer:
        """The array is one of the description's, which outlives this object."""
        if id(array) not in self._uploaded:
            self._uploaded[id(array)] = self._upload_floats(axis.pad(array) if axis else array)
        buffer: Buffer = self._uploaded[id(array)]
        return buffer

    def matrix(self, *parts: Matrix, factor: float = 1) -> DeviceMatrix:
        """The outputs of several parts take turns. The weights count `factor` times."""
        if id(parts[0]) not in self._uploaded:
            outputs = parts[0].outputs
            scales = np.stack([outputs.pad(part.scales) for part in parts], 1).ravel()
            biases = np.stack([outputs.pad(part.biases) for part in parts], 1).ravel()
            self._uploaded[id(parts[0])] = self._upload_matrix(parts, scales * factor, biases)
        matrix: DeviceMatrix = self._uploaded[id(parts[0])]
        return matrix

    def projection(self, matrix: Matrix) -> DeviceMatrix:
        """The output layer has whole chunks, filled up with tokens that are impossible."""
        if id(matrix) not in self._uploaded:
            filling = 0, padded(matrix.outputs.stored, CHUNK) - matrix.outputs.stored
            biases = np.pad(matrix.biases, filling, constant_values=IMPOSSIBLE)
            self._uploaded[id(matrix)] = self._upload_matrix((matrix,), np.pad(matrix.scales, filling), biases)
        projection: DeviceMatrix = self._uploaded[id(matrix)]
        return projection

    def _upload_matrix(self, parts: tuple[Matrix, ...], scales: NDArray[Any], biases: NDArray[Any]) -> DeviceMatrix:
        key = tuple((self._file.variables[part.name], part.inputs, part.outputs) for part in parts)
        if key not in self._uploaded:
            self._uploaded[key] = self._upload_weights(parts)
        floats = self._upload_floats(scales), self._upload_floats(biases)
        return DeviceMatrix(self._uploaded[key], *floats, inputs=parts[0].inputs.padded, outputs=len(scales))

    def _upload_weights(self, parts: tuple[Matrix, ...]) -> Buffer:
        inputs, outputs = parts[0].inputs, parts[0].outputs
        stored = [self._file.read(part.name) for part in parts]
        # Any row can pad, as its scale is zero. An embedding may be the output layer too, so all have whole chunks.
        rows = np.resize(outputs.pad(np.arange(outputs.stored)), padded(outputs.padded, CHUNK))
        buffer = Buffer(self._gpu.allocate(len(parts) * weight_bytes(parts[0])), HALF)
        for first in range(0, len(rows), ROWS_AT_ONCE):
            some = rows[first : first + ROWS_AT_ONCE]
            halves = inputs.pad(np.stack([as_halves(weights[some]) for weights in stored], 1))
            self._gpu.write(buffer.after(first * len(parts) * inputs.padded).address, halves)
        return buffer

    def _upload_floats(self, array: NDArray[Any]) -> Buffer:
        floats = array.astype(np.float32)
        buffer = Buffer(self._gpu.allocate(floats.nbytes), floats.dtype)
        self._gpu.write(buffer.address, floats)
        return buffer


def as_halves(weights: NDArray[Any]) -> NDArray[np.float16]:
    if weights.dtype == np.int8:  # a table is several times as fast as NumPy's conversion
        return np.arange(256, dtype=np.uint8).view(np.int8).astype(HALF).take(weights.view(np.uint8))
    return finite(weights.astype(HALF))


def weight_bytes(matrix: Matrix) -> int:
    return padded(matrix.outputs.padded, CHUNK) * matrix.inputs.padded * HALF.itemsize


def model_bytes(model: Model) -> int:
    """Return about what the model takes on the GPU."""
    return sum({model.file.variables[matrix.name]: weight_bytes(matrix) for matrix in matrices(model)}.values())


def matrices(model: Model) -> Iterator[Matrix]:
    yield from (model.encoder.embeddings, model.decoder.embeddings, model.projection)
    for block in (*model.encoder.blocks, *model.decoder.blocks):
        if isinstance(block, Attention | FeedForward | Remember):
            yield from (field for field in block if isinstance(field, Matrix))
