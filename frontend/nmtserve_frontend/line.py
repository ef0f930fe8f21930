"""How the frontend's processes talk to each other."""

import asyncio
import pickle
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

LENGTH_BYTES = 4


class Line:
    """Pickles, both ways."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def to_new_process(cls, code: str, *descriptors: int) -> tuple[asyncio.subprocess.Process, "Line"]:
        ours, theirs = socket.socketpair()
        with theirs:
            process = await asyncio.create_subprocess_exec(
                sys.executable, "-c", code, stdin=theirs.fileno(), pass_fds=descriptors, cwd="/", start_new_session=True
            )
        return process, cls(*await asyncio.open_unix_connection(sock=ours))

    @classmethod
    async def to_parent(cls) -> "Line":
        return cls(*await asyncio.open_unix_connection(sock=socket.socket(fileno=sys.stdin.fileno())))

    def send(self, *message: Any) -> None:
        if not self._writer.is_closing():
            data = pickle.dumps(message)
            self._writer.write(len(data).to_bytes(LENGTH_BYTES, "big") + data)

    async def messages(self) -> AsyncIterator[Any]:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                length = int.from_bytes(await self._reader.readexactly(LENGTH_BYTES), "big")
                yield pickle.loads(await self._reader.readexactly(length))
        self.close()

    def close(self) -> None:
        self._writer.close()
