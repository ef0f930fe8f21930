"""JSON replies, and the shapes that errors have in the wire formats."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sanic import HTTPResponse, raw

from nmtserve.contract.errors import NmtserveError


class Message(Struct):
    message: str


class Error(Struct):
    error: str


class ErrorShape(NamedTuple):
    """How a wire format reports errors."""

    body: type[Message | Error] = Message
    statuses: Mapping[type[NmtserveError], int] = {}  # where the format's clients expect another status than ours

    def status_of(self, error: NmtserveError) -> int:
        for error_type, status in self.statuses.items():
            if isinstance(error, error_type):
                return status
        return error.status


def reply(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> HTTPResponse:
    """Return a response with `body` as JSON."""
    return raw(msgspec.json.encode(body), status, headers, "application/json")
