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
    """Pickles, both ways. What is sent in one turn of the event loop travels as one."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._outbox: list[tuple[Any, ...]] = []

    @classmethod
    async def over(cls, connection: socket.socket) -> "Channel":
        return cls(*await asyncio.open_unix_connection(sock=connection, limit=BUFFER_BYTES))

    @classmethod
    async def to_new_process(cls, code: str, *descriptors: int) -> tuple[asyncio.subprocess.Process, "Channel"]:
        ours, theirs = socket.socketpair()
        with theirs:
            process = await asyncio.create_subprocess_exec(
                sys.executable, "-c", code, stdin=theirs.fileno(), pass_fds=descriptors, cwd="/", start_new_session=True
            )
        return process, await cls.over(ours)

    @classmethod
    async def to_parent(cls) -> "Channel":
        return await cls.over(socket.socket(fileno=sys.stdin.fileno()))

    def send(self, *message: Any) -> None:
        if not self._outbox:
            asyncio.get_running_loop().call_soon(self._flush)
        self._outbox.append(message)

    async def messages(self) -> AsyncIterator[Any]:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                length = int.from_bytes(await self._reader.readexactly(LENGTH_BYTES), "big")
                messages = deque(pickle.loads(await self._reader.readexactly(length)))
                while messages:
                    yield messages.popleft()  # so that a large one is not kept while the channel is silent
        self.close()

    def close(self) -> None:
        self._writer.close()

    def _flush(self) -> None:
        messages, self._outbox = self._outbox, []
        if not self._writer.is_closing():
            data = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
            self._writer.writelines((len(data).to_bytes(LENGTH_BYTES, "big"), data))
