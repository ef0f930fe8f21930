"""A file is answered once it is translated, with a link that needs no key."""

import asyncio
from contextlib import suppress
from pathlib import PurePath

from msgspec import Struct
from sanic import HTTPResponse, Request

from nmtserve.contract import limits, tensors
from nmtserve.contract.errors import InvalidInput, TimedOut, Unavailable
from nmtserve.contract.json_input import validate
from nmtserve.contract.settings import Name
from nmtserve_frontend.access import require_own_origin
from nmtserve_frontend.api.documents import JobKey, find_job, submit, wait_for_job
from nmtserve_frontend.api.download import send_result
from nmtserve_frontend.api.libretranslate.texts import ERRORS
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.upload import File, receiving_file
from nmtserve_frontend.api.wire import database, reply
from nmtserve_frontend.store import jobs

ANYONE = "link"  # in place of an owner
LINK = "/download_file/"


class FileRequest(Struct):
    file: File
    source: Name
    target: Name
    glossary_id: str | None = None
    api_key: str | None = None


class FileReply(Struct, rename="camel"):
    translated_file_url: str


async def translate_file(request: Request) -> HTTPResponse:
    """Translate a file."""
    async with receiving_file(request, "api_key") as (fields, file):
        asked = validate(fields, FileRequest, "The request")
        glossaries = [asked.glossary_id] if asked.glossary_id else []
        ticket = await submit(request, file, asked.source, asked.target, glossaries, ANYONE)
    try:
        job = await wait_for_job(request, ticket, ANYONE, lambda job: job.age > limits.TIMEOUT_SECONDS)
        if job.state != "done":
            raise InvalidInput(job.error) if job.error else TimedOut(tensors.TIMED_OUT)
    except (InvalidInput, TimedOut, asyncio.CancelledError):  # nobody could ask for it any more
        with suppress(Unavailable):
            await database(request).write(jobs.delete, ticket.id)
        raise
    return reply(FileReply(f"{own_url(request)}{LINK}{ticket.id}.{ticket.key}{PurePath(job.name).suffix}"))


async def download_file(request: Request, name: str) -> None:
    """Download a translated file, which deletes it."""
    require_own_origin(request)
    job, key, *_ = *name.split("."), ""
    await send_result(request, await find_job(request, JobKey(job, key), ANYONE))


def own_url(request: Request) -> str:
    """As the client knows it. Only that client sees the result, so a proxy's headers need no checking."""
    scheme, host, prefix = (
        request.headers.get(f"x-forwarded-{name}", "").partition(",")[0].strip() for name in ("proto", "host", "prefix")
    )
    return f"{scheme or 'http'}://{host or request.headers.get('host', '')}{prefix.rstrip('/')}"


ROUTES = [
    Route(
        "POST",
        "/translate_file",
        translate_file,
        ERRORS,
        cors=True,
        uploads=True,
        requests=(FileRequest,),
        example={"source": "auto", "target": "de"},
        replies=(FileReply,),
        statuses=(400, 403, 404, 429, 503, 504),
    ),
    Route(
        "GET", LINK + "<name>", download_file, ERRORS, replies=("application/octet-stream",), statuses=(403, 404, 503)
    ),
]
