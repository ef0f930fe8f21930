"""Receives a request's body, and inflates it."""

import zlib
from typing import Any

from sanic import Request

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge

# Up to this, what is left of a refused body is read and dropped. Many clients read no reply until they have sent all.
DRAINED_BYTES = 1 << 30
COMPRESSED = ("gzip", "x-gzip", "deflate")
EITHER_HEADER = 32 + zlib.MAX_WBITS  # has zlib accept both gzip's header and its own


def too_large() -> TooLarge:
    return TooLarge(f"The request is larger than the limit of {limits.BODY_BYTES:,} bytes.")


class LimitedRequest(Request[Any, Any]):
    """A request whose body is held to the limit, both as it arrives and once it is inflated."""

    __slots__ = ()

    async def receive_body(self) -> None:
        if int(self.headers.get("content-length", 0)) > limits.BODY_BYTES:
            raise too_large()

        parts = []
        size = 0
        async for part in self.stream:  # type: ignore[union-attr]
            parts.append(part)
            size += len(part)
            if size > limits.BODY_BYTES:
                raise too_large()

        body = b"".join(parts)
        encoding = self.headers.get("content-encoding", "").lower()
        self.body = body if encoding in ("", "identity") else inflate(body, encoding)


def inflate(data: bytes, encoding: str) -> bytes:
    """Decompress a body, but never to much more than the limit."""
    if encoding not in COMPRESSED:
        raise InvalidInput("The body's Content-Encoding can only be gzip or deflate.")
    inflater = zlib.decompressobj(EITHER_HEADER)
    try:
        inflated = inflater.decompress(data, limits.BODY_BYTES + 1)
    except zlib.error:
        inflated = b""  # refused below, as the stream has not ended
    if len(inflated) > limits.BODY_BYTES:
        raise too_large()
    if not inflater.eof or inflater.unused_data:
        raise InvalidInput(f"The body is not one whole {encoding} stream, as its Content-Encoding says.")
    return inflated
