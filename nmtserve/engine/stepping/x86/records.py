"""The data of the arithmetic. All of it is allocated once, and every width is a multiple of 64."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.stepping.arrays import Bytes, Floats, Indices, Records, record

# These four mirror `model/description.py`. In place of an array, each has an offset into `PackedModel`.
MATRIX = record(
    weights=int,  # in `packed`; all other offsets are in `floats`
    scales=int,
    biases=int,
    inputs=int,
    outputs=int,
    is_residual=bool,  # its outputs are added to the residual stream
    follows_relu=bool,  # so most of its inputs are zero
)
NORM = record(gains=int, biases=int, centred=bool, epsilon=np.float32)  # with NONE for gains, there is no norm
BLOCK = record(
    kind=int,
    norm=NORM,
    in_proj=MATRIX,
    out_proj=MATRIX,
    kv_layer=int,
    position_bias=int,  # a table by head and distance
    alignment_heads=int,
    curve=(np.float32, 3),  # of an activation other than ReLU
)
STACK = record(embeddings=MATRIX, positions=int, starts_from_zero=bool, first_block=int, end_block=int)
SELF_ATTENTION, CROSS_ATTENTION, FEED_FORWARD, NORMALIZE, CROSS_KV = range(5)  # the kinds of block
ENCODER, DECODER = range(2)  # the indices of the stacks

# A matrix product, or one thread's share of its outputs.
MATMUL = record(
    matrix=MATRIX,
    first_output=int,
    end_output=int,
    rows=int,
    is_sparse=bool,  # each row is a tile of its own, and skips its inputs that are zero
    tiles=int,  # for each panel
    prefetch_pace=int,  # bytes of the next panel to prefetch for each group of inputs that is multiplied
    padding=(int, 4),  # to two whole cache lines
)


class PackedModel(NamedTuple):
    """A model, as all threads share it."""

    packed: Bytes  # all int8 weights, in panels
    floats: Floats  # all scales, biases, gains and tables of positions
    stacks: Records
    blocks: Records
    projection: Records  # a matrix for each slice of the vocabulary
    screen: Records  # if there is one: its reduction, and then its expansion in such slices
    token_rows: Bytes  # with a screen, the projection again, as a row for each token
    width: int  # before padding
    heads: int
    head_size: int
    max_positions: int


class QuantizedRows(NamedTuple):
    """Rows on their way into a matrix product."""

    values: Bytes
    scales: Floats
    offsets: Floats  # what unsigned weights add to each of a row's sums
    groups: Indices  # `values` again, four at a time
    nonzero_groups: Indices  # for each row, its groups that are not zero; an extra last row lists all groups
    nonzero_counts: Indices


class Team(NamedTuple):
    """The threads that share a batch's matrix products. Thread 0 is the batch's own, and the others are helpers.

    Each thread has cache lines of its own in each array.
    """

    invitation: NDArray[np.int64]  # one number: helpers stay while it is the one that they came for
    statuses: NDArray[np.int64]  # by thread, in the first column
    shares: Records  # by thread: its part of the current product
    sums: Indices  # by thread: the accumulators of one tile


class Shortlist(NamedTuple):
    """The memory in which rows are screened."""

    survivors: Floats  # by row: each bucket's best approximate logit, and then each one's second best
    candidates: Indices  # one row's tokens
    logits: Floats  # their exact logits
    is_listed: NDArray[np.bool_]  # by token, for listing each once; all false between uses


class Scratch(NamedTuple):
    """One batch's KV cache and activations."""

    kv_cache: Bytes  # by layer and KV slot: keys, values, and room for their scales
    kv_scales: Floats  # that room: a scale for each vector of keys, then of values
    slot_tokens: Indices  # by KV slot
    states: Floats  # each row's residual stream
    hidden: Floats  # each row inside a block
    scores: Floats  # one row's attention, by vector of keys
    ranked_rows: Indices  # in the output layer, which hypotheses are in `quantized`
    quantized: QuantizedRows
    shortlist: Shortlist
    team: Team
