"""Further frontend processes, which share the listening socket.

The first process, the leader, alone watches the Tritons. It sends their statuses to the followers, and loads and
unloads for them. Spare followers start while any process is busy, and end by themselves when they are idle.

A follower's first message from the leader is `(options, socket descriptor, statuses)`. After that the leader sends
`(STATUSES, statuses)` and `(request number, error or None)`, and a follower sends `(BUSY,)` and
`(request number, "reload" or "unload", model name)`.
"""

import asyncio
import itertools
import math
import signal
import socket
import time
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nmtserve.contract.channel import Channel
from nmtserve.contract.errors import NmtserveError
from nmtserve_frontend.cluster.cluster import Cluster, Management
from nmtserve_frontend.cluster.state import TritonStatus
from nmtserve_frontend.options import FrontendOptions

RESTART_SECONDS = 1
SETTLING_SECONDS = 0.7  # for a new process to take its share of the connections
BUSY = "busy"
STATUSES = "statuses"
FOLLOW = "from nmtserve_frontend.server import follow; follow()"


class Followers:
    """The further processes, as the leader sees them."""

    def __init__(self, options: FrontendOptions, listener: socket.socket, cluster: Cluster) -> None:
        self._options = options
        self._listener = listener
        self._cluster = cluster
        self._channels: dict[asyncio.subprocess.Process, Channel] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = False
        self._management: Management
        self._unused_spare_numbers = list(range(options.workers, options.workers + options.spare_workers))
        self._last_spare_added = -math.inf

    @property
    def any_alive(self) -> bool:
        return bool(self._channels)

    async def run(self, management: Management) -> None:
        """Keep the permanent followers running until `stop`. Their loads and unloads go to `management`."""
        self._management = management
        await asyncio.gather(*[self._run_permanent(number) for number in range(1, self._options.workers)])

    def add_spare(self) -> None:
        """Start another process, if there may be one more and the last has had time to take its share."""
        has_settled = time.monotonic() > self._last_spare_added + SETTLING_SECONDS
        if self._unused_spare_numbers and has_settled and not self._stopping:
            self._last_spare_added = time.monotonic()
            self._in_background(self._run_spare(self._unused_spare_numbers.pop()))

    def publish_statuses(self) -> None:
        for channel in self._channels.values():
            channel.send(STATUSES, self._cluster.replica_statuses)

    def stop(self, stop_signal: signal.Signals) -> None:
        """Send every follower a signal, and start no more of them."""
        self._stopping = True
        for process in self._channels:
            with suppress(ProcessLookupError):
                process.send_signal(stop_signal)

    async def _run_permanent(self, process_number: int) -> None:
        while not self._stopping:
            await self._run_follower(process_number)
            await asyncio.sleep(RESTART_SECONDS)

    async def _run_spare(self, process_number: int) -> None:
        try:
            await self._run_follower(process_number)
        finally:
            self._unused_spare_numbers.append(process_number)

    async def _run_follower(self, process_number: int) -> None:
        """Start a follower, and answer its messages until it ends."""
        descriptor = self._listener.fileno()
        process, channel = await Channel.to_new_process(FOLLOW, descriptor)
        self._channels[process] = channel
        options = replace(self._options, process_number=process_number)
        channel.send(options, descriptor, self._cluster.replica_statuses)

        async for message in channel.messages():
            if message == (BUSY,):
                self.add_spare()
            else:
                self._in_background(self._load_or_unload(channel, *message))
        await process.wait()
        del self._channels[process]

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _load_or_unload(self, channel: Channel, request_number: int, action: str, name: str | None) -> None:
        try:
            await getattr(self._management, action)(name)
        except NmtserveError as error:
            channel.send(request_number, error)
        except Exception:
            channel.send(request_number, NmtserveError("Internal server error."))
        else:
            channel.send(request_number, None)


class Leader:
    """The first process, as a follower sees it."""

    def __init__(self, channel: Channel, cluster: Cluster) -> None:
        self._channel = channel
        self._cluster = cluster
        self._unanswered: dict[int, asyncio.Future[NmtserveError | None]] = {}
        self._request_numbers = itertools.count()

    async def listen(self, messages: AsyncIterator[Any]) -> None:
        """Handle the leader's messages until it has ended."""
        async for subject, content in messages:
            if subject == STATUSES:
                await self.adopt_statuses(content)
            else:
                self._unanswered.pop(subject).set_result(content)

    async def adopt_statuses(self, statuses: Mapping[str, TritonStatus]) -> None:
        """Make this process's cluster the same as the leader's."""
        for url, status in statuses.items():
            self._cluster.update(url, status)
        for url in self._cluster.replicas.keys() - statuses.keys():
            await self._cluster.drop(url)

    def report_busy(self) -> None:
        self._channel.send(BUSY)

    async def reload(self, name: str | None) -> None:
        await self._ask("reload", name)

    async def unload(self, name: str | None) -> None:
        await self._ask("unload", name)

    async def _ask(self, action: str, name: str | None) -> None:
        request_number = next(self._request_numbers)
        answer = asyncio.get_running_loop().create_future()
        self._unanswered[request_number] = answer
        self._channel.send(request_number, action, name)
        if error := await answer:
            raise error
