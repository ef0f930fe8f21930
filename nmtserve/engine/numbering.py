"""Jobs and results with their tokens as arrays of ids, which is how they cross processes and wait in the queue.

Bytes are quick to pickle, to hash and to count, so the one thread that has the queue never looks at a token.
"""

from array import array
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import repeat
from typing import Final

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from nmtserve.engine.jobs import Decoded, Job, Search
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.engine.vocabulary import Vocabulary

ID_TYPECODE: Final = "i"
ID_BYTES = 4
UNKNOWN_ID = -1  # each engine has its own idea of the unknown token
NO_TOKEN = "in no vocabulary"  # spells UNKNOWN_ID in a job, so that CTranslate2 finds it unknown too


class NumberedJob(Struct, frozen=True, cache_hash=True, gc=False):
    """A `Job` with ids for its tokens."""

    source: bytes
    prefix: bytes
    limit: int
    search: Search
    wants_attention: bool


class NumberedResult(Struct, frozen=True, gc=False):
    """A `Decoded` hypothesis with ids for its tokens."""

    ids: bytes  # prefix included, end token left out
    log_probability: float
    chosen_tokens: int
    finished: bool
    attention: bytes | None  # in float16


Outcome = list[NumberedResult] | Exception  # of one job
Submit = Callable[[list[NumberedJob]], Awaitable[list[list[NumberedResult]]]]


class Numbering:
    """Converts one model's jobs and results from tokens to ids ("number"), and back ("spell")."""

    def __init__(self, source: Vocabulary, target: Vocabulary) -> None:
        self._source_ids = source.ids
        self._source_tokens = source.tokens
        self._target_ids = target.ids
        self._target_tokens = target.tokens

    async def decode(self, submit: Submit, jobs: Sequence[Job]) -> list[list[Decoded]]:
        """Hand the jobs to `submit` as ids, and return each one's hypotheses as tokens."""
        answers = await submit([self.number_job(job) for job in jobs])
        hypotheses = []
        for job, results in zip(jobs, answers, strict=True):
            hypotheses.append([self.spell_result(job, result) for result in results])
        return hypotheses

    def number_job(self, job: Job) -> NumberedJob:
        source = as_ids(job.source, self._source_ids)
        prefix = as_ids(job.prefix, self._target_ids)
        return NumberedJob(source, prefix, job.limit, job.search, job.wants_attention)

    def spell_job(self, job: NumberedJob) -> Job:
        source = as_pieces(job.source, self._source_tokens, unknown=NO_TOKEN)
        prefix = as_pieces(job.prefix, self._target_tokens, unknown=NO_TOKEN)
        return Job(tuple(source), tuple(prefix), job.limit, job.search, job.wants_attention)

    def number_result(self, decoded: Decoded) -> NumberedResult:
        attention = None if decoded.attention is None else decoded.attention.tobytes()
        ids = as_ids(decoded.pieces, self._target_ids)
        return NumberedResult(ids, decoded.log_probability, decoded.chosen_tokens, decoded.finished, attention)

    def spell_result(self, job: Job, result: NumberedResult) -> Decoded:
        pieces = as_pieces(result.ids, self._target_tokens, unknown=UNKNOWN)
        attention: NDArray[np.float16] | None = None
        if result.attention is not None:
            rows = len(pieces) + 1 if result.finished else len(pieces)  # the end token has a row too
            attention = np.ndarray((rows, len(job.source)), np.float16, result.attention)
        return Decoded(pieces, result.log_probability, result.chosen_tokens, result.finished, attention)


def as_ids(pieces: Iterable[str], ids: dict[str, int]) -> bytes:
    """Return the pieces' ids as a packed array, with UNKNOWN_ID for a piece that has none."""
    token_ids = list(map(ids.get, pieces, repeat(UNKNOWN_ID)))
    return array(ID_TYPECODE, token_ids).tobytes()


def as_pieces(ids: bytes, tokens: list[str], unknown: str) -> list[str]:
    """Return the tokens of a packed array of ids, with `unknown` for UNKNOWN_ID."""
    return [unknown if token_id == UNKNOWN_ID else tokens[token_id] for token_id in array(ID_TYPECODE, ids)]
