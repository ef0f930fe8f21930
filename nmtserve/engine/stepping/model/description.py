"""A model as stacks of blocks. It says what to compute, and nothing of how."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.model_file import ModelFile
from nmtserve.engine.stepping.arrays import Floats, padded
from nmtserve.engine.stepping.model.tokens import TokenIds

# Swish and both kinds of GELU are x * sigmoid(a x + b x³ + c x⁵), each with its own a, b and c.
Curve = tuple[float, float, float]
CURVE_RANGE = 64.0  # of x²; the sigmoid is flat beyond, and the polynomial may turn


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
    """Each output is a row of stored weights times the inputs, times its scale, plus its bias."""

    name: str  # of the weights in model.bin, which are int8 or floats
    inputs: Axis
    outputs: Axis
    scales: NDArray[np.float64]
    biases: Floats


class Norm(NamedTuple):
    """As a block of its own, it replaces the states. Within another block, it makes only that block's inputs."""

    gains: Floats
    biases: Floats
    centred: bool
    epsilon: float


class Attention(NamedTuple):
    """`inward` gives queries, and for self-attention also the keys and values that go into the row's cell."""

    norm: Norm | None
    inward: Matrix
    outward: Matrix
    is_cross: bool
    layer: int  # of the cells
    aligning_heads: int = 0  # the mean of so many first heads is the attention that a reply reports


class FeedForward(NamedTuple):
    norm: Norm | None
    inward: Matrix
    gate: Matrix | None  # its outputs multiply the activated ones
    outward: Matrix
    curve: Curve | None  # None is ReLU


class Remember(NamedTuple):
    """Fills a source token's cell with the keys and values that one layer of the decoder attends to."""

    inward: Matrix
    layer: int


Block = Norm | Attention | FeedForward | Remember


class Stack(NamedTuple):
    embeddings: Matrix  # a row for each token
    positions: Floats | None  # added to them
    position_bias: Floats | None  # for self-attention, by head and by distance from -longest on
    starts_from_zero: bool  # in place of the first token's embedding
    blocks: list[Block]


class Model(NamedTuple):
    file: ModelFile
    tokens: TokenIds
    encoder: Stack
    decoder: Stack
    projection: Matrix
    width: Axis
    heads: Axis
    layers: int  # of the decoder, and so of a cell
    longest: int  # tokens in a source or a target
