"""One queue of sentences across all requests, with a cache before it and an engine behind it.

It lives on one event loop, so it needs no lock.
"""

import asyncio

from cachetools import LRUCache

from nmtserve.engine.jobs import Decoded, Job, Outcome
from nmtserve.engine.lane import Entry, Lane, Ticket
from nmtserve.engine.protocol import Engine, Work
from nmtserve.engine.statistics import Statistics

CACHE_BYTES_PER_HYPOTHESIS = 800
CACHE_BYTES_PER_PIECE = 80


class Queue:
    """Small and bulk requests wait in separate lanes."""

    def __init__(self, engine: Engine, cache_bytes: int, statistics: Statistics) -> None:
        self._engine = engine
        self._work = Work(Lane(), Lane(), self._report, statistics)
        self._cache: LRUCache[Job, tuple[list[Decoded], int]] = LRUCache(cache_bytes, getsizeof=lambda item: item[1])
        self._offer_is_due = False

    def decode(self, job: Job, ticket: Ticket) -> asyncio.Future[list[Decoded]]:
        """Cancelling the future calls the job off, unless another request waits for it too."""
        loop, statistics = asyncio.get_running_loop(), self._work.statistics
        future: asyncio.Future[list[Decoded]] = loop.create_future()
        if cached := self._cache.get(job):
            statistics.cache_hits += 1
            future.set_result(cached[0])
            return future
        lane = self._lane(ticket)
        statistics.cache_hits += job in lane.unanswered
        lane.add(job, ticket, future)
        # No timer: this only lets the sentences that are already on the loop join the queue first.
        if not self._offer_is_due:
            self._offer_is_due = True
            loop.call_soon(self._offer)
        return future

    def _lane(self, ticket: Ticket) -> Lane:
        return self._work.bulk if ticket.bulk else self._work.small

    def _offer(self) -> None:
        self._offer_is_due = False
        self._engine.take(self._work)

    def _report(self, entry: Entry, outcome: Outcome) -> None:
        if not isinstance(outcome, Exception) and (size := size_in_memory(entry.job, outcome)) <= self._cache.maxsize:
            self._cache[entry.job] = outcome, size
        self._lane(entry.ticket).answer(entry, outcome)


def size_in_memory(job: Job, hypotheses: list[Decoded]) -> int:
    return sum(
        CACHE_BYTES_PER_HYPOTHESIS
        + CACHE_BYTES_PER_PIECE * (len(job.source) + len(decoded.pieces))
        + (0 if decoded.attention is None else decoded.attention.nbytes)
        for decoded in hypotheses
    )
