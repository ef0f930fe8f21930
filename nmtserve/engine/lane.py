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

SERIAL = itertools.count()


@dataclass(eq=False)
class Ticket:
    """A request's place in the queue."""

    bulk: bool
    max_batch_size: int | None = None
    owner: str = ""  # only requests of one owner share results, or one could tell by timing what another has sent


class JobGroup:
    """Jobs that are awaited together."""

    def __init__(self, count: int) -> None:
        self.future: asyncio.Future[list[list[NumberedResult]]] = asyncio.get_running_loop().create_future()
        self._answers: list[Any] = [None] * count
        self._missing = count
        if not count:
            self.future.set_result([])

    def answer(self, index: int, outcome: Outcome) -> None:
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
    job: NumberedJob
    ticket: Ticket
    length: int
    breadth: int
    waiters: set[tuple[JobGroup, int]] = field(default_factory=set)  # with none left, the work may stop
    queued: bool = True
    since: float = field(default_factory=time.monotonic)


class Lane:
    """Requests take turns to name the next sentence."""

    def __init__(self) -> None:
        self.unanswered: dict[tuple[str, NumberedJob], QueuedJob] = {}  # queued or running, by owner
        self.tokens = 0  # of the queued sentences, times their beams
        self._by_length: dict[Search, dict[int, dict[QueuedJob, None]]] = defaultdict(lambda: defaultdict(dict))
        self._turns: dict[Ticket, list[tuple[int, int, int, QueuedJob]]] = {}  # heaps, which may hold unqueued entries

    def add(self, job: NumberedJob, ticket: Ticket, rank: int) -> QueuedJob:
        """A request's lower ranks go first. Within one, long sentences do, so that it ends on short ones."""
        entry = QueuedJob(job, ticket, len(job.source) // ID_BYTES, job.search.beam_size or 1)
        self.unanswered[ticket.owner, job] = entry
        self._by_length[job.search][entry.length][entry] = None
        heapq.heappush(self._turns.setdefault(ticket, []), (rank, -entry.length, next(SERIAL), entry))
        self.tokens += entry.length * entry.breadth
        return entry

    def first(self) -> QueuedJob | None:
        for heap in self._turns.values():
            return heap[0][-1]
        return None

    def nearest(self, first: QueuedJob) -> Iterator[QueuedJob]:
        """The other sentences with the same search, nearest in length first."""
        by_length = self._by_length[first.job.search]
        for length in sorted(by_length, key=lambda length: (abs(length - first.length), length)):
            yield from (entry for entry in by_length[length] if entry is not first)

    def start(self, first: QueuedJob, *others: QueuedJob) -> None:
        """Takes them out of the queue, which ends the turn of the first one's request."""
        self._turns[first.ticket] = self._turns.pop(first.ticket)
        for entry in (first, *others):
            self._unqueue(entry)

    def forget(self, entry: QueuedJob) -> None:
        """It is answered, or no longer wanted. An equal job may have come since."""
        if self.unanswered.get(key := (entry.ticket.owner, entry.job)) is entry:
            del self.unanswered[key]
        if entry.queued:
            self._unqueue(entry)

    def _unqueue(self, entry: QueuedJob) -> None:
        entry.queued = False
        self.tokens -= entry.length * entry.breadth
        by_length, heap = self._by_length[entry.job.search], self._turns[entry.ticket]
        del by_length[entry.length][entry]
        if not by_length[entry.length]:
            del by_length[entry.length]
            if not by_length:
                del self._by_length[entry.job.search]
        while heap and not heap[0][-1].queued:
            heapq.heappop(heap)
        if not heap:
            del self._turns[entry.ticket]
