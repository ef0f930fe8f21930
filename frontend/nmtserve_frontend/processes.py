"""Further frontend processes, which share the listening socket.

The first process alone watches the Tritons. It tells the others how things stand, and loads and unloads for them.
Spare ones start while any process is busy, and end by themselves when they are idle.
"""

import asyncio
import itertools
import math
import signal
import socket
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nmtserve.contract.channel import Channel
from nmtserve.contract.errors import NmtserveError
from nmtserve_frontend.cluster.cluster import Cluster, Management
from nmtserve_frontend.options import FrontendOptions

RESTART_SECONDS = 1
SETTLING_SECONDS = 0.7
BUSY = "busy"
FOLLOW = "from nmtserve_frontend.server import follow; follow()"


class Followers:
    """In the first process."""

    def __init__(self, options: FrontendOptions, listener: socket.socket, cluster: Cluster) -> None:
        self._options, self._listener, self._cluster = options, listener, cluster
        self._channels: dict[asyncio.subprocess.Process, Channel] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = False
        self._management: Management
        self._unused_numbers = list(range(options.workers, options.workers + options.spare_workers))
        self._last_added = -math.inf

    @property
    def any_alive(self) -> bool:
        return bool(self._channels)

    async def run(self, management: Management) -> None:
        self._management = management
        await asyncio.gather(*map(self._keep_one, range(1, self._options.workers)))

    def add_spare(self) -> None:
        """Start another process, if there may be one more and the last has had time to take its share."""
        if self._unused_numbers and not self._stopping and time.monotonic() > self._last_added + SETTLING_SECONDS:
            self._last_added = time.monotonic()
            self._in_background(self._run_spare(self._unused_numbers.pop()))

    def publish(self) -> None:
        for channel in self._channels.values():
            channel.send("views", self._cluster.views)

    def stop(self, number: signal.Signals) -> None:
        self._stopping = True
        for process in self._channels:
            with suppress(ProcessLookupError):
                process.send_signal(number)

    async def _keep_one(self, number: int) -> None:
        while not self._stopping:
            await self._run_one(number)
            await asyncio.sleep(RESTART_SECONDS)

    async def _run_spare(self, number: int) -> None:
        try:
            await self._run_one(number)
        finally:
            self._unused_numbers.append(number)

    async def _run_one(self, number: int) -> None:
        process, channel = await Channel.to_new_process(FOLLOW, descriptor := self._listener.fileno())
        self._channels[process] = channel
        channel.send(replace(self._options, process_number=number), descriptor, self._cluster.views)
        async for request in channel.messages():
            if request == (BUSY,):
                self.add_spare()
            else:
                self._in_background(self._change(channel, *request))
        await process.wait()
        del self._channels[process]

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _change(self, channel: Channel, number: int, action: str, name: str | None) -> None:
        failure = NmtserveError("Internal server error.")
        try:
            await getattr(self._management, action)(name)
            channel.send(number, None)
        except Exception as error:
            channel.send(number, error if isinstance(error, NmtserveError) else failure)


class Leader:
    """The first process, as the others see it."""

    def __init__(self, channel: Channel, cluster: Cluster) -> None:
        self._channel, self._cluster = channel, cluster
        self._waiting: dict[int, asyncio.Future[NmtserveError | None]] = {}
        self._numbers = itertools.count()

    async def listen(self, messages: AsyncIterator[Any]) -> None:
        """Returns when that process has ended."""
        async for subject, content in messages:
            if subject != "views":
                self._waiting.pop(subject).set_result(content)
                continue
            for url, view in content.items():
                self._cluster.show(url, view)
            for url in self._cluster.replicas.keys() - content.keys():
                await self._cluster.drop(url)

    def report_busy(self) -> None:
        self._channel.send(BUSY)

    async def reload(self, name: str | None) -> None:
        await self._ask("reload", name)

    async def unload(self, name: str | None) -> None:
        await self._ask("unload", name)

    async def _ask(self, action: str, name: str | None) -> None:
        number = next(self._numbers)
        outcome = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._channel.send(number, action, name)
        if error := await outcome:
            raise error
