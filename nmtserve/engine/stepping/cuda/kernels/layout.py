"""The records of `exchange.py` as kernels see them: arrays of int32 words, with an offset for each field."""

from typing import Any

import numpy as np
import triton
import triton.language as tl

from nmtserve.engine.stepping import arrays
from nmtserve.engine.stepping.exchange import RANKING, ROW, SPAN

WORD_BYTES = 4


def word_offset(record: np.dtype[np.void], field: str) -> Any:
    assert record.fields
    byte_offset = record.fields[field][1]
    return tl.constexpr(byte_offset // WORD_BYTES)


IMPOSSIBLE = tl.constexpr(arrays.IMPOSSIBLE)

SPAN_LENGTH = word_offset(SPAN, "length")  # its start comes first

ROW_WORDS = tl.constexpr(ROW.itemsize // WORD_BYTES)
TOKEN = word_offset(ROW, "token")
POSITION = word_offset(ROW, "position")
KV_SLOT = word_offset(ROW, "kv_slot")
TOP_K = word_offset(ROW, "top_k")
SELF_SLOTS = word_offset(ROW, "self_slots")
CROSS_SLOTS = word_offset(ROW, "cross_slots")
PENALIZED = word_offset(ROW, "penalized")
BANNED = word_offset(ROW, "banned")
PENALTY = word_offset(ROW, "penalty")

RANKING_WORDS = tl.constexpr(RANKING.itemsize // WORD_BYTES)
MAX_LOGIT = word_offset(RANKING, "max_logit")
SUM_EXP = word_offset(RANKING, "sum_exp")
TOKENS = word_offset(RANKING, "tokens")
LOGITS = word_offset(RANKING, "logits")


@triton.jit
def read_span(span, lists):
    """Return a pointer to the list that a row's span names, and the list's length."""
    return lists + tl.load(span), tl.load(span + SPAN_LENGTH)
