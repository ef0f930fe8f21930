"""Receives a form with a file, which may be far larger than any other body."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Annotated, Any, NamedTuple

from msgspec import Meta
from sanic import Request

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge, TooMany
from nmtserve_frontend.access import header_key, require_user
from nmtserve_frontend.api.forms import Multipart
from nmtserve_frontend.api.wire import PARSER, forms, values_of
from nmtserve_frontend.store.jobs import PART_BYTES

FORM_BYTES = 1 << 16  # beside the file
UPLOADING_BYTES = 4 * (limits.UPLOAD_BYTES + FORM_BYTES)  # in memory at once: for each key, and for all without one
LONGEST_NAME = 200
UNFIT_FOR_NAMES = re.compile(r".*[/\\]|[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]", re.S)

File = Annotated[str, Meta(extra_json_schema={"format": "binary"})]  # in a request's type


class Received(NamedTuple):
    name: str
    parts: list[bytes]


@asynccontextmanager
async def receiving_file(
    request: Request, key_field: str, lists: Collection[str] = ()
) -> AsyncIterator[tuple[dict[str, Any], Received]]:
    """Gives the fields and the file. A wrong key is refused as soon as it is seen."""
    if header_key(request):
        require_user(request)
    if not request.content_type.lower().startswith("multipart/") or "content-encoding" in request.headers:
        raise InvalidInput("The request must be multipart/form-data, with no Content-Encoding.")
    check_size(int(request.headers.get("content-length", 0)) - FORM_BYTES)
    uploading: Counter[str] = request.app.ctx.uploading
    form, request.ctx.uploaded = Multipart(request.content_type, PART_BYTES), 0
    sender = getattr(request.ctx, "owner", "")
    try:
        async for data in request.stream:  # type: ignore[union-attr]
            uploading[sender] += len(data)
            request.ctx.uploaded += len(data)
            check_size(request.ctx.uploaded - FORM_BYTES)
            if uploading[sender] > UPLOADING_BYTES:
                raise TooMany("Too many files are being uploaded at once. Try again shortly.")
            seen = len(form.parts)
            await asyncio.wrap_future(PARSER.submit(form.write, data))
            for key in (part.text() for part in form.parts[seen:] if part.name == key_field):
                require_user(request, key)
        fields, file = fields_and_file(request, form, key_field, lists)
        yield fields, file
    finally:
        uploading[sender] -= request.ctx.uploaded
        for part in form.parts:
            part.pieces.clear()


def fields_and_file(
    request: Request, form: Multipart, key_field: str, lists: Collection[str]
) -> tuple[dict[str, Any], Received]:
    files, others = ([part for part in form.parts if (part.name == "file") is wanted] for wanted in (True, False))
    if sum(len(piece) for part in others for piece in part.pieces) > FORM_BYTES:
        raise TooLarge(f"The fields beside the file are larger than the limit of {FORM_BYTES:,} bytes.")
    fields = values_of([*forms(request), [(part.name, part.text) for part in others]], lists)
    require_user(request, str(fields.get(key_field, "")))
    if len(files) != 1:
        raise InvalidInput("The form must have one field `file`.")
    check_size(sum(map(len, files[0].pieces)))
    name = UNFIT_FOR_NAMES.sub("", str(fields.get("filename") or files[0].file_name or "")[-LONGEST_NAME:]).strip()
    return fields | {"file": name}, Received(name, files[0].pieces)


def check_size(size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise TooLarge(f"The file is larger than the limit of {limits.UPLOAD_BYTES:,} bytes.")
