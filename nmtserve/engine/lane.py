"""Waiting sentences, and whose turn it is."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from sortedcontainers import SortedKeyList

from nmtserve.engine.jobs import Decoded, Job, Outcome, Search

SERIAL = itertools.count()


@dataclass(eq=False)
class Ticket:
    """A request's place in the queue."""

    bulk: bool
    max_batch_size: int | None = None


@dataclass(eq=False, slots=True)
class Entry:
    job: Job
    ticket: Ticket
    waiters: set[asyncio.Future[list[Decoded]]] = field(default_factory=set)  # with none left, the work may stop
    queued: bool = True
    since: float = field(default_factory=time.monotonic)
    serial: int = field(default_factory=SERIAL.__next__)

    @property
    def length(self) -> int:
        return len(self.job.source)

    @property
    def breadth(self) -> int:
        return self.job.search.beam_size or 1


class Lane:
    """Requests take turns to name the next sentence."""

    def __init__(self) -> None:
        self.unanswered: dict[Job, Entry] = {}  # queued or running
        self.tokens = 0  # of the queued sentences, times their beams
        self._by_search: dict[Search, SortedKeyList] = {}
        self._turns: dict[Ticket, SortedKeyList] = {}

    def add(self, job: Job, ticket: Ticket, future: asyncio.Future[list[Decoded]]) -> None:
        entry = self.unanswered.get(job)
        if entry is None:
            entry = self.unanswered[job] = Entry(job, ticket)
            if job.search not in self._by_search:
                self._by_search[job.search] = SortedKeyList(key=by_length)
            if ticket not in self._turns:
                self._turns[ticket] = SortedKeyList(key=by_urgency)
            self._by_search[job.search].add(entry)
            self._turns[ticket].add(entry)
            self.tokens += entry.length * entry.breadth
        entry.waiters.add(future)
        future.add_done_callback(partial(self._leave, entry))

    def first(self) -> Entry | None:
        return next((entries[0] for entries in self._turns.values()), None)

    def nearest(self, first: Entry) -> Iterable[Entry]:
        """The other sentences with the same search, nearest in length first."""
        group = self._by_search[first.job.search]
        middle = group.index(first)
        shorter, longer = group.islice(0, middle, reverse=True), group.islice(middle + 1)
        return heapq.merge(shorter, longer, key=lambda entry: abs(entry.length - first.length))

    def start(self, first: Entry, *others: Entry) -> None:
        """Takes them out of the queue, which ends the turn of the first one's request."""
        self._turns[first.ticket] = self._turns.pop(first.ticket)
        for entry in (first, *others):
            self._unqueue(entry)

    def answer(self, entry: Entry, outcome: Outcome) -> None:
        self._forget(entry)
        for future in entry.waiters:
            if future.done():
                continue
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)

    def _forget(self, entry: Entry) -> None:
        """An equal job may have come since its last waiter left."""
        if self.unanswered.get(entry.job) is entry:
            del self.unanswered[entry.job]

    def _leave(self, entry: Entry, future: asyncio.Future[list[Decoded]]) -> None:
        entry.waiters.remove(future)
        if not entry.waiters:
            self._forget(entry)
            if entry.queued:
                self._unqueue(entry)

    def _unqueue(self, entry: Entry) -> None:
        entry.queued = False
        self.tokens -= entry.length * entry.breadth
        self._by_search[entry.job.search].remove(entry)
        if not self._by_search[entry.job.search]:
            del self._by_search[entry.job.search]
        self._turns[entry.ticket].remove(entry)
        if not self._turns[entry.ticket]:
            del self._turns[entry.ticket]


def by_length(entry: Entry) -> tuple[int, int]:
    return entry.length, entry.serial


def by_urgency(entry: Entry) -> tuple[float, int]:
    """Long sentences go first, so that a request ends on short ones. Retries gather for a while before theirs."""
    return -entry.length / entry.breadth, entry.serial
