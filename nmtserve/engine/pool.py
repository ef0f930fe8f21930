"""The sentence pool: one queue across all requests, from which each free replica takes a batch.

It lives on one event loop, so it needs no lock; only the decoding runs in threads.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from cachetools import LRUCache

from nmtserve.engine.decoder import Decoded, Job
from nmtserve.engine.device import Device
from nmtserve.engine.lane import Entry, Lane, Ticket
from nmtserve.engine.statistics import Statistics

Decode = Callable[[Sequence[Job], bool], list[list[Decoded]]]
CACHE_BYTES_PER_PIECE = 80
RETURN_SECONDS = 0.05  # a client that sends one sentence after another is back by then


@dataclass(eq=False)
class Batch:
    lane: Lane
    entries: list[Entry]
    started: float = field(default_factory=time.monotonic)


class Pool:
    """Small and bulk requests wait in separate lanes.

    There is one replica more than there are cores, so a small request starts at once beside a bulk job. The bulk lane
    then gives up a core for each small batch, but never its last.
    """

    def __init__(self, decode: Decode, device: Device, cache_bytes: int, statistics: Statistics) -> None:
        self._decode = decode
        self._replicas = device.replicas
        self._statistics = statistics
        self._small, self._bulk = Lane(device.batch_tokens), Lane(device.batch_tokens)
        self._running: set[Batch] = set()
        self._threads = ThreadPoolExecutor(device.replicas + 1)
        self._cache: LRUCache[Job, list[Decoded]] = LRUCache(cache_bytes, getsizeof=size_in_memory)
        self._dispatch_due = False
        self._small_finished = 0.0

    def decode(self, job: Job, ticket: Ticket) -> asyncio.Future[list[Decoded]]:
        """Cancelling the future takes the job out of the queue, unless another request waits for it too."""
        future: asyncio.Future[list[Decoded]] = asyncio.get_running_loop().create_future()
        lane = self._bulk if ticket.bulk else self._small
        if (cached := self._cache.get(job)) is not None:
            self._statistics.cache_hits += 1
            future.set_result(cached)
        else:
            self._statistics.cache_hits += job in lane.unanswered
            lane.add(job, ticket, future)
            self._dispatch_soon()
        return future

    def longest_running(self) -> float:
        return max((time.monotonic() - batch.started for batch in self._running), default=0.0)

    def close(self) -> None:
        self._threads.shutdown()

    def _dispatch_soon(self) -> None:
        # No timer: this only lets the sentences that are already on the loop join the queue first.
        if not self._dispatch_due:
            self._dispatch_due = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _dispatch(self) -> None:
        self._dispatch_due = False
        for lane in (self._small, self._bulk):
            while (free := self._free_replicas(lane)) > 0 and (entries := lane.take(free)):
                alone = not (self._running or self._small.has_queue or self._bulk.has_queue)
                batch = Batch(lane, entries)
                self._statistics.batches.append((len(entries), batch.started - min(entry.since for entry in entries)))
                self._running.add(batch)
                work = asyncio.get_running_loop().run_in_executor(self._threads, self._run, entries, alone)
                work.add_done_callback(partial(self._finish, batch))

    def _free_replicas(self, lane: Lane) -> int:
        small = sum(batch.lane is self._small for batch in self._running)
        bulk = len(self._running) - small
        if lane is self._small:
            return min(self._replicas, self._replicas + 1 - bulk) - small
        small_is_due = time.monotonic() - self._small_finished < RETURN_SECONDS
        return max(self._replicas - max(small, small_is_due), 1) - bulk

    def _run(self, entries: list[Entry], alone: bool = False) -> Sequence[list[Decoded] | Exception]:
        try:
            return self._decode([entry.job for entry in entries], alone)
        except Exception as error:
            # One bad sentence fails its whole batch, and must harm no other request.
            return [error] if len(entries) == 1 else [self._run([entry])[0] for entry in entries]

    def _finish(self, batch: Batch, work: asyncio.Future[Sequence[list[Decoded] | Exception]]) -> None:
        self._running.remove(batch)
        for entry, outcome in zip(batch.entries, work.result(), strict=True):
            if not isinstance(outcome, Exception) and size_in_memory(outcome) <= self._cache.maxsize:
                self._cache[entry.job] = outcome
            batch.lane.answer(entry, outcome)
        if batch.lane is self._small:
            self._small_finished = time.monotonic()
            asyncio.get_running_loop().call_later(RETURN_SECONDS + 0.001, self._dispatch_soon)
        self._dispatch_soon()


def size_in_memory(hypotheses: list[Decoded]) -> int:
    return sum(
        800 + decoded.attention.nbytes + CACHE_BYTES_PER_PIECE * sum(decoded.attention.shape) for decoded in hypotheses
    )
