"""Jobs and results with their tokens as arrays of ids, which is how they cross processes and wait in the queue.

Bytes are quick to pickle, to hash and to count, so the one thread that has the queue never looks at a token.
"""

from array import array
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import repeat

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from nmtserve.engine.jobs import Decoded, Job, Search
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.engine.vocabulary import Vocabulary

ID_BYTES = 4
UNKNOWN_ID = -1  # each engine has its own idea of the unknown token
NO_TOKEN = "in no vocabulary"


class NumberedJob(Struct, frozen=True, cache_hash=True, gc=False):
    source: bytes
    prefix: bytes
    limit: int
    search: Search
    wants_attention: bool


class NumberedResult(Struct, frozen=True, gc=False):
    ids: bytes  # prefix included, end token left out
    log_probability: float
    chosen_tokens: int
    finished: bool
    attention: bytes | None  # in float16


Outcome = list[NumberedResult] | Exception
Submit = Callable[[list[NumberedJob]], Awaitable[list[list[NumberedResult]]]]


class Numbering:
    def __init__(self, source: Vocabulary, target: Vocabulary) -> None:
        self._source_ids, self._target_ids = source.ids, target.ids
        self._source_tokens, self._target_tokens = source.tokens, target.tokens

    async def decode(self, submit: Submit, jobs: Sequence[Job]) -> list[list[Decoded]]:
        """Have the jobs done by whatever `submit` hands them to."""
        answers = await submit([self.number_job(job) for job in jobs])
        return [
            [self.spell_result(job, result) for result in results] for job, results in zip(jobs, answers, strict=True)
        ]

    def number_job(self, job: Job) -> NumberedJob:
        source, prefix = as_ids(job.source, self._source_ids), as_ids(job.prefix, self._target_ids)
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
            attention = np.ndarray((len(pieces) + result.finished, len(job.source)), np.float16, result.attention)
        return Decoded(pieces, result.log_probability, result.chosen_tokens, result.finished, attention)


def as_ids(pieces: Iterable[str], ids: dict[str, int]) -> bytes:
    return array("i", [*map(ids.get, pieces, repeat(UNKNOWN_ID))]).tobytes()


def as_pieces(ids: bytes, tokens: list[str], unknown: str) -> list[str]:
    return [unknown if number == UNKNOWN_ID else tokens[number] for number in array("i", ids)]
