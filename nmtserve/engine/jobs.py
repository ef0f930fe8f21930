"""What an engine is asked for, and what it answers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Search(NamedTuple):
    beam_size: int | None = None  # None is the engine's own quick search, for one hypothesis
    hypotheses: int = 1
    length_penalty: float = 1.0
    repetition_penalty: float = 1.0
    no_repeat_ngram_size: int = 0
    may_screen: bool = False  # the engine's screen is proved for its languages


class Job(NamedTuple):
    source: tuple[str, ...]
    prefix: tuple[str, ...]
    limit: int  # target tokens, prefix included
    search: Search = Search()
    wants_attention: bool = True  # an engine that has it at no cost gives it anyway


class Decoded(NamedTuple):
    pieces: list[str]  # prefix included, end token left out
    log_probability: float  # summed over the tokens that the model chose
    chosen_tokens: int
    finished: bool
    attention: NDArray[np.float16] | None  # a row per piece, and one for the end token; a column per source token
