"""What the wire formats share: reading parameters, and writing replies and errors."""

from typing import Any
from urllib.parse import parse_qs

import msgspec
from sanic import HTTPResponse, Request, raw

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.json_input import read_object
from nmtserve_frontend.core.service import Service


def service(request: Request) -> Service:
    found: Service = request.app.ctx.service
    return found


def reply(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> HTTPResponse:
    return raw(msgspec.json.encode(body), status, headers, "application/json")


def looks_like_json(request: Request) -> bool:
    # curl -d labels JSON as a form.
    return "json" in request.content_type or request.body.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"[")


def parameters(request: Request, lists: tuple[str, ...] = ()) -> dict[str, Any]:
    """From the query string and a JSON or form body. A key in `lists` may repeat in a form."""
    fields = read_form(request.query_string.encode(), "The query string")
    body: dict[str, Any] = {}
    if request.content_type.startswith("multipart/") and not looks_like_json(request):
        fields |= request.get_form(keep_blank_values=True) or {}
    elif request.body and looks_like_json(request):
        body = read_object(request.body, "The request body")
    else:
        fields |= read_form(request.body, "The form")
    return {key: values if key in lists or len(values) > 1 else values[0] for key, values in fields.items()} | body


def read_form(data: bytes, what: str) -> dict[str, list[str]]:
    try:
        return parse_qs(data.decode(), keep_blank_values=True, errors="strict", max_num_fields=limits.TEXTS + 100)
    except ValueError as error:
        reason = "it is not UTF-8" if isinstance(error, UnicodeError) else f"it has over {limits.TEXTS:,} fields"
        raise InvalidInput(f"{what} cannot be read: {reason}.") from None
