"""DeepL's document routes: upload a file, ask for its status, and download the result."""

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
from nmtserve_frontend.api.deepl.fields import ERRORS, KEY_FIELD, DeepLOptions, authorized_fields, read_options
from nmtserve_frontend.api.documents import JobKey, find_job, submit, wait_for_job
from nmtserve_frontend.api.download import send_result
from nmtserve_frontend.api.replies import reply
from nmtserve_frontend.api.route import Route
from nmtserve_frontend.api.upload import FileField, receiving_file
from nmtserve_frontend.store.jobs import DocumentJob

# DeepL's clients ask at once, and then sleep for five seconds. A short document is done before that first answer.
HELD_SECONDS = 1.5


class DocumentRequest(DeepLOptions, kw_only=True):
    file: FileField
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
        parsed = read_options(fields, DocumentRequest)
        check_output_format(file.name, parsed.output_format)
        job_key = await submit(
            request,
            file,
            source=parsed.source_lang or AUTO,
            target=parsed.target_lang,
            glossary_ids=parsed.all_glossary_ids,
            holder=await store_owner(request),
        )
    return reply(DocumentHandle(document_key=job_key.key, document_id=job_key.id))


async def status(request: Request, document_id: str) -> HTTPResponse:
    """How far a document is."""
    job_key = await read_job_key(request, document_id)
    holder = await store_owner(request)
    job = await wait_for_job(request, job_key, holder, until=lambda job: job.age > HELD_SECONDS or job.due is not None)
    return reply(status_of(job))


async def result(request: Request, document_id: str) -> None:
    """Download a translated document, which deletes it."""
    job_key = await read_job_key(request, document_id)
    job = await find_job(request, job_key, holder=await store_owner(request))
    await send_result(request, job)


async def read_job_key(request: Request, document_id: str) -> JobKey:
    """Check the request's origin and API key, and return the document's id with the key that was sent for it."""
    require_own_origin(request)
    parsed = validate(await authorized_fields(request), DocumentKey, "The request")
    return JobKey(document_id, parsed.document_key)


def status_of(job: DocumentJob) -> DocumentStatus:
    if job.state == "done":
        return DocumentStatus(job.id, "done", billed_characters=job.characters, warnings=job.warnings or None)
    if job.state == "failed":
        return DocumentStatus(job.id, "error", error_message=job.error)
    if not job.is_in_work:
        return DocumentStatus(job.id, "queued")
    seconds_remaining = max(math.ceil(job.due - time.time()), 1) if job.due else None
    return DocumentStatus(job.id, "translating", seconds_remaining=seconds_remaining)


def check_output_format(name: str, output_format: str | None) -> None:
    """Refuse an `output_format` that would need a conversion. Another suffix for the same plain format needs none."""
    file_format = format_of(name)
    if not output_format or not file_format:
        return
    wanted_name = f"file.{output_format.removeprefix('.').lower()}"
    has_same_suffix = PurePath(wanted_name).suffix == PurePath(name).suffix.lower()
    is_same_plain_format = format_of(wanted_name) == file_format and file_format not in PACKAGE_READERS
    if not has_same_suffix and not is_same_plain_format:
        raise InvalidInput("This server converts no files: `output_format` must be that of the document.")


STATUSES = (400, 403, 404, 503)
DOCUMENT_PATH = "/v2/document/<document_id>"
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
    Route("POST", DOCUMENT_PATH, status, ERRORS, requests=(DocumentKey,), replies=(DocumentStatus,), statuses=STATUSES),
    Route(
        "POST",
        f"{DOCUMENT_PATH}/result",
        result,
        ERRORS,
        requests=(DocumentKey,),
        replies=("application/octet-stream",),
        statuses=STATUSES,
    ),
]
