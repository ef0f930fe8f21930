"""Further frontend processes, which share the listening socket.

The first process alone watches the Tritons. It tells the others how things stand, and loads and unloads for them.
"""

import asyncio
import itertools
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from nmtserve.contract.errors import NmtserveError
from nmtserve_frontend.cluster.cluster import Cluster, Management
from nmtserve_frontend.line import Line
from nmtserve_frontend.options import FrontendOptions

RESTART_SECONDS = 1
FOLLOW = "from nmtserve_frontend.server import follow; follow()"


class Followers:
    """In the first process."""

    def __init__(self, options: FrontendOptions, listener: socket.socket, cluster: Cluster) -> None:
        self._options, self._listener, self._cluster = options, listener, cluster
        self._lines: dict[asyncio.subprocess.Process, Line] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = False

    @property
    def any_alive(self) -> bool:
        return bool(self._lines)

    async def run(self, management: Management) -> None:
        await asyncio.gather(*(self._keep_one(management) for _ in range(self._options.workers - 1)))

    def publish(self) -> None:
        for line in self._lines.values():
            line.send("views", self._cluster.views)

    def stop(self, number: signal.Signals) -> None:
        self._stopping = True
        for process in self._lines:
            with suppress(ProcessLookupError):
                process.send_signal(number)

    async def _keep_one(self, management: Management) -> None:
        while not self._stopping:
            process, line = await Line.to_new_process(FOLLOW, descriptor := self._listener.fileno())
            self._lines[process] = line
            line.send(self._options, descriptor, self._cluster.views)
            async for request in line.messages():
                self._tasks.add(task := asyncio.create_task(self._change(management, line, *request)))
                task.add_done_callback(self._tasks.discard)
            await process.wait()
            del self._lines[process]
            await asyncio.sleep(RESTART_SECONDS)

    @staticmethod
    async def _change(management: Management, line: Line, number: int, action: str, name: str | None) -> None:
        failure = NmtserveError("Internal server error.")
        try:
            await getattr(management, action)(name)
            line.send(number, None)
        except Exception as error:
            line.send(number, error if isinstance(error, NmtserveError) else failure)


class Leader:
    """The first process, as the others see it."""

    def __init__(self, line: Line, cluster: Cluster) -> None:
        self._line, self._cluster = line, cluster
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

    async def reload(self, name: str | None) -> None:
        await self._ask("reload", name)

    async def unload(self, name: str | None) -> None:
        await self._ask("unload", name)

    async def _ask(self, action: str, name: str | None) -> None:
        number = next(self._numbers)
        outcome = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._line.send(number, action, name)
        if error := await outcome:
            raise error
