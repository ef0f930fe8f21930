"""Splits URL-encoded and multipart forms into fields, whose values are decoded only when they are wanted."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput

MOST_FIELDS = limits.TEXTS + 100
SLICE_BYTES = 1 << 16  # unquoting takes a hundred times the memory of its input
ESCAPE_BYTES = len(b"%41")
CHARSETS = ("utf-8", "utf8", "us-ascii", "iso-8859-1", "windows-1252")

Field = tuple[str, Callable[[], str]]  # a name, and a function that decodes the value


def urlencoded_fields(data: bytes) -> Iterator[Field]:
    check_count(data.count(b"&"))
    for field in filter(None, data.split(b"&")):
        name, _, value = field.partition(b"=")
        yield unquote(name[:SLICE_BYTES]), partial(unquote, value)


def unquote(data: bytes) -> str:
    """Undo URL encoding, a slice at a time."""
    parts = []
    start = 0
    while start < len(data):
        end = start + SLICE_BYTES
        cut_escape = data.find(b"%", end - ESCAPE_BYTES + 1, end)
        if cut_escape != -1:
            end = cut_escape  # it goes whole into the next slice
        parts.append(unquote_to_bytes(data[start:end].replace(b"+", b" ")))
        start = end
    return decode(b"".join(parts))


class MultipartField(NamedTuple):
    name: str
    file_name: str | None
    charset: str
    chunks: list[bytes]  # of its content

    @property
    def size(self) -> int:
        return sum(map(len, self.chunks))

    def text(self) -> str:
        return decode(b"".join(self.chunks), self.charset)


class MultipartForm:
    """A multipart form, parsed as its body arrives."""

    def __init__(self, content_type: str, chunk_bytes: int = limits.BODY_BYTES) -> None:
        self.fields: list[MultipartField] = []  # those that have arrived whole
        self._chunk_bytes = chunk_bytes

        # The field that is arriving:
        self._header_name = bytearray()
        self._header_value = bytearray()
        self._header_options: dict[bytes, dict[bytes, bytes]] = {}  # by the header's name
        self._chunks: list[bytes] = []
        self._last_chunk = bytearray()

        callbacks: Any = {
            "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end]),
            "on_header_value": lambda data, start, end: self._header_value.extend(data[start:end]),
            "on_header_end": self._end_header,
            "on_part_data": lambda data, start, end: self._add_content(data[start:end]),
            "on_part_end": self._end_field,
        }
        with refusing_damage():
            _, options = parse_options_header(content_type)
            self._parser = MultipartParser(options[b"boundary"], callbacks)

    def write(self, data: bytes) -> None:
        """Parse the next bytes of the body."""
        with refusing_damage():
            self._parser.write(data)

    def _add_content(self, data: bytes) -> None:
        self._last_chunk += data
        while len(self._last_chunk) > self._chunk_bytes:
            self._chunks.append(bytes(self._last_chunk[: self._chunk_bytes]))
            del self._last_chunk[: self._chunk_bytes]

    def _end_header(self) -> None:
        _, options = parse_options_header(bytes(self._header_value))
        self._header_options[bytes(self._header_name).lower()] = options
        self._header_name.clear()
        self._header_value.clear()

    def _end_field(self) -> None:
        disposition = self._header_options.get(b"content-disposition", {})
        charset = self._header_options.get(b"content-type", {}).get(b"charset") or b"utf-8"
        field = MultipartField(
            name=decode(disposition.get(b"name", b"")),
            file_name=disposition[b"filename"].decode(errors="replace") if b"filename" in disposition else None,
            charset=charset.decode("latin-1"),
            chunks=[*self._chunks, bytes(self._last_chunk)],
        )
        self.fields.append(field)
        check_count(len(self.fields))

        self._header_options = {}
        self._chunks = []
        self._last_chunk = bytearray()


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn the parser's errors, and a missing boundary, into `InvalidInput`."""
    try:
        yield
    except (KeyError, FormParserError):
        raise InvalidInput("The form is not valid multipart data.") from None


def multipart_fields(data: bytes, content_type: str) -> list[Field]:
    form = MultipartForm(content_type)
    form.write(data)
    return [(field.name, field.text) for field in form.fields]


def decode(data: bytes, charset: str = "UTF-8") -> str:
    if charset.lower() not in CHARSETS:
        raise InvalidInput("A form field names a charset that is not supported. Send UTF-8.")
    try:
        return data.decode(charset)
    except UnicodeDecodeError:
        raise InvalidInput(f"A form or query field is not {charset}.") from None


def check_count(fields: int) -> None:
    if fields > MOST_FIELDS:
        raise InvalidInput(f"The form has over {limits.TEXTS:,} fields.")
