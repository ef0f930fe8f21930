"""Reads forms. The fields come first, and are decoded only when wanted."""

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
CHARSETS = ("utf-8", "utf8", "us-ascii", "iso-8859-1", "windows-1252")

Field = tuple[str, Callable[[], str]]


def urlencoded_fields(data: bytes) -> Iterator[Field]:
    check_count(data.count(b"&"))
    for field in filter(None, data.split(b"&")):
        name, _, value = field.partition(b"=")
        yield unquote(name[:SLICE_BYTES]), partial(unquote, value)


def unquote(data: bytes) -> str:
    parts, start = [], 0
    while start < len(data):
        # A slice ends before an escape that it would cut.
        end = (
            escape
            if (escape := data.find(b"%", start + SLICE_BYTES - 2, start + SLICE_BYTES)) > 0
            else start + SLICE_BYTES
        )
        parts.append(unquote_to_bytes(data[start:end].replace(b"+", b" ")))
        start = end
    return decode(b"".join(parts))


class FormField(NamedTuple):
    name: str
    file_name: str | None
    charset: str
    pieces: list[bytes]

    def text(self) -> str:
        return decode(b"".join(self.pieces), self.charset)


class Multipart:
    """Takes the body as it arrives."""

    def __init__(self, content_type: str, piece_bytes: int = limits.BODY_BYTES) -> None:
        self.parts: list[FormField] = []  # those that are whole
        self._piece_bytes = piece_bytes
        self._name, self._value = bytearray(), bytearray()  # of a header
        self._options: dict[bytes, dict[bytes, bytes]] = {}  # of each header
        self._content, self._pieces = bytearray(), list[bytes]()
        callbacks: Any = {
            "on_header_field": lambda data, start, end: self._name.extend(data[start:end]),
            "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
            "on_header_end": self._end_header,
            "on_part_data": lambda data, start, end: self._add_content(data[start:end]),
            "on_part_end": self._end_part,
        }
        with refusing_damage():
            self._parser = MultipartParser(parse_options_header(content_type)[1][b"boundary"], callbacks)

    def write(self, data: bytes) -> None:
        with refusing_damage():
            self._parser.write(data)

    def _add_content(self, data: bytes) -> None:
        self._content += data
        while len(self._content) > self._piece_bytes:
            self._pieces.append(bytes(self._content[: self._piece_bytes]))
            del self._content[: self._piece_bytes]

    def _end_header(self) -> None:
        self._options[bytes(self._name).lower()] = parse_options_header(bytes(self._value))[1]
        self._name.clear()
        self._value.clear()

    def _end_part(self) -> None:
        disposition = self._options.get(b"content-disposition", {})
        charset = self._options.get(b"content-type", {}).get(b"charset") or b"utf-8"
        file_name = disposition[b"filename"].decode(errors="replace") if b"filename" in disposition else None
        pieces = [*self._pieces, bytes(self._content)]
        self.parts.append(
            FormField(decode(disposition.get(b"name", b"")), file_name, charset.decode("latin-1"), pieces)
        )
        check_count(len(self.parts))
        self._options, self._content, self._pieces = {}, bytearray(), []


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except (KeyError, FormParserError):
        raise InvalidInput("The form is not valid multipart data.") from None


def multipart_fields(data: bytes, content_type: str) -> list[Field]:
    (form := Multipart(content_type)).write(data)
    return [(part.name, part.text) for part in form.parts]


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
