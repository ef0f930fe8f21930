"""How a process and its child talk to each other."""

import asyncio
import pickle
import socket
import sys
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

LENGTH_BYTES = 4
BUFFER_BYTES = 1 << 20


class Channel:
    """A socket that carries pickled tuples both ways.

    The messages of one turn of the event loop travel as one frame: a length, and then a pickled list.
    """

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._outbox: list[tuple[Any, ...]] = []

    @classmethod
    async def over(cls, connection: socket.socket) -> "Channel":
        """Open a channel over a connected socket."""
        reader, writer = await asyncio.open_unix_connection(sock=connection, limit=BUFFER_BYTES)
        return cls(reader, writer)

    @classmethod
    async def to_new_process(cls, code: str, *descriptors: int) -> tuple[asyncio.subprocess.Process, "Channel"]:
        """Start a Python process that runs `code` and inherits the descriptors. Its standard input is the channel."""
        parent_end, child_end = socket.socketpair()
        with child_end:
            process = await asyncio.create_subprocess_exec(
                sys.executable,
                "-c",
                code,
                stdin=child_end.fileno(),
                pass_fds=descriptors,
                cwd="/",
                start_new_session=True,
            )
        return process, await cls.over(parent_end)

    @classmethod
    async def to_parent(cls) -> "Channel":
        """Open the child's end of a channel that `to_new_process` made."""
        return await cls.over(socket.socket(fileno=sys.stdin.fileno()))

    def send(self, *message: Any) -> None:
        """Send the arguments as one tuple, at the end of this turn of the event loop."""
        if not self._outbox:
            asyncio.get_running_loop().call_soon(self._flush)
        self._outbox.append(message)

    async def messages(self) -> AsyncIterator[Any]:
        """Yield each message as it arrives, until the other side closes the channel or dies."""
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                header = await self._reader.readexactly(LENGTH_BYTES)
                length = int.from_bytes(header, "big")
                messages = deque(pickle.loads(await self._reader.readexactly(length)))
                while messages:
                    yield messages.popleft()  # so that a large one is not kept while the channel is silent
        self.close()

    def close(self) -> None:
        self._writer.close()

    def _flush(self) -> None:
        messages = self._outbox
        self._outbox = []
        if not self._writer.is_closing():
            data = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
            header = len(data).to_bytes(LENGTH_BYTES, "big")
            self._writer.writelines((header, data))
