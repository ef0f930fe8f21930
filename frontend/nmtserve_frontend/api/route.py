"""How a wire format declares its routes. The app and the OpenAPI document are both made from these."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NamedTuple

from sanic import HTTPResponse

from nmtserve_frontend.api.replies import ErrorShape


class Route(NamedTuple):
    """A path, its handler, and what the OpenAPI document says of it."""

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
    success: int = 200  # the status
    query: Mapping[str, str] = {}  # each parameter with an example, if it needs one
    statuses: tuple[int, ...] = (503,)  # of its errors
    other_error: Any = None  # a second body that a failure can have
