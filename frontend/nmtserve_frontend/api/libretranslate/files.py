"""LibreTranslate's file routes. An upload is answered once it is translated, with a link that needs no key."""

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
from nmtserve_frontend.api.context import database
from nmtserve_frontend.api.documents import JobKey, find_job, submit, wait_for_job
from nmtserve_frontend.api.download import send_result
from nmtserve_frontend.api.libretranslate.texts import ERRORS
from nmtserve_frontend.api.replies import reply
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.upload import FileField, receiving_file
from nmtserve_frontend.store import jobs

ANYONE = "link"  # the holder of a job that anyone with its link may download
DOWNLOAD_PATH = "/download_file/"


class FileRequest(Struct):
    file: FileField
    source: Name
    target: Name
    glossary_id: str | None = None
    api_key: str | None = None


class FileReply(Struct, rename="camel"):
    translated_file_url: str


async def translate_file(request: Request) -> HTTPResponse:
    """Translate a file."""
    async with receiving_file(request, "api_key") as (fields, file):
        parsed = validate(fields, FileRequest, "The request")
        glossary_ids = [parsed.glossary_id] if parsed.glossary_id else []
        job_key = await submit(
            request, file, source=parsed.source, target=parsed.target, glossary_ids=glossary_ids, holder=ANYONE
        )

    try:
        job = await wait_for_job(request, job_key, ANYONE, until=lambda job: job.age > limits.TIMEOUT_SECONDS)
        if job.state != "done":
            raise InvalidInput(job.error) if job.error else TimedOut(tensors.TIMED_OUT)
    except (InvalidInput, TimedOut, asyncio.CancelledError):  # nobody could ask for it any more
        with suppress(Unavailable):
            await database(request).write(jobs.delete, job_key.id)
        raise

    name = f"{job_key.id}.{job_key.key}{PurePath(job.name).suffix}"
    return reply(FileReply(f"{public_url(request)}{DOWNLOAD_PATH}{name}"))


async def download_file(request: Request, name: str) -> None:
    """Download a translated file, which deletes it."""
    require_own_origin(request)
    job_id, _, key_and_suffix = name.partition(".")
    key, _, _ = key_and_suffix.partition(".")
    job = await find_job(request, JobKey(job_id, key), ANYONE)
    await send_result(request, job)


def public_url(request: Request) -> str:
    """Return this server's URL as the client knows it. Only that client sees it, so no proxy's header is checked."""

    def forwarded(name: str) -> str:
        first_value, _, _ = request.headers.get(f"x-forwarded-{name}", "").partition(",")
        return first_value.strip()

    scheme = forwarded("proto") or "http"
    host = forwarded("host") or request.headers.get("host", "")
    prefix = forwarded("prefix").rstrip("/")
    return f"{scheme}://{host}{prefix}"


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
        "GET",
        f"{DOWNLOAD_PATH}<name>",
        download_file,
        ERRORS,
        replies=("application/octet-stream",),
        statuses=(403, 404, 503),
    ),
]
