"""Waiting sentences, and which of them make the next batch."""

import asyncio
import heapq
import itertools
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from sortedcontainers import SortedKeyList

from nmtserve.engine.decoder import Decoded, Job, Search

SERIAL = itertools.count()
# Below this share of the budget, a batch costs nearly as much as a smaller one, so it is not worth sharing out.
SMALLEST_SHARE = 1 / 16


@dataclass(eq=False)
class Ticket:
    """A request's place in the pool."""

    bulk: bool
    max_batch_size: int | None = None


@dataclass(eq=False, slots=True)
class Entry:
    job: Job
    ticket: Ticket
    waiters: set[asyncio.Future[list[Decoded]]] = field(default_factory=set)
    queued: bool = True
    since: float = field(default_factory=time.monotonic)
    serial: int = field(default_factory=SERIAL.__next__)

    @property
    def length(self) -> int:
        return len(self.job.source)


class Lane:
    """Requests take turns to name a batch's first sentence; the nearest lengths from all requests fill it."""

    def __init__(self, batch_tokens: int) -> None:
        self._batch_tokens = batch_tokens
        self.unanswered: dict[Job, Entry] = {}  # queued or running
        self._by_search: dict[Search, SortedKeyList] = {}
        self._turns: dict[Ticket, SortedKeyList] = {}
        self._tokens = 0

    @property
    def has_queue(self) -> bool:
        return bool(self._turns)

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
            self._tokens += entry.length * job.search.beam_size
        entry.waiters.add(future)
        future.add_done_callback(partial(self._leave, entry))

    def take(self, free_replicas: int) -> list[Entry]:
        if not self._turns:
            return []
        ticket = next(iter(self._turns))
        self._turns[ticket] = self._turns.pop(ticket)  # to the back of the line
        first: Entry = self._turns[ticket][0]
        share = max(self._tokens / free_replicas * 1.2, self._batch_tokens * SMALLEST_SHARE)
        budget = min(self._batch_tokens, share) / first.job.search.beam_size

        batch, longest, most = [first], first.length, ticket.max_batch_size or len(self.unanswered)
        for entry in self._nearest(first):
            longest = max(longest, entry.length)
            if len(batch) >= most or longest * (len(batch) + 1) > budget:
                break
            cap = entry.ticket.max_batch_size or most
            if cap > len(batch):
                batch.append(entry)
                most = min(most, cap)
        for entry in batch:
            self._unqueue(entry)
        return batch

    def answer(self, entry: Entry, outcome: list[Decoded] | Exception) -> None:
        del self.unanswered[entry.job]
        for future in entry.waiters:
            if future.done():
                continue
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)

    def _nearest(self, first: Entry) -> Iterable[Entry]:
        """The other sentences with the same search, nearest in length first."""
        group = self._by_search[first.job.search]
        middle = group.index(first)
        shorter, longer = group.islice(0, middle, reverse=True), group.islice(middle + 1)
        return heapq.merge(shorter, longer, key=lambda entry: abs(entry.length - first.length))

    def _leave(self, entry: Entry, future: asyncio.Future[list[Decoded]]) -> None:
        entry.waiters.remove(future)
        if entry.queued and not entry.waiters:
            self._unqueue(entry)
            del self.unanswered[entry.job]

    def _unqueue(self, entry: Entry) -> None:
        entry.queued = False
        self._tokens -= entry.length * entry.job.search.beam_size
        self._by_search[entry.job.search].remove(entry)
        if not self._by_search[entry.job.search]:
            del self._by_search[entry.job.search]
        self._turns[entry.ticket].remove(entry)
        if not self._turns[entry.ticket]:
            del self._turns[entry.ticket]


def by_length(entry: Entry) -> tuple[int, int]:
    return entry.length, entry.serial


def by_urgency(entry: Entry) -> tuple[float, int]:
    """Long sentences go first, so that a request ends on short batches. Retries gather for a while before theirs."""
    return -entry.length / entry.job.search.beam_size, entry.serial
