"""A model as stacks of blocks. It says what to compute, and nothing of how."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.model_file import ModelFile
from nmtserve.engine.stepping.arrays import Floats, padded
from nmtserve.engine.stepping.model.tokens import TokenIds

# The a, b and c of an activation x * sigmoid(a x + b x³ + c x⁵), a form that covers Swish and both kinds of GELU.
Curve = tuple[float, float, float]
CURVE_MAX_SQUARE = 64.0  # x² is clamped to this: the sigmoid is flat beyond, and the polynomial may turn


class Axis(NamedTuple):
    """One side of a matrix: `groups` of `size`, such as heads, each padded on its own."""

    size: int
    groups: int = 1

    @property
    def stored(self) -> int:
        """The length in model.bin."""
        return self.groups * self.size

    @property
    def padded(self) -> int:
        """The length in a network."""
        return self.groups * padded(self.size)

    def pad(self, array: NDArray[Any], axis: int = -1, value: float = 0) -> NDArray[Any]:
        """Return the array with `value` inserted after each group, up to the padded length."""
        if self.padded == self.stored:
            return array
        group_ends = np.arange(1, self.groups + 1) * self.size
        padding_per_group = padded(self.size) - self.size
        return np.insert(array, np.repeat(group_ends, padding_per_group), value, axis)


class Matrix(NamedTuple):
    """A linear layer. Each output is a row of stored weights times the inputs, times its scale, plus its bias."""

    name: str  # of the weights in model.bin, which are int8 or floats
    inputs: Axis
    outputs: Axis
    scales: NDArray[np.float64]
    biases: Floats


class Norm(NamedTuple):
    """A layer norm or an RMS norm.

    As a block of its own, it replaces the residual stream. Within another block, it makes only that block's inputs.
    """

    gains: Floats
    biases: Floats
    centred: bool  # false for an RMS norm
    epsilon: float


class Attention(NamedTuple):
    """Self- or cross-attention, whose output is added to the residual stream."""

    norm: Norm | None
    in_proj: Matrix  # gives queries, and for self-attention also the keys and values for the row's KV slot
    out_proj: Matrix
    is_cross: bool
    kv_layer: int  # the layer of the KV cache that it uses
    alignment_heads: int = 0  # the mean of so many first heads is the attention that a reply reports


class FeedForward(NamedTuple):
    """A feed-forward block, whose output is added to the residual stream."""

    norm: Norm | None
    in_proj: Matrix
    gate: Matrix | None  # its outputs multiply the activated ones
    out_proj: Matrix
    curve: Curve | None  # None is ReLU

    @property
    def in_parts(self) -> tuple[Matrix, ...]:
        """The matrices that take the block's inputs, which a network fuses into one."""
        return (self.in_proj, self.gate) if self.gate else (self.in_proj,)


class CrossKv(NamedTuple):
    """Fills a source token's KV slot with the keys and values that one layer of the decoder attends to."""

    in_proj: Matrix
    kv_layer: int


Block = Norm | Attention | FeedForward | CrossKv


class Stack(NamedTuple):
    """The encoder or the decoder. The encoder ends with a `CrossKv` for each layer of the decoder."""

    embeddings: Matrix  # a row for each token
    positions: Floats | None  # added to the embeddings
    position_bias: Floats | None  # for self-attention, by head and by distance from `-max_positions` on
    starts_from_zero: bool  # in place of the first token's embedding
    blocks: list[Block]


class ModelDescription(NamedTuple):
    """An encoder-decoder Transformer. Its matrices name their weights, which stay in the file."""

    file: ModelFile
    tokens: TokenIds
    encoder: Stack
    decoder: Stack
    projection: Matrix  # the output layer
    width: Axis
    heads: Axis
    kv_layers: int  # as many as the decoder has layers
    max_positions: int  # tokens in a source or a target

    @property
    def kv_width(self) -> int:
        """How many numbers one layer of a KV slot holds: the padded keys, and then the values."""
        return 2 * self.heads.padded
