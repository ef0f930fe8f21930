"""Runs a stage inline, or in a worker process. Workers start when needed, and end when idle."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto
from operator import attrgetter
from typing import Any

from nmtserve.contract.cores import count_cores
from nmtserve.translation.context import ModelContext
from nmtserve.translation.errands import LIGHT_WEIGHT
from nmtserve.translation.workers.budget import Budget
from nmtserve.translation.workers.messages import Setup
from nmtserve.translation.workers.worker import Enqueue, Worker

INLINE_SHARE = 0.5  # of the event loop's time; past it, calls overflow into workers, if they have a core to run on
PATIENCE_SECONDS = 0.3  # a shortage of that time must last so long for a worker to be worth starting
POLL_SECONDS = 0.003
CALL_WEIGHT = 300  # what any call costs
BUSY_WEIGHT = 8000  # when each worker has so much, another is started
BLOATED_BYTES = 128 << 20  # a worker that a heavy call leaves this large ends, which gives the memory back
IDLE_SECONDS = 60


class Kind(Enum):
    """A worker has calls of one kind at a time, so that none waits behind much longer ones."""

    URGENT = auto()
    LIGHT = auto()
    HEAVY = auto()  # it has a worker to itself


@dataclass(eq=False)
class PooledWorker:
    worker: Worker
    kind: Kind | None = None  # None while it is idle
    load: int = 0  # the weight of its calls
    idle_since: float = 0.0


class Pool:
    def __init__(self, context: ModelContext, setup: Setup, size: int, inline_share: float | None = None) -> None:
        if inline_share is None:
            inline_share = INLINE_SHARE if count_cores() > 1 else 1
        self._context, self._setup = context, setup
        # On two cores, a small request would only take longer in a worker.
        self._most = {Kind.URGENT: size if size > 2 else 0, Kind.LIGHT: size}
        self._heavy_places = asyncio.Semaphore(size)
        self._members: list[PooledWorker] = []
        self._budget = Budget(inline_share)
        self._short_since: dict[Kind, float] = {}  # when a call first found the loop without time
        self._waiting = asyncio.Lock()

    async def run[T](self, weight: int, urgent: bool, function: Callable[..., T], *arguments: Any) -> T:
        """Call `function(context, *arguments)`. An urgent call that is light never waits for a worker."""
        result: T = await self._run(weight, urgent, function, arguments, None)
        return result

    async def run_errand[T](
        self, weight: int, urgent: bool, errand: Callable[..., Awaitable[T]], enqueue: Enqueue, *arguments: Any
    ) -> T:
        """Likewise await `errand(context, enqueue, *arguments)`. From a worker, its jobs come back to `enqueue`."""
        result: T = await self._run(weight, urgent, errand, arguments, enqueue)
        return result

    def retire(self, idle_seconds: float = IDLE_SECONDS) -> None:
        for member in self._members:
            if member.kind is None and time.monotonic() - member.idle_since >= idle_seconds:
                member.worker.kill()
        self._members = [member for member in self._members if member.worker.is_alive]

    async def _run(
        self,
        weight: int,
        urgent: bool,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        enqueue: Enqueue | None,
    ) -> Any:
        if weight > LIGHT_WEIGHT:
            async with self._heavy_places:
                idle = (member for member in self._members if member.kind is None and member.worker.is_alive)
                return await self._call(
                    next(idle, None) or self._start(), Kind.HEAVY, weight, function, arguments, enqueue
                )
        kind = Kind.URGENT if urgent else Kind.LIGHT
        if member := await self._place(kind):
            return await self._call(member, kind, weight, function, arguments, enqueue)
        return await function(self._context, enqueue, *arguments) if enqueue else function(self._context, *arguments)

    async def _place(self, kind: Kind) -> PooledWorker | None:
        """Return a worker, or None for the loop. A light call waits for whichever of them has time first."""
        if self._budget.has_time():
            if self._budget.is_rested:
                self._short_since.clear()
            return None
        if kind is Kind.URGENT:
            return self._ready_worker(kind)
        async with self._waiting:
            while not (member := self._ready_worker(kind)) and not self._budget.has_time():
                await asyncio.sleep(POLL_SECONDS)
            return member

    def _ready_worker(self, kind: Kind) -> PooledWorker | None:
        """Return the least loaded worker that may take such a call, and start another if all are busy."""
        eligible = [member for member in self._members if member.kind in (kind, None) and member.worker.is_alive]
        del eligible[self._most[kind] :]
        ready = [member for member in eligible if member.worker.is_ready]
        now = time.monotonic()
        has_lasted = now - self._short_since.setdefault(kind, now) >= PATIENCE_SECONDS
        # Their number can double while the new ones start.
        may_grow = len(eligible) < min(self._most[kind], max(2 * len(ready), 2))
        if has_lasted and may_grow and all(member.load >= BUSY_WEIGHT for member in ready):
            self._start()
        return min(ready, key=attrgetter("load"), default=None)

    def _start(self) -> PooledWorker:
        self._members.append(member := PooledWorker(Worker(self._setup), idle_since=time.monotonic()))
        return member

    async def _call(self, member: PooledWorker, kind: Kind, weight: int, *call: Any) -> Any:
        member.kind = kind
        member.load += (load := weight + CALL_WEIGHT)
        try:
            return await member.worker.call(*call)
        except asyncio.CancelledError:
            if member.load == load and kind is not Kind.URGENT:  # it may be deep in that call, and has no other
                member.worker.kill()
            raise
        finally:
            member.load -= load
            if not member.load:
                member.kind, member.idle_since = None, time.monotonic()
            if kind is Kind.HEAVY and member.worker.is_alive and member.worker.resident_bytes > BLOATED_BYTES:
                member.worker.kill()
