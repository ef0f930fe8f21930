"""Runs a stage inline, or in a worker process. Workers start when needed, and end when idle."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from operator import attrgetter
from typing import Any

from nmtserve.contract.cores import count_cores
from nmtserve.translation.context import ModelContext
from nmtserve.translation.tasks import LIGHT_WEIGHT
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


class CallKind(Enum):
    """A class of calls. A worker has one kind at a time, so that no call waits behind much longer ones."""

    URGENT = auto()
    LIGHT = auto()
    HEAVY = auto()  # it has a worker to itself


@dataclass(eq=False)
class PooledWorker:
    """A worker, and what the pool knows of its calls."""

    worker: Worker
    kind: CallKind | None = None  # None while it is idle
    load: int = 0  # the weight of its calls
    idle_since: float = 0.0


class Pool:
    """Up to `size` workers for each kind of call, and the event loop itself for a share of its time."""

    def __init__(self, context: ModelContext, setup: Setup, size: int, inline_share: float | None = None) -> None:
        if inline_share is None:
            inline_share = INLINE_SHARE if count_cores() > 1 else 1
        self._context = context
        self._setup = setup
        # On two cores, a small request would only take longer in a worker.
        urgent_workers = size if size > 2 else 0
        self._most_workers = {CallKind.URGENT: urgent_workers, CallKind.LIGHT: size}
        self._heavy_places = asyncio.Semaphore(size)
        self._members: list[PooledWorker] = []
        self._budget = Budget(inline_share)
        self._short_since: dict[CallKind, float] = {}  # when a call first found the loop without time
        self._waiting = asyncio.Lock()

    async def run[T](self, function: Callable[..., T], *arguments: Any, weight: int, urgent: bool = False) -> T:
        """Call `function(context, *arguments)`. An urgent call that is light never waits for a worker."""
        result: T = await self._run(function, arguments, None, weight, urgent)
        return result

    async def run_task[T](
        self, task: Callable[..., Awaitable[T]], enqueue: Enqueue, *arguments: Any, weight: int, urgent: bool = False
    ) -> T:
        """Likewise await `task(context, enqueue, *arguments)`. From a worker, its jobs come back to `enqueue`."""
        result: T = await self._run(task, arguments, enqueue, weight, urgent)
        return result

    def retire(self, idle_seconds: float = IDLE_SECONDS) -> None:
        """End the workers that have been idle for so long, and forget the dead ones."""
        for member in self._members:
            if member.kind is None and time.monotonic() - member.idle_since >= idle_seconds:
                member.worker.kill()
        self._members = [member for member in self._members if member.worker.is_alive]

    async def _run(
        self,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        enqueue: Enqueue | None,
        weight: int,
        urgent: bool,
    ) -> Any:
        if weight > LIGHT_WEIGHT:
            async with self._heavy_places:
                heavy_member = self._idle_worker() or self._start_worker()
                with self._occupied(heavy_member, CallKind.HEAVY, weight):
                    return await heavy_member.worker.call(function, arguments, enqueue)

        kind = CallKind.URGENT if urgent else CallKind.LIGHT
        if member := await self._choose_worker(kind):
            with self._occupied(member, kind, weight):
                return await member.worker.call(function, arguments, enqueue)
        if enqueue:
            return await function(self._context, enqueue, *arguments)
        return function(self._context, *arguments)

    async def _choose_worker(self, kind: CallKind) -> PooledWorker | None:
        """Return a worker, or None for the loop. A light call waits for whichever of them has time first."""
        if self._budget.has_time():
            if self._budget.is_rested:
                self._short_since.clear()
            return None
        if kind is CallKind.URGENT:
            return self._ready_worker(kind)
        async with self._waiting:
            while True:
                member = self._ready_worker(kind)
                if member or self._budget.has_time():
                    return member
                await asyncio.sleep(POLL_SECONDS)

    def _idle_worker(self) -> PooledWorker | None:
        return next((member for member in self._members if member.kind is None and member.worker.is_alive), None)

    def _ready_worker(self, kind: CallKind) -> PooledWorker | None:
        """Return the least loaded worker that may take such a call, and start another if all are busy."""
        eligible = [member for member in self._members if member.kind in (kind, None) and member.worker.is_alive]
        del eligible[self._most_workers[kind] :]
        ready = [member for member in eligible if member.worker.is_ready]

        now = time.monotonic()
        short_since = self._short_since.setdefault(kind, now)
        has_lasted = now - short_since >= PATIENCE_SECONDS
        # Their number can double while the new ones start.
        may_grow = len(eligible) < min(self._most_workers[kind], max(2 * len(ready), 2))
        if has_lasted and may_grow and all(member.load >= BUSY_WEIGHT for member in ready):
            self._start_worker()
        return min(ready, key=attrgetter("load"), default=None)

    def _start_worker(self) -> PooledWorker:
        member = PooledWorker(Worker(self._setup), idle_since=time.monotonic())
        self._members.append(member)
        return member

    @staticmethod
    @contextmanager
    def _occupied(member: PooledWorker, kind: CallKind, weight: int) -> Iterator[None]:
        """Count a call against a worker while it lasts. Kill the worker if the call leaves it stuck or bloated."""
        load = weight + CALL_WEIGHT
        member.kind = kind
        member.load += load
        try:
            yield
        except asyncio.CancelledError:
            if member.load == load and kind is not CallKind.URGENT:  # it may be deep in that call, and has no other
                member.worker.kill()
            raise
        finally:
            member.load -= load
            if not member.load:
                member.kind = None
                member.idle_since = time.monotonic()
            if kind is CallKind.HEAVY and member.worker.is_alive and member.worker.resident_bytes > BLOATED_BYTES:
                member.worker.kill()
