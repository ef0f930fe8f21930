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
from nmtserve_frontend.api.context import database
from nmtserve_frontend.store import jobs
from nmtserve_frontend.store.jobs import DocumentJob

SHORTEST_PAUSE = 0.002
LONGEST_PAUSE = 0.5
PAUSE_GROWTH = 1.2
# Whatever the file is, a browser only saves it.
HEADERS = {"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "no-store"}


async def send_result(request: Request, job: DocumentJob) -> None:
    """Send a job's result, and delete the job.

    The last byte follows the deletion, so a download that breaks off can be repeated, and a whole one cannot.
    """
    if job.state != "done":
        raise InvalidInput(job.error) if job.error else Unavailable("The document is not translated yet.")
    transport: Any = request.transport
    headers = HEADERS | {"Content-Disposition": content_disposition(job.name), "Content-Length": str(job.size)}

    part = await database(request).read(jobs.part, job.id, "result", 0)
    response = await request.respond(headers=headers, content_type="application/octet-stream")
    for number in range(1, math.ceil(job.size / jobs.PART_BYTES)):
        await response.send(part)
        try:
            part = await database(request).read(jobs.part, job.id, "result", number)
        except Unavailable:
            part = b""
        if not part:  # the reply has begun, and can only be broken off
            transport.abort()
            return

    if len(part) > 1:
        await response.send(part[:-1])
    await wait_until_acknowledged(transport)
    if transport.is_closing():
        return
    with suppress(Unavailable):  # it expires anyway
        await database(request).write(jobs.delete, job.id)
    await response.send(part[-1:], end_stream=True)


async def wait_until_acknowledged(transport: asyncio.WriteTransport) -> None:
    """Wait until the client has all that was sent, or has left."""
    pause = SHORTEST_PAUSE
    while not transport.is_closing() and unacknowledged_bytes(transport):
        pause = min(PAUSE_GROWTH * pause, LONGEST_PAUSE)
        await asyncio.sleep(pause)


def unacknowledged_bytes(transport: asyncio.WriteTransport) -> int:
    """Count the bytes that have not reached the client. The kernel accepts megabytes even for one that has left."""
    in_kernel = array.array("i", [0])
    fcntl.ioctl(transport.get_extra_info("socket").fileno(), termios.TIOCOUTQ, in_kernel)
    return in_kernel[0] + transport.get_write_buffer_size()


def content_disposition(name: str) -> str:
    """Return the header that names a download, in plain ASCII for old clients and in full for the others."""
    ascii_name = re.sub(r"[^\w .()-]", "_", name, flags=re.ASCII)
    return f"attachment; filename=\"{ascii_name}\"; filename*=UTF-8''{quote(name, safe='')}"
