"""What the wire formats share: reading parameters, and writing replies and errors."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw, Struct
from sanic import HTTPResponse, Request, raw

from nmtserve.contract.json_input import read_object
from nmtserve_frontend.access import require_user
from nmtserve_frontend.api.forms import Field, multipart_fields, urlencoded_fields
from nmtserve_frontend.core.service import Service
from nmtserve_frontend.store.database import Database

INLINE_BYTES = 1 << 16
PARSER = ThreadPoolExecutor(1)  # more would only take more of the interpreter from the event loop
LONGEST_KEY = 4096


class Glance(Struct):
    """The fields that say who is asking, and in which format. All others are skipped, which takes no memory."""

    api_key: Raw = Raw()
    auth_key: Raw = Raw()
    src: Raw = Raw()
    q: Raw = Raw()


def service(request: Request) -> Service:
    found: Service = request.app.ctx.service
    return found


def database(request: Request) -> Database:
    found: Database = request.app.ctx.database
    return found


def reply(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> HTTPResponse:
    return raw(msgspec.json.encode(body), status, headers, "application/json")


def has_json(request: Request) -> bool:
    # curl -d labels JSON as a form.
    is_labelled = bool(request.body) and "json" in request.content_type
    return is_labelled or request.body.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"[")


async def parsed[T](request: Request, parse: Callable[[], T]) -> T:
    """A large body is parsed beside the event loop."""
    return parse() if len(request.body) < INLINE_BYTES else await asyncio.wrap_future(PARSER.submit(parse))


async def json_body(request: Request) -> dict[str, Any]:
    return await parsed(request, lambda: read_object(request.body, "The request body"))


async def parameters(request: Request, lists: Collection[str] = ()) -> dict[str, Any]:
    """From the query string and a JSON or form body. A key in `lists` may repeat in a form."""

    def parse() -> dict[str, Any]:
        result = values_of(forms(request), lists)
        return result | read_object(request.body, "The request body") if has_json(request) else result

    return await parsed(request, parse)


def values_of(forms: list[list[Field]], lists: Collection[str]) -> dict[str, Any]:
    """The later form wins."""
    result: dict[str, Any] = {}
    for fields in forms:
        values = defaultdict(list)
        for name, decode in fields:
            values[name].append(decode())
        result |= {name: own if name in lists or len(own) > 1 else own[0] for name, own in values.items()}
    return result


async def glance(request: Request, key_field: str) -> tuple[set[str], str]:
    """The names of a request's fields and its key, for little work: its sender may have no key."""

    def parse() -> tuple[set[str], str]:
        fields = {name: decode for each in forms(request) for name, decode in each}
        names, key = {*fields}, fields[key_field]() if key_field in fields else ""
        if has_json(request):
            with suppress(ValueError, RecursionError, msgspec.MsgspecError):  # it gets its error once it has a key
                found = msgspec.json.decode(request.body.removeprefix(b"\xef\xbb\xbf"), type=Glance)
                names |= {name for name in Glance.__struct_fields__ if getattr(found, name)}
                key = str(msgspec.json.decode(bytes(getattr(found, key_field))[:LONGEST_KEY]) or "")
        return names, key

    return await parsed(request, parse)


async def authorized_parameters(request: Request, key_field: str, lists: Collection[str] = ()) -> dict[str, Any]:
    if request.app.ctx.options.api_keys:
        require_user(request, (await glance(request, key_field))[1])
    return await parameters(request, lists)


def forms(request: Request) -> list[list[Field]]:
    """The query string's fields, and then those of a body that is no JSON."""
    query = (
        [list(urlencoded_fields(request.query_string.encode(errors="surrogateescape")))] if request.query_string else []
    )
    if has_json(request) or not request.body:
        return query
    if request.content_type.startswith("multipart/"):
        return [*query, multipart_fields(request.body, request.content_type)]
    return [*query, list(urlencoded_fields(request.body))]
