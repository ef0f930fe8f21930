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

Decode = Callable[[Sequence[Job]], list[list[Decoded]]]
CACHE_BYTES_PER_PIECE = 80


@dataclass(eq=False)
class Batch:
    lane: Lane
    entries: list[Entry]
    started: float = field(default_factory=time.monotonic)


class Pool:
    """Small and bulk requests wait in separate lanes.

    There is one replica more than either lane may hold. So a small request starts at once beside a bulk job, and a
    bulk job is never starved by small ones.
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
            while len(self._running) <= self._replicas:
                free = self._replicas - sum(batch.lane is lane for batch in self._running)
                if not free or not (entries := lane.take(free)):
                    break
                batch = Batch(lane, entries)
                self._statistics.batches.append((len(entries), batch.started - min(entry.since for entry in entries)))
                self._running.add(batch)
                work = asyncio.get_running_loop().run_in_executor(self._threads, self._run, entries)
                work.add_done_callback(partial(self._finish, batch))

    def _run(self, entries: list[Entry]) -> Sequence[list[Decoded] | Exception]:
        try:
            return self._decode([entry.job for entry in entries])
        except Exception as error:
            # One bad sentence fails its whole batch, and must harm no other request.
            return [error] if len(entries) == 1 else [self._run([entry])[0] for entry in entries]

    def _finish(self, batch: Batch, work: asyncio.Future[Sequence[list[Decoded] | Exception]]) -> None:
        self._running.remove(batch)
        for entry, outcome in zip(batch.entries, work.result(), strict=True):
            if not isinstance(outcome, Exception) and size_in_memory(outcome) <= self._cache.maxsize:
                self._cache[entry.job] = outcome
            batch.lane.answer(entry, outcome)
        self._dispatch_soon()


def size_in_memory(hypotheses: list[Decoded]) -> int:
    return sum(
        800 + decoded.attention.nbytes + CACHE_BYTES_PER_PIECE * sum(decoded.attention.shape) for decoded in hypotheses
    )
