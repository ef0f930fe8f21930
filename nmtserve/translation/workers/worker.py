"""One worker process, as the model's process sees it."""

import asyncio
import itertools
import socket
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import psutil

from nmtserve.contract.channel import Channel
from nmtserve.contract.errors import Unavailable
from nmtserve.translation.workers.messages import CALL, CANCEL, DECODE, DECODED, READY, Setup

# The tasks are imported at once, so that a worker's first call does not wait for that.
MAIN = "import nmtserve.translation.tasks; from nmtserve.translation.workers.process import main; main()"
COMMAND = sys.executable, "-I", "-c", MAIN

Enqueue = Callable[..., asyncio.Future[Any]]  # puts a task's jobs into the model's queue


@dataclass(slots=True)
class PendingCall:
    """A call that the worker has not answered yet."""

    outcome: asyncio.Future[Any]
    enqueue: Enqueue | None
    decoding: asyncio.Future[Any] | None = None  # its latest jobs in the queue


class Worker:
    """Starts a worker process, and makes calls in it."""

    def __init__(self, setup: Setup) -> None:
        self._socket, child_socket = socket.socketpair()
        with child_socket:
            self._process = subprocess.Popen(COMMAND, stdin=child_socket.fileno())
        self.is_ready = False  # it has started, and would begin a call at once
        self.is_alive = True
        self._channel: Channel
        self._is_connected = asyncio.Event()
        self._calls: dict[int, PendingCall] = {}
        self._numbers = itertools.count(1)
        self._listening = asyncio.create_task(self._listen(setup))

    @property
    def resident_bytes(self) -> int:
        return psutil.Process(self._process.pid).memory_info().rss

    async def call(self, function: Callable[..., Any], arguments: tuple[Any, ...], enqueue: Enqueue | None) -> Any:
        """Run a function in the worker. The jobs that it sends back go to `enqueue`."""
        number = next(self._numbers)
        call = PendingCall(asyncio.get_running_loop().create_future(), enqueue)
        self._calls[number] = call
        try:
            await self._is_connected.wait()
            self._channel.send(CALL, number, function, arguments)
            outcome = await call.outcome
        except asyncio.CancelledError:
            if self._is_connected.is_set():
                self._channel.send(CANCEL, number)
            raise
        finally:
            del self._calls[number]
            if call.decoding:
                call.decoding.cancel()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def kill(self) -> None:
        """Kill the process. Its end of the channel closes, upon which `_listen` clears up."""
        self.is_alive = False
        self._process.kill()
        self._process.wait()

    async def _listen(self, setup: Setup) -> None:
        """Connect, take the worker's messages until it ends, and then fail the calls that are left."""
        self._channel = await Channel.over(self._socket)
        self._channel.send(setup)
        self._is_connected.set()
        try:
            async for message in self._channel.messages():
                self._receive(*message)
        finally:
            self.kill()
            self._channel.close()
            for call in self._calls.values():
                if not call.outcome.done():
                    call.outcome.set_result(Unavailable("A text worker of the model has died. Try again."))

    def _receive(self, kind: str, number: int, content: Any) -> None:
        if kind == READY:
            self.is_ready = True
            return
        call = self._calls.get(number)
        if call is None or call.outcome.done():
            return  # it has been cancelled
        if kind == DECODE:
            assert call.enqueue
            call.decoding = call.enqueue(*content)
            call.decoding.add_done_callback(partial(self._send_answers, number))
        else:
            call.outcome.set_result(content)

    def _send_answers(self, number: int, decoding: asyncio.Future[Any]) -> None:
        if not decoding.cancelled():
            self._channel.send(DECODED, number, decoding.exception() or decoding.result())
