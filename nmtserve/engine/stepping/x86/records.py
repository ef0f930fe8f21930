"""The data of the arithmetic. All of it is allocated once, and every width is a multiple of 64."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.stepping.arrays import Bytes, Floats, Indices, Records, record

# Weights are named by their offsets in `Packed.packed` and `Packed.numbers`.
MATRIX = record(packed=int, scales=int, biases=int, inputs=int, outputs=int, is_residual=bool, follows_relu=bool)
NORM = record(gains=int, biases=int, centred=bool, epsilon=np.float32)  # without gains, there is none
SELF_ATTENTION, CROSS_ATTENTION, FEED_FORWARD, NORMALIZE, REMEMBER = range(5)
BLOCK = record(
    kind=int,
    norm=NORM,
    inward=MATRIX,
    outward=MATRIX,
    layer=int,  # of the cells
    position_bias=int,  # a table by head and distance
    aligning_heads=int,
    curve=(np.float32, 3),  # of an activation other than ReLU
)
STACK = record(embeddings=MATRIX, positions=int, starts_from_zero=bool, first_block=int, end_block=int)
ENCODER, DECODER = range(2)
# A product, or the share of its outputs from `first` to `end`. It fills two cache lines.
PRODUCT = record(matrix=MATRIX, first=int, end=int, rows=int, is_sparse=bool, tiles=int, pace=int, unused=(int, 4))


class Packed(NamedTuple):
    """A model, as all threads share it."""

    packed: Bytes
    numbers: Floats
    stacks: Records
    blocks: Records
    projection: Records  # a matrix for each slice of the vocabulary
    screen: Records  # if there is one: its reduction, and then its expansion in such slices
    token_rows: Bytes  # with a screen, the projection again, as a row for each token
    width: int  # before padding
    heads: int
    head_size: int
    longest: int  # tokens in a source or a target


class Quantized(NamedTuple):
    """Rows on their way into a product."""

    values: Bytes
    scales: Floats
    offsets: Floats  # what unsigned weights add to each of a row's sums
    groups: Indices  # `values` again, four at a time
    nonzero: Indices  # for each row, the groups that are not zero; the last lists all groups
    nonzero_counts: Indices


class Crew(NamedTuple):
    """Seat 0 is the batch's own thread, and the others are its helpers. Each seat has cache lines of its own."""

    call: NDArray[np.int64]  # one number: helpers stay while it is the one that they came for
    states: NDArray[np.int64]  # by seat, in the first column
    shares: Records  # by seat
    sums: Indices  # by seat: those of one tile


class Screening(NamedTuple):
    survivors: Floats  # by row: each group's best approximate logit, and then each one's second best
    candidates: Indices  # one row's tokens
    logits: Floats  # theirs
    is_listed: NDArray[np.bool_]  # by token; all false between uses


class Scratch(NamedTuple):
    """One thread's memory."""

    cells: Bytes  # by layer and cell: keys, values, and room for their scales
    cell_scales: Floats  # that room: one for each vector of keys, then of values
    cell_tokens: Indices
    states: Floats  # each row's residual stream
    inner: Floats  # each row inside a block
    scores: Floats  # one row's attention, by vector of keys
    ranked_rows: Indices  # which hypotheses are in `quantized`
    quantized: Quantized
    screening: Screening
    crew: Crew
