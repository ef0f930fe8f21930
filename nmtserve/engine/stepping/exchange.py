"""What the search and a network hand each other in a step: rows of tokens one way, rankings and attention the other.

A row is one token to compute. It names the KV slot that gets the token's keys and values, and lists the slots that it
attends to, as a block table does in paged attention.
"""

from typing import NamedTuple

import numpy as np

from nmtserve.contract import limits
from nmtserve.engine.stepping.arrays import Allocator, Halves, Indices, Records, padded, record

MAX_BEAM_SIZE = limits.BEAM_SIZE
MAX_TOP_K = 2 * MAX_BEAM_SIZE
LISTS_PER_ROW = 4  # the spans of a ROW

SPAN = record(start=np.int32, length=np.int32)  # a list within `Exchange.lists`
ROW = record(
    token=np.int32,
    position=np.int32,
    kv_slot=np.int32,
    top_k=np.int32,  # how many of its likeliest next tokens to rank
    self_slots=SPAN,  # the KV slots that self-attention sees, in order
    cross_slots=SPAN,  # those that cross-attention sees
    penalized=SPAN,  # tokens, each once, whose logit is multiplied by `penalty` if negative, and else divided by it
    banned=SPAN,  # tokens whose logit becomes IMPOSSIBLE
    penalty=np.float64,
    margin=np.float64,  # a token that is further behind the best may be left out of the ranking
    may_screen=bool,  # so may one that only seems unlikely; such a row has no penalized tokens
)
# A row's likeliest next tokens, best first. A token's log-probability is `logit - max_logit - log(sum_exp)`.
RANKING = record(
    max_logit=np.float64,
    sum_exp=np.float64,  # of `exp(logit - max_logit)` over the vocabulary
    tokens=(np.int32, MAX_TOP_K),
    logits=(np.float32, MAX_TOP_K),
)
COUNTS = record(encoder_rows=int, decoder_rows=int, hypotheses=int, lists=int)


class Exchange(NamedTuple):
    """The inputs and outputs of one step, which every step of a batch reuses."""

    # The search writes these.
    counts: Records  # one record: how much of the next three arrays is in use
    encoder_rows: Records
    decoder_rows: Records  # the hypotheses, and then the tokens of forced prefixes, which need no ranking
    lists: Indices
    # The network writes these.
    rankings: Records  # by hypothesis
    attention: Halves  # by decoder row and source position


class RowCounts(NamedTuple):
    """The most rows that a step gives to the encoder, the decoder and the output layer."""

    encoder: int
    decoder: int
    hypotheses: int


def allocate_exchange(zeros: Allocator, rows: RowCounts, max_positions: int) -> Exchange:
    """Make room for so many rows, in the memory that the network prefers."""
    return Exchange(
        counts=np.zeros(1, COUNTS),
        encoder_rows=zeros((rows.encoder,), ROW),
        decoder_rows=zeros((rows.decoder,), ROW),
        lists=zeros((rows.hypotheses * LISTS_PER_ROW * max_positions,), np.int32),
        rankings=zeros((rows.hypotheses,), RANKING),
        attention=zeros((rows.decoder, padded(max_positions)), np.uint16),
    )
