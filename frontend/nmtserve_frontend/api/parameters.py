"""Reads a request's parameters from its query string and from a JSON or form body."""

import asyncio
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct
from sanic import Request

from nmtserve.contract.json_input import read_object
from nmtserve_frontend.access import require_user
from nmtserve_frontend.api.forms import Field, multipart_fields, urlencoded_fields

INLINE_BYTES = 1 << 16
PARSING_THREAD = ThreadPoolExecutor(1)  # more would only take more of the interpreter from the event loop
LONGEST_KEY = 4096
BYTES_BEFORE_JSON = BOM_UTF8 + b" \t\r\n"


class PeekedFields(Struct):
    """The JSON fields that say who is asking, and in which format. All others are skipped, which takes no memory."""

    api_key: Raw = Raw()
    auth_key: Raw = Raw()
    src: Raw = Raw()
    q: Raw = Raw()


class Peek(NamedTuple):
    """What is read of a request before its key has been checked."""

    field_names: set[str]
    key: str


async def authorized_parameters(request: Request, key_field: str, list_fields: Collection[str] = ()) -> dict[str, Any]:
    """Check the request's key, which may be the parameter `key_field`, and only then read all parameters."""
    if request.app.ctx.options.api_keys:
        peeked = await peek(request, key_field)
        require_user(request, peeked.key)
    return await read_parameters(request, list_fields)


async def read_parameters(request: Request, list_fields: Collection[str] = ()) -> dict[str, Any]:
    """Return the parameters of the query string and the body. The body's win."""

    def parse() -> dict[str, Any]:
        parameters = decode_forms(forms_of(request), list_fields)
        if has_json(request):
            parameters |= read_object(request.body, "The request body")
        return parameters

    return await run_parser(request, parse)


async def json_body(request: Request) -> dict[str, Any]:
    """Return the body as a JSON object, whatever its content type."""
    return await run_parser(request, lambda: read_object(request.body, "The request body"))


async def peek(request: Request, key_field: str) -> Peek:
    """Return the names of a request's fields and its key. That takes little work, as its sender may have no key."""

    def parse() -> Peek:
        decoders: dict[str, Callable[[], str]] = {}
        for form in forms_of(request):
            decoders.update(form)
        names = set(decoders)
        key = decoders[key_field]() if key_field in decoders else ""

        if has_json(request):
            with suppress(ValueError, RecursionError, msgspec.MsgspecError):  # it gets its error once it has a key
                fields = msgspec.json.decode(request.body.removeprefix(BOM_UTF8), type=PeekedFields)
                names |= {name for name in PeekedFields.__struct_fields__ if getattr(fields, name)}
                key_json = bytes(getattr(fields, key_field))[:LONGEST_KEY]
                key = str(msgspec.json.decode(key_json) or "")
        return Peek(names, key)

    return await run_parser(request, parse)


async def run_parser[T](request: Request, parse: Callable[[], T]) -> T:
    """Call `parse`, beside the event loop if the request's body is large."""
    if len(request.body) < INLINE_BYTES:
        return parse()
    return await asyncio.wrap_future(PARSING_THREAD.submit(parse))


def has_json(request: Request) -> bool:
    """Return whether the body is labelled as JSON or starts like it, as `curl -d` labels JSON as a form."""
    if request.body and "json" in request.content_type:
        return True
    return request.body.lstrip(BYTES_BEFORE_JSON).startswith((b"{", b"["))


def forms_of(request: Request) -> list[list[Field]]:
    """Return the fields of the query string, and then those of a body that is not JSON."""
    forms = []
    if request.query_string:
        query = request.query_string.encode(errors="surrogateescape")
        forms.append(list(urlencoded_fields(query)))
    if request.body and not has_json(request):
        if request.content_type.startswith("multipart/"):
            forms.append(multipart_fields(request.body, request.content_type))
        else:
            forms.append(list(urlencoded_fields(request.body)))
    return forms


def decode_forms(forms: list[list[Field]], list_fields: Collection[str]) -> dict[str, Any]:
    """Return the forms' values by name; the later form wins. A field that repeats or is in `list_fields` is a list."""
    parameters: dict[str, Any] = {}
    for form in forms:
        values_by_name = defaultdict(list)
        for name, decode in form:
            values_by_name[name].append(decode())
        for name, values in values_by_name.items():
            is_list = name in list_fields or len(values) > 1
            parameters[name] = values if is_list else values[0]
    return parameters
