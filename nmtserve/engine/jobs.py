"""What an engine is asked for, and what it answers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Search(NamedTuple):
    """The settings of the search for a job's hypotheses."""

    beam_size: int | None = None  # None is the engine's own quick search, for one hypothesis
    hypotheses: int = 1
    length_penalty: float = 1.0
    repetition_penalty: float = 1.0
    no_repeat_ngram_size: int = 0
    may_screen: bool = False  # the engine's screen is proved for its languages


class Job(NamedTuple):
    """One sentence to decode, in tokens."""

    source: tuple[str, ...]
    prefix: tuple[str, ...]  # the target tokens that every hypothesis starts with
    limit: int  # the most target tokens, prefix included
    search: Search = Search()
    wants_attention: bool = True  # an engine that has it at no cost gives it anyway


class Decoded(NamedTuple):
    """One hypothesis for a job."""

    pieces: list[str]  # prefix included, end token left out
    log_probability: float  # summed over the tokens that the model chose
    chosen_tokens: int  # how many those were
    finished: bool  # it reached the end token, and was not cut off at the limit
    attention: NDArray[np.float16] | None  # a row per piece, and one for the end token; a column per source token
