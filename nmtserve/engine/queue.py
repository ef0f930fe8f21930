"""One queue of sentences across all requests, with a cache before it and an engine behind it.

It lives on one event loop, so it needs no lock.
"""

import asyncio
from collections.abc import Sequence
from functools import partial
from operator import attrgetter

from cachetools import LRUCache
from msgspec import Struct

from nmtserve.engine.lane import JobGroup, Lane, QueuedJob, Ticket
from nmtserve.engine.numbering import NumberedJob, NumberedResult, Outcome
from nmtserve.engine.protocol import Engine, PendingJobs
from nmtserve.engine.statistics import Statistics

CACHE_BYTES_PER_HYPOTHESIS = 800  # what its Python objects take, besides their data

CacheKey = tuple[str, NumberedJob]  # the owner and the job


class CacheEntry(Struct, gc=False):
    results: list[NumberedResult]
    size: int  # in bytes


class Queue:
    """Answers jobs from the cache, or else has the engine decode them. Equal jobs of one owner are decoded once.

    Small and bulk requests wait in separate lanes.
    """

    def __init__(self, engine: Engine, cache_bytes: int, statistics: Statistics) -> None:
        self._engine = engine
        self._statistics = statistics
        self._pending = PendingJobs(small=Lane(), bulk=Lane(), report=self._report, statistics=statistics)
        self._cache: LRUCache[CacheKey, CacheEntry] = LRUCache(cache_bytes, getsizeof=attrgetter("size"))
        self._is_offer_due = False

    def submit(
        self, jobs: Sequence[NumberedJob], ticket: Ticket, rank: int = 0
    ) -> asyncio.Future[list[list[NumberedResult]]]:
        """Queue the jobs, and return a future of each one's hypotheses. A request's lower ranks go first.

        Cancelling the future calls the jobs off, apart from those that another request waits for too.
        """
        group = JobGroup(len(jobs))
        lane = self._lane(ticket)
        awaited: list[tuple[QueuedJob, int]] = []
        for index, job in enumerate(jobs):
            key = (ticket.owner, job)
            if cached := self._cache.get(key):
                self._statistics.cache_hits += 1
                group.answer(index, cached.results)
                continue
            entry = lane.unanswered.get(key)
            if entry is None:
                entry = lane.add(job, ticket, rank)
            else:
                self._statistics.cache_hits += 1
            entry.waiters.add((group, index))
            awaited.append((entry, index))

        if awaited:
            group.future.add_done_callback(partial(self._stop_waiting, group, awaited))
            # No timer: this only lets the sentences that are already on the loop join the queue first.
            if not self._is_offer_due:
                self._is_offer_due = True
                asyncio.get_running_loop().call_soon(self._offer_to_engine)
        return group.future

    def _stop_waiting(self, group: JobGroup, awaited: list[tuple[QueuedJob, int]], _future: object) -> None:
        """Withdraw a group that has ended from its jobs, and call off those that no other group waits for."""
        for entry, index in awaited:
            if not entry.waiters:  # it was answered
                continue
            entry.waiters.remove((group, index))
            if entry.waiters:
                continue
            if not entry.queued:
                self._engine.drop(entry)
            self._lane(entry.ticket).forget(entry)

    def _lane(self, ticket: Ticket) -> Lane:
        return self._pending.bulk if ticket.bulk else self._pending.small

    def _offer_to_engine(self) -> None:
        self._is_offer_due = False
        self._engine.take(self._pending)

    def _report(self, entry: QueuedJob, outcome: Outcome) -> None:
        """Cache the outcome of a job that has ended, and pass it to all who wait for it."""
        if not isinstance(outcome, Exception):
            size = size_in_memory(entry.job, outcome)
            if size <= self._cache.maxsize:
                self._cache[entry.ticket.owner, entry.job] = CacheEntry(outcome, size)
        self._lane(entry.ticket).forget(entry)
        while entry.waiters:
            group, index = entry.waiters.pop()
            group.answer(index, outcome)


def size_in_memory(job: NumberedJob, results: list[NumberedResult]) -> int:
    """Estimate how many bytes the job and its results take in the cache."""
    size = len(job.source) + len(job.prefix)
    for result in results:
        size += CACHE_BYTES_PER_HYPOTHESIS + len(result.ids) + len(result.attention or b"")
    return size
