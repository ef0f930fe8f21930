"""What all kernels need: the records of `exchange.py` as words of four bytes, and a way to start early."""

from typing import Any

import numpy as np
import triton
import triton.language as tl
from triton.language.extra import cuda

from nmtserve.engine.stepping import arrays
from nmtserve.engine.stepping.exchange import RANKING, ROW

WORD = 4


def word_of(record: np.dtype[np.void], field: str) -> Any:
    assert record.fields
    return tl.constexpr(record.fields[field][1] // WORD)


IMPOSSIBLE = tl.constexpr(arrays.IMPOSSIBLE)

ROW_WORDS = tl.constexpr(ROW.itemsize // WORD)
TOKEN = word_of(ROW, "token")
POSITION = word_of(ROW, "position")
CELL = word_of(ROW, "cell")
WANTED = word_of(ROW, "wanted")
OWN_PATH = word_of(ROW, "own_path")
SOURCE_PATH = word_of(ROW, "source_path")
PENALIZED = word_of(ROW, "penalized")
BANNED = word_of(ROW, "banned")
PENALTY = word_of(ROW, "penalty")

RANKING_WORDS = tl.constexpr(RANKING.itemsize // WORD)
PEAK = word_of(RANKING, "peak")
MASS = word_of(RANKING, "mass")
TOKENS = word_of(RANKING, "tokens")
LOGITS = word_of(RANKING, "logits")


@triton.jit
def read_span(field, lists):
    """Return the start and the length of the list that a row's field names."""
    return lists + tl.load(field), tl.load(field + 1)


@triton.jit
def await_inputs(OVERLAPS: tl.constexpr):
    """Wait for the kernel ahead, and let the next one get ready. Before this, only rows and weights may be read."""
    if OVERLAPS:
        cuda.gdc_wait()
        cuda.gdc_launch_dependents()
