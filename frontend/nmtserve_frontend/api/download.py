"""Sends a translated file, and deletes it once the client has it."""

import array
import asyncio
import fcntl
import math
import re
import termios
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from sanic import Request

from nmtserve.contract.errors import InvalidInput, Unavailable
from nmtserve_frontend.api.wire import database
from nmtserve_frontend.store import jobs
from nmtserve_frontend.store.jobs import DocumentJob

SHORTEST_PAUSE, LONGEST_PAUSE = 0.002, 0.5
# Whatever the file is, a browser only saves it.
HEADERS = {"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "no-store"}


async def send_result(request: Request, job: DocumentJob) -> None:
    """The last byte follows the deletion, so a download that breaks off can be repeated, and a whole one cannot."""
    if job.state != "done":
        raise InvalidInput(job.error) if job.error else Unavailable("The document is not translated yet.")
    transport: Any = request.transport
    headers = HEADERS | {"Content-Disposition": disposition(job.name), "Content-Length": str(job.size)}
    part = await database(request).read(jobs.part, job.id, "result", 0)
    response = await request.respond(headers=headers, content_type="application/octet-stream")
    for number in range(1, math.ceil(job.size / jobs.PART_BYTES)):
        await response.send(part)
        part = b""
        with suppress(Unavailable):
            part = await database(request).read(jobs.part, job.id, "result", number)
        if not part:  # the reply has begun, and can only be broken off
            transport.abort()
            return
    if part[:-1]:
        await response.send(part[:-1])
    pause = SHORTEST_PAUSE
    while not transport.is_closing() and unacknowledged(transport):
        await asyncio.sleep(pause := min(1.2 * pause, LONGEST_PAUSE))
    if transport.is_closing():
        return
    with suppress(Unavailable):  # it expires anyway
        await database(request).write(jobs.delete, job.id)
    await response.send(part[-1:], end_stream=True)


def unacknowledged(transport: asyncio.WriteTransport) -> int:
    """The bytes that have not reached the client. The kernel takes megabytes for one that has left."""
    fcntl.ioctl(transport.get_extra_info("socket").fileno(), termios.TIOCOUTQ, queued := array.array("i", [0]))
    return queued[0] + transport.get_write_buffer_size()


def disposition(name: str) -> str:
    plain = re.sub(r"[^\w .()-]", "_", name, flags=re.ASCII)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
