"""How a wire format declares its routes. The app and the OpenAPI document are both made from these."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple

from msgspec import Struct
from sanic import HTTPResponse

from nmtserve.contract.errors import NmtserveError


class Message(Struct):
    message: str


class Error(Struct):
    error: str


class ErrorShape(NamedTuple):
    body: type[Message | Error] = Message
    statuses: Mapping[type[NmtserveError], int] = {}  # where the format's clients expect another status than ours


class Route(NamedTuple):
    methods: str  # separated by spaces
    path: str
    handler: Callable[..., Coroutine[Any, Any, HTTPResponse | None]]  # its docstring is the summary
    errors: ErrorShape = ErrorShape()
    cors: bool = False  # whether pages of any origin may call it
    uploads: bool = False  # then its handler receives the body itself
    # A route with `replies` is listed in the OpenAPI document. A string there is a media type, and None is no body.
    replies: tuple[Any, ...] = ()
    requests: tuple[Any, ...] = ()
    example: Any = None  # of a request; it works as it is
    success: int = 200
    query: Mapping[str, str] = {}  # each parameter with an example, if it needs one
    statuses: tuple[int, ...] = (503,)
    other_error: Any = None  # a second body that a failure can have
