"""Runs a function of the model's tools inline, or in a worker process. Workers start when needed, and end when idle."""

import asyncio
import pickle
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

import psutil

from nmtserve.engine.cores import count_cores
from nmtserve.translation.tools import Tools
from nmtserve.translation.workers.process import LENGTH, Setup, WorkerFailed

T = TypeVar("T")
P = ParamSpec("P")

INLINE_WEIGHT = 10_000  # anything heavier could hold up the event loop
INLINE_SHARE = 0.5  # of the event loop's time; the rest overflows into workers, if they have a core to run on
INLINE_BURST_SECONDS = 0.1
MOST_DEBT_SECONDS = 0.5
BLOATED_BYTES = 128 << 20  # a worker that a heavy call leaves this large ends, which gives the memory back
IDLE_SECONDS = 60
COMMAND = sys.executable, "-I", "-c", "from nmtserve.translation.workers.process import main; main()"


class Worker:
    def __init__(self, setup: Setup) -> None:
        self._setup: Setup | None = setup
        self._socket, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(COMMAND, stdin=theirs.fileno())
        self._socket.setblocking(False)
        self.idle_since = 0.0

    async def call(self, *message: Any) -> Any:
        try:
            if self._setup:
                await self._send(self._setup)
                self._setup = None
            await self._send(message)
            return pickle.loads(await self._receive(*LENGTH.unpack(await self._receive(LENGTH.size))))
        except (OSError, EOFError):
            raise WorkerFailed("A worker process has died.") from None

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self._socket.close()

    async def _send(self, message: Any) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        await asyncio.get_running_loop().sock_sendall(self._socket, LENGTH.pack(len(data)) + data)

    async def _receive(self, size: int) -> bytearray:
        rest = memoryview(data := bytearray(size))
        while rest:
            if not (count := await asyncio.get_running_loop().sock_recv_into(self._socket, rest)):
                raise EOFError
            rest = rest[count:]
        return data


class Pool:
    def __init__(self, tools: Tools, setup: Setup, size: int, inline_share: float | None = None) -> None:
        if inline_share is None:
            inline_share = INLINE_SHARE if count_cores() > 1 else 1
        self._tools, self._setup = tools, setup
        self._places = asyncio.Semaphore(size)
        self._idle: list[Worker] = []
        self._inline_share = inline_share
        self._credit, self._credited = INLINE_BURST_SECONDS * bool(inline_share), time.monotonic()
        self._warming: asyncio.Task[None] | None = None

    async def run(
        self,
        weight: int,
        urgent: bool,
        function: Callable[Concatenate[Tools, P], T],
        *arguments: P.args,
        **named: P.kwargs,
    ) -> T:
        """An urgent call that is light never waits for a worker. Cancelling a call kills the worker that has it."""
        now = time.monotonic()
        self._credit = min(self._credit + (now - self._credited) * self._inline_share, INLINE_BURST_SECONDS)
        self._credited = now
        if weight > INLINE_WEIGHT or (self._credit <= 0 and (not urgent or self._has_idle_worker())):
            result: T = await self._in_worker(weight, partial(function, **named), *arguments)
            return result
        started = time.thread_time()
        try:
            return function(self._tools, *arguments, **named)
        finally:
            self._credit = max(self._credit - (time.thread_time() - started), -MOST_DEBT_SECONDS)

    def retire(self, idle_seconds: float = IDLE_SECONDS) -> None:
        while self._idle and time.monotonic() - self._idle[0].idle_since >= idle_seconds:
            self._idle.pop(0).kill()

    def _has_idle_worker(self) -> bool:
        """If there is room for one, it will have one soon."""
        if self._places.locked():
            return False
        if not self._idle and (self._warming is None or self._warming.done()):
            self._warming = asyncio.create_task(self._in_worker(0, bool))
        return bool(self._idle)

    async def _in_worker(self, weight: int, *message: Any) -> Any:
        async with self._places:
            while self._idle and self._idle[-1].process.poll() is not None:
                self._idle.pop().kill()
            worker = self._idle.pop() if self._idle else Worker(self._setup)
            try:
                outcome = await worker.call(*message)
            except BaseException:
                worker.kill()
                raise
            if weight > INLINE_WEIGHT and psutil.Process(worker.process.pid).memory_info().rss > BLOATED_BYTES:
                worker.kill()
            else:
                worker.idle_since = time.monotonic()
                self._idle.append(worker)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
