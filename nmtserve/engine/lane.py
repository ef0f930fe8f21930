"""Waiting sentences, and whose turn it is."""

import asyncio
import heapq
import itertools
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from nmtserve.engine.jobs import Search
from nmtserve.engine.numbering import ID_BYTES, NumberedJob, NumberedResult, Outcome

ARRIVALS = itertools.count()  # breaks ties in a heap, first come first served


@dataclass(eq=False)
class Ticket:
    """A request's place in the queue."""

    bulk: bool  # which lane it waits in
    max_batch_size: int | None = None
    owner: str = ""  # only requests of one owner share results, or one could tell by timing what another has sent


class JobGroup:
    """Jobs that are awaited together. Its future holds all their results, or the first error."""

    def __init__(self, count: int) -> None:
        self.future: asyncio.Future[list[list[NumberedResult]]] = asyncio.get_running_loop().create_future()
        self._answers: list[Any] = [None] * count
        self._missing = count
        if not count:
            self.future.set_result([])

    def answer(self, index: int, outcome: Outcome) -> None:
        """Record the outcome of the job at that index."""
        if self.future.done():
            return
        if isinstance(outcome, Exception):
            self.future.set_exception(outcome)
            return
        self._answers[index] = outcome
        self._missing -= 1
        if not self._missing:
            self.future.set_result(self._answers)


@dataclass(eq=False, slots=True)
class QueuedJob:
    """A job from its arrival until it is answered, with all who wait for it."""

    job: NumberedJob
    ticket: Ticket  # of the request that brought it
    length: int  # in source tokens
    beam_size: int  # its beam size
    # Each is a group and the job's index in it. With none left, the work may stop.
    waiters: set[tuple[JobGroup, int]] = field(default_factory=set)
    queued: bool = True  # false once an engine has taken it, or nobody wants it
    queued_at: float = field(default_factory=time.monotonic)


HeapItem = tuple[int, int, int, QueuedJob]  # rank, negated length, order of arrival, and last the entry
JobsByLength = dict[int, dict[QueuedJob, None]]  # the inner dict is an ordered set


class Lane:
    """The queued jobs of either small or bulk requests. The requests take turns to name the next job."""

    def __init__(self) -> None:
        self.unanswered: dict[tuple[str, NumberedJob], QueuedJob] = {}  # queued or running, by owner and job
        self.tokens = 0  # of the queued sentences, times their beams
        self._by_search: dict[Search, JobsByLength] = defaultdict(lambda: defaultdict(dict))
        # A heap for each request, in the order of their turns. Below its top, a heap may hold unqueued entries.
        self._turns: dict[Ticket, list[HeapItem]] = {}

    def add(self, job: NumberedJob, ticket: Ticket, rank: int) -> QueuedJob:
        """Queue a job, and return its entry.

        A request's lower ranks go first. Within a rank long sentences do, so that the request ends on short ones.
        """
        length = len(job.source) // ID_BYTES
        beam_size = job.search.beam_size or 1
        entry = QueuedJob(job, ticket, length, beam_size)

        self.unanswered[ticket.owner, job] = entry
        self.tokens += length * beam_size
        self._by_search[job.search][length][entry] = None
        heap = self._turns.setdefault(ticket, [])
        heapq.heappush(heap, (rank, -length, next(ARRIVALS), entry))
        return entry

    def first(self) -> QueuedJob | None:
        """Return the next job of the request whose turn it is, or None if the lane is empty."""
        for heap in self._turns.values():
            _, _, _, entry = heap[0]
            return entry
        return None

    def nearest(self, first: QueuedJob) -> Iterator[QueuedJob]:
        """Yield the other jobs with the same search, nearest in length first."""
        by_length = self._by_search[first.job.search]
        for length in sorted(by_length, key=lambda length: (abs(length - first.length), length)):
            for entry in by_length[length]:
                if entry is not first:
                    yield entry

    def start(self, first: QueuedJob, *others: QueuedJob) -> None:
        """Take the jobs out of the queue, and send the first one's request to the back."""
        self._turns[first.ticket] = self._turns.pop(first.ticket)
        for entry in (first, *others):
            self._unqueue(entry)

    def forget(self, entry: QueuedJob) -> None:
        """Remove a job that is answered, or no longer wanted."""
        key = (entry.ticket.owner, entry.job)
        if self.unanswered.get(key) is entry:  # an equal job may have come since
            del self.unanswered[key]
        if entry.queued:
            self._unqueue(entry)

    def _unqueue(self, entry: QueuedJob) -> None:
        entry.queued = False
        self.tokens -= entry.length * entry.beam_size

        by_length = self._by_search[entry.job.search]
        same_length = by_length[entry.length]
        del same_length[entry]
        if not same_length:
            del by_length[entry.length]
        if not by_length:
            del self._by_search[entry.job.search]

        heap = self._turns[entry.ticket]
        while heap:
            _, _, _, top = heap[0]
            if top.queued:
                return
            heapq.heappop(heap)
        del self._turns[entry.ticket]
