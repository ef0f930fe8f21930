"""Runs a function of the model's tools inline, or in a worker process. Workers start when needed, and end when idle."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto
from operator import attrgetter
from typing import Any, TypeVar

from nmtserve.contract.cores import count_cores
from nmtserve.translation.errands import LIGHT_WEIGHT
from nmtserve.translation.tools import Tools
from nmtserve.translation.workers.messages import Setup
from nmtserve.translation.workers.worker import Enqueue, Worker

T = TypeVar("T")

INLINE_SHARE = 0.5  # of the event loop's time; past it, calls overflow into workers, if they have a core to run on
INLINE_BURST_SECONDS = 0.1
MOST_DEBT_SECONDS = 0.5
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
class Member:
    worker: Worker
    kind: Kind | None = None  # None while it is idle
    load: int = 0  # the weight of its calls
    idle_since: float = 0.0


class Pool:
    def __init__(self, tools: Tools, setup: Setup, size: int, inline_share: float | None = None) -> None:
        if inline_share is None:
            inline_share = INLINE_SHARE if count_cores() > 1 else 1
        self._tools, self._setup = tools, setup
        # On two cores, a small request would only take longer in a worker.
        self._most = {Kind.URGENT: size if size > 2 else 0, Kind.LIGHT: size}
        self._heavy_places = asyncio.Semaphore(size)
        self._members: list[Member] = []
        self._inline_share = inline_share
        self._credit = INLINE_BURST_SECONDS * bool(inline_share)
        self._clocks = time.monotonic(), time.thread_time()

    async def run(self, weight: int, urgent: bool, function: Callable[..., T], *arguments: Any) -> T:
        """Call `function(tools, *arguments)`. An urgent call that is light never waits for a worker."""
        if self._stays_inline(weight, urgent):
            return function(self._tools, *arguments)
        result: T = await self._in_worker(weight, urgent, function, arguments, None)
        return result

    async def run_errand(
        self, weight: int, urgent: bool, errand: Callable[..., Awaitable[T]], enqueue: Enqueue, *arguments: Any
    ) -> T:
        """Likewise await `errand(tools, enqueue, *arguments)`. From a worker, its jobs come back to `enqueue` here."""
        if self._stays_inline(weight, urgent):
            return await errand(self._tools, enqueue, *arguments)
        result: T = await self._in_worker(weight, urgent, errand, arguments, enqueue)
        return result

    def retire(self, idle_seconds: float = IDLE_SECONDS) -> None:
        for member in self._members:
            if member.kind is None and time.monotonic() - member.idle_since >= idle_seconds:
                member.worker.kill()
        self._members = [member for member in self._members if member.worker.is_alive]

    def _stays_inline(self, weight: int, urgent: bool) -> bool:
        (then, used_then), self._clocks = self._clocks, (time.monotonic(), time.thread_time())
        now, used = self._clocks
        credit = self._credit + (now - then) * self._inline_share - max(used - used_then, 0)
        self._credit = min(max(credit, -MOST_DEBT_SECONDS), INLINE_BURST_SECONDS)
        return weight <= LIGHT_WEIGHT and (self._credit > 0 or (urgent and not self._choose(Kind.URGENT)))

    def _choose(self, kind: Kind) -> Member | None:
        """Return the least loaded worker that may take such a call, and start another if that one is busy."""
        living = [member for member in self._members if member.worker.is_alive]
        if kind is Kind.HEAVY:
            return next((member for member in living if member.kind is None), None) or self._start()
        eligible = [member for member in living if member.kind in (kind, None)]
        if len(eligible) < self._most[kind] and all(member.load >= BUSY_WEIGHT for member in eligible):
            eligible.append(self._start())
        if kind is Kind.URGENT:
            eligible = [member for member in eligible[: self._most[kind]] if member.worker.is_ready]
        return min(eligible, key=attrgetter("load"), default=None)

    def _start(self) -> Member:
        self._members.append(member := Member(Worker(self._setup), idle_since=time.monotonic()))
        return member

    async def _in_worker(self, weight: int, urgent: bool, *call: Any) -> Any:
        if weight <= LIGHT_WEIGHT:
            return await self._call(Kind.URGENT if urgent else Kind.LIGHT, weight, *call)
        async with self._heavy_places:
            return await self._call(Kind.HEAVY, weight, *call)

    async def _call(self, kind: Kind, weight: int, *call: Any) -> Any:
        member = self._choose(kind)
        assert member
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
