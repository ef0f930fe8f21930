"""A document is uploaded, asked after, and downloaded."""

import math
import time
from pathlib import PurePath
from typing import Literal

from msgspec import Struct
from sanic import HTTPResponse, Request

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.json_input import validate
from nmtserve.contract.languages import AUTO
from nmtserve.documents.formats import PACKAGE_READERS, format_of
from nmtserve_frontend.access import require_own_origin, store_owner
from nmtserve_frontend.api.deepl.fields import ERRORS, KEY_FIELD, Options, fields_of, read_options
from nmtserve_frontend.api.documents import JobKey, find_job, submit, wait_for_job
from nmtserve_frontend.api.download import send_result
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.upload import File, receiving_file
from nmtserve_frontend.api.wire import reply
from nmtserve_frontend.store.jobs import DocumentJob

# DeepL's clients ask at once, and then sleep for five seconds. A short document is done before that first answer.
HELD_SECONDS = 1.5


class DocumentRequest(Options, kw_only=True):
    file: File
    filename: str | None = None
    output_format: str | None = None


class DocumentKey(Struct):
    document_key: str


class DocumentHandle(DocumentKey):
    document_id: str


class DocumentStatus(Struct, omit_defaults=True):
    document_id: str
    status: Literal["queued", "translating", "done", "error"]
    seconds_remaining: int | None = None
    billed_characters: int | None = None
    warnings: int | None = None  # how many sentences still have a fault
    error_message: str | None = None


async def upload(request: Request) -> HTTPResponse:
    """Upload a document to be translated."""
    require_own_origin(request)
    async with receiving_file(request, KEY_FIELD) as (fields, file):
        asked = read_options(fields, DocumentRequest)
        check_output_format(file.name, asked.output_format)
        source, holder = asked.source_lang or AUTO, await store_owner(request)
        ticket = await submit(request, file, source, asked.target_lang, asked.glossaries, holder)
    return reply(DocumentHandle(ticket.key, ticket.id))


async def status(request: Request, document_id: str) -> HTTPResponse:
    """How far a document is."""
    job = await wait_for_job(
        request, *await ticket_of(request, document_id), lambda job: job.age > HELD_SECONDS or job.due is not None
    )
    return reply(status_of(job))


async def result(request: Request, document_id: str) -> None:
    """Download a translated document, which deletes it."""
    await send_result(request, await find_job(request, *await ticket_of(request, document_id)))


async def ticket_of(request: Request, document_id: str) -> tuple[JobKey, str]:
    """And its holder."""
    require_own_origin(request)
    asked = validate(await fields_of(request), DocumentKey, "The request")
    return JobKey(document_id, asked.document_key), await store_owner(request)


def status_of(job: DocumentJob) -> DocumentStatus:
    if job.state == "done":
        return DocumentStatus(job.id, "done", billed_characters=job.characters, warnings=job.warnings or None)
    if job.state == "failed":
        return DocumentStatus(job.id, "error", error_message=job.error)
    if not job.is_in_work:
        return DocumentStatus(job.id, "queued")
    return DocumentStatus(job.id, "translating", max(math.ceil(job.due - time.time()), 1) if job.due else None)


def check_output_format(name: str, wanted: str | None) -> None:
    own, other = format_of(name), f"file.{(wanted or '').removeprefix('.').lower()}"
    is_same = PurePath(other).suffix == PurePath(name).suffix.lower() or (
        format_of(other) == own and own not in PACKAGE_READERS
    )
    if wanted and own and not is_same:
        raise InvalidInput("This server converts no files: `output_format` must be that of the document.")


STATUSES, ONE = (400, 403, 404, 503), "/v2/document/<document_id>"
ROUTES = [
    Route(
        "POST",
        "/v2/document",
        upload,
        ERRORS,
        uploads=True,
        requests=(DocumentRequest,),
        example={"target_lang": "DE", "formality": "default"},
        replies=(DocumentHandle,),
        statuses=(*STATUSES, 413, 429, 456),
    ),
    Route("POST", ONE, status, ERRORS, requests=(DocumentKey,), replies=(DocumentStatus,), statuses=STATUSES),
    Route(
        "POST",
        f"{ONE}/result",
        result,
        ERRORS,
        requests=(DocumentKey,),
        replies=("application/octet-stream",),
        statuses=STATUSES,
    ),
]
