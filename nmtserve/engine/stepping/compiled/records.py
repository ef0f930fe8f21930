"""The data of a step. All of it is allocated once, and every width is a multiple of 64."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.contract import limits

Floats = NDArray[np.float32]
Bytes = NDArray[np.int8]
Indices = NDArray[np.int32]
Records = NDArray[np.void]
Record = Any

NONE = -1  # for an index or an offset
IMPOSSIBLE = -1e30  # for a logit
WIDEST_BEAM = limits.BEAM_SIZE


def record(**fields: Any) -> np.dtype[np.void]:
    return np.dtype([*fields.items()], align=True)


# The model. Weights are named by their offsets in `Model.packed` and `Model.numbers`.

MATRIX = record(packed=int, scales=int, biases=int, inputs=int, outputs=int, is_residual=bool, follows_relu=bool)
NORM = record(gains=int, biases=int, centred=bool, epsilon=np.float32)  # without gains, there is none
SELF_ATTENTION, CROSS_ATTENTION, FEED_FORWARD, NORMALIZE, REMEMBER = range(5)
BLOCK = record(
    kind=int,
    norm=NORM,
    inward=MATRIX,
    outward=MATRIX,
    layer=int,  # of `Cells`
    position_bias=int,  # a table by head and distance
    aligning_heads=int,
    curve=(np.float32, 3),  # of an activation other than ReLU
)
STACK = record(embeddings=MATRIX, positions=int, starts_from_zero=bool, first_block=int, end_block=int)
ENCODER, DECODER = range(2)


class Model(NamedTuple):
    packed: Bytes
    numbers: Floats
    stacks: Records
    blocks: Records
    projection: Records  # a matrix for each slice of the vocabulary
    width: int  # before padding
    heads: int
    head_size: int
    longest: int  # tokens in a source or a target
    end_token: int


# The sentences being decoded.

NODE = record(token=np.int32, position=np.int32, parent=np.int32, log_probability=float)


class Cells(NamedTuple):
    """A cell for each token. A hypothesis is the cell of its last token, so hypotheses share their common start."""

    owners: NDArray[np.int16]  # each cell's sentence, or NONE
    nodes: Records
    contents: NDArray[np.int8]  # by layer and cell: keys, values, and room for their scales
    scales: Floats  # that room: one for each vector of keys, then of values
    attention: Floats  # by cell and source position


SENTENCE = record(
    is_running=bool,
    is_new=bool,
    source_length=int,
    forced=int,
    limit=int,
    beam=int,
    hypotheses=int,
    margin=float,
    length_penalty=float,
    repetition_penalty=float,
    no_repeat_ngram_size=int,
    first_row=int,
    live_count=int,  # with none, it has ended
    live=(np.int32, WIDEST_BEAM),
    ended_count=int,
    ended=(np.int32, WIDEST_BEAM),  # the best of them, as many as the beam is wide, best first
    best_has_ended=bool,
)
# A token on its way through the model. For each kind of attention it has a path, and how much of that it sees.
ROW = record(cell=int, sentence=int, paths=(int, 2), lengths=(int, 2))
# A row's likeliest next tokens. The exponentials of all its logits, less `peak`, sum to `mass`.
RANKING = record(
    wanted=int,
    margin=float,
    taken=int,
    peak=float,
    mass=float,
    tokens=(np.int32, 2 * WIDEST_BEAM + 1),
    logits=(np.float32, 2 * WIDEST_BEAM + 1),
)


class Sentences(NamedTuple):
    states: Records
    paths: Indices  # lists of cells: first each sentence's source, then each hypothesis from its start
    rows: Records
    rankings: Records


class Quantized(NamedTuple):
    """Rows on their way into a product."""

    values: Bytes
    scales: Floats
    offsets: Floats  # what unsigned weights add to each of a row's sums
    groups: Indices  # `values` again, four at a time
    nonzero: Indices  # for each row, the groups that are not zero; the last lists all groups
    nonzero_counts: Indices
    sums: Indices  # of one tile


class Scratch(NamedTuple):
    states: Floats  # each row's residual stream
    inner: Floats  # each row inside a block
    scores: Floats  # one row's attention, by vector of keys
