"""What the search and a network hand each other in a step: rows of tokens one way, rankings and attention the other.

Every token that a sentence has read or written has a cell, in which the network keeps its keys and values.
"""

from typing import NamedTuple

import numpy as np

from nmtserve.contract import limits
from nmtserve.engine.stepping.arrays import Allocator, Halves, Indices, Records, padded, record

WIDEST_BEAM = limits.BEAM_SIZE
LISTS_PER_ROW = 4

SPAN = record(start=np.int32, length=np.int32)  # of `Exchange.lists`
ROW = record(
    token=np.int32,
    position=np.int32,
    cell=np.int32,
    wanted=np.int32,  # how many of its likeliest next tokens
    own_path=SPAN,  # the cells that self-attention sees, in order
    source_path=SPAN,  # those that cross-attention sees
    penalized=SPAN,  # tokens, each once, whose logit is multiplied by `penalty` if negative, and else divided by it
    banned=SPAN,  # tokens whose logit becomes IMPOSSIBLE
    penalty=np.float64,
    margin=np.float64,  # a token that is further behind the best may be left out
    may_screen=bool,  # so may one that only seems unlikely; such a row has no penalized tokens
)
# A row's likeliest next tokens, best first. The exponentials of all its logits, less `peak`, sum to `mass`.
RANKING = record(
    peak=np.float64,
    mass=np.float64,
    tokens=(np.int32, 2 * WIDEST_BEAM),
    logits=(np.float32, 2 * WIDEST_BEAM),
)
COUNTS = record(sources=int, targets=int, hypotheses=int, listed=int)


class Exchange(NamedTuple):
    counts: Records  # one record: how much of the next three arrays is in use
    sources: Records  # rows for the encoder
    targets: Records  # rows for the decoder: the hypotheses, and then forced tokens, which need no ranking
    lists: Indices
    rankings: Records  # by hypothesis
    attention: Halves  # by target row and source position


def allocate_exchange(zeros: Allocator, sources: int, targets: int, hypotheses: int, longest: int) -> Exchange:
    """Make room for so many rows of each kind, in the memory that the network prefers."""
    return Exchange(
        counts=np.zeros(1, COUNTS),
        sources=zeros((sources,), ROW),
        targets=zeros((targets,), ROW),
        lists=zeros((hypotheses * LISTS_PER_ROW * longest,), np.int32),
        rankings=zeros((hypotheses,), RANKING),
        attention=zeros((targets, padded(longest)), np.uint16),
    )
