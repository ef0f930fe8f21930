"""One queue of sentences across all requests, with a cache before it and an engine behind it.

It lives on one event loop, so it needs no lock.
"""

import asyncio
from collections.abc import Sequence
from functools import partial

from cachetools import LRUCache

from nmtserve.engine.lane import JobGroup, Lane, QueuedJob, Ticket
from nmtserve.engine.numbering import NumberedJob, NumberedResult, Outcome
from nmtserve.engine.protocol import Engine, PendingJobs
from nmtserve.engine.statistics import Statistics

CACHE_BYTES_PER_HYPOTHESIS = 800  # in objects


class Queue:
    """Small and bulk requests wait in separate lanes."""

    def __init__(self, engine: Engine, cache_bytes: int, statistics: Statistics) -> None:
        self._engine = engine
        self._work = PendingJobs(Lane(), Lane(), self._report, statistics)
        self._cache: LRUCache[tuple[str, NumberedJob], tuple[list[NumberedResult], int]] = LRUCache(
            cache_bytes, getsizeof=lambda item: item[1]
        )
        self._offer_is_due = False

    def submit(
        self, jobs: Sequence[NumberedJob], ticket: Ticket, rank: int = 0
    ) -> asyncio.Future[list[list[NumberedResult]]]:
        """Cancelling the future calls the jobs off, apart from those that another request waits for too."""
        order, lane, waited_for = JobGroup(len(jobs)), self._lane(ticket), []
        for index, job in enumerate(jobs):
            if cached := self._cache.get((ticket.owner, job)):
                order.answer(index, cached[0])
            else:
                shared = lane.unanswered.get((ticket.owner, job))
                entry = shared or lane.add(job, ticket, rank)
                entry.waiters.add((order, index))
                waited_for.append((entry, index))
            self._work.statistics.cache_hits += bool(cached or shared)
        if waited_for:
            order.future.add_done_callback(partial(self._leave, order, waited_for))
            # No timer: this only lets the sentences that are already on the loop join the queue first.
            if not self._offer_is_due:
                self._offer_is_due = True
                asyncio.get_running_loop().call_soon(self._offer)
        return order.future

    def _leave(self, order: JobGroup, waited_for: list[tuple[QueuedJob, int]], _: object) -> None:
        for entry, index in waited_for:
            if entry.waiters:
                entry.waiters.remove((order, index))
                if not entry.waiters:
                    if not entry.queued:
                        self._engine.drop(entry)
                    self._lane(entry.ticket).forget(entry)

    def _lane(self, ticket: Ticket) -> Lane:
        return self._work.bulk if ticket.bulk else self._work.small

    def _offer(self) -> None:
        self._offer_is_due = False
        self._engine.take(self._work)

    def _report(self, entry: QueuedJob, outcome: Outcome) -> None:
        if not isinstance(outcome, Exception) and (size := size_in_memory(entry.job, outcome)) <= self._cache.maxsize:
            self._cache[entry.ticket.owner, entry.job] = outcome, size
        self._lane(entry.ticket).forget(entry)
        while entry.waiters:
            order, index = entry.waiters.pop()
            order.answer(index, outcome)


def size_in_memory(job: NumberedJob, results: list[NumberedResult]) -> int:
    size = len(job.source) + len(job.prefix)
    for result in results:
        size += CACHE_BYTES_PER_HYPOTHESIS + len(result.ids) + len(result.attention or b"")
    return size
