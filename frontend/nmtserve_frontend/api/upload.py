"""Receives a form with a file, which may be far larger than any other body."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, NamedTuple

from msgspec import Meta
from sanic import Request

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge, TooMany
from nmtserve_frontend.access import header_key, require_user
from nmtserve_frontend.api.forms import MultipartForm
from nmtserve_frontend.api.parameters import PARSING_THREAD, decode_forms, forms_of
from nmtserve_frontend.store.jobs import PART_BYTES

FORM_BYTES = 1 << 16  # beside the file
UPLOADING_BYTES = 4 * (limits.UPLOAD_BYTES + FORM_BYTES)  # in memory at once: for each key, and for all without one
LONGEST_NAME = 200
UNFIT_FOR_NAMES = re.compile(
    r"""
    .*[/\\]                            # folders: ../ in ../notes.txt
    | [\0-\x1f\x7f-\x9f]               # control characters, such as a line feed
    | [\u2028-\u202e\u2066-\u2069]     # line separators, and marks that turn the direction of text
    """,
    re.DOTALL | re.VERBOSE,
)

FileField = Annotated[str, Meta(extra_json_schema={"format": "binary"})]  # stands for the file in a request's type


class UploadedFile(NamedTuple):
    name: str
    parts: list[bytes]


@asynccontextmanager
async def receiving_file(request: Request, key_field: str) -> AsyncIterator[tuple[dict[str, Any], UploadedFile]]:
    """Receive a form, and give its fields and its file. A wrong key is refused as soon as it is seen.

    The file counts against its sender's share of the memory until the block ends, and is then freed.
    """
    if header_key(request):
        require_user(request)
    if not request.content_type.lower().startswith("multipart/") or "content-encoding" in request.headers:
        raise InvalidInput("The request must be multipart/form-data, with no Content-Encoding.")
    check_file_size(int(request.headers.get("content-length", 0)) - FORM_BYTES)

    form = MultipartForm(request.content_type, chunk_bytes=PART_BYTES)
    uploading: Counter[str] = request.app.ctx.uploading
    sender = getattr(request.ctx, "owner", "")
    request.ctx.uploaded = 0
    try:
        async for data in request.stream:  # type: ignore[union-attr]
            uploading[sender] += len(data)
            request.ctx.uploaded += len(data)
            check_file_size(request.ctx.uploaded - FORM_BYTES)
            if uploading[sender] > UPLOADING_BYTES:
                raise TooMany("Too many files are being uploaded at once. Try again shortly.")

            fields_seen = len(form.fields)
            await asyncio.wrap_future(PARSING_THREAD.submit(form.write, data))
            for field in form.fields[fields_seen:]:
                if field.name == key_field:
                    require_user(request, field.text())
        yield fields_and_file(request, form, key_field)
    finally:
        uploading[sender] -= request.ctx.uploaded
        for field in form.fields:
            field.chunks.clear()


def fields_and_file(request: Request, form: MultipartForm, key_field: str) -> tuple[dict[str, Any], UploadedFile]:
    """Check a form that has arrived whole, and return its fields and its file."""
    files = [field for field in form.fields if field.name == "file"]
    others = [field for field in form.fields if field.name != "file"]
    if sum(field.size for field in others) > FORM_BYTES:
        raise TooLarge(f"The fields beside the file are larger than the limit of {FORM_BYTES:,} bytes.")

    body_fields = [(field.name, field.text) for field in others]
    fields = decode_forms([*forms_of(request), body_fields], list_fields=())
    require_user(request, str(fields.get(key_field, "")))

    if len(files) != 1:
        raise InvalidInput("The form must have one field `file`.")
    [file] = files
    check_file_size(file.size)
    given_name = str(fields.get("filename") or file.file_name or "")
    name = UNFIT_FOR_NAMES.sub("", given_name[-LONGEST_NAME:]).strip()
    return fields | {"file": name}, UploadedFile(name, file.chunks)


def check_file_size(size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise TooLarge(f"The file is larger than the limit of {limits.UPLOAD_BYTES:,} bytes.")
