"""Reads forms. The fields come first, and are decoded only when wanted."""

from collections.abc import Callable, Iterator
from functools import partial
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


def multipart_fields(data: bytes, content_type: str) -> list[Field]:
    fields: list[Field] = []
    headers, content = bytearray(), bytearray()

    def end_part() -> None:
        lines = [line.partition(b":") for line in bytes(headers).splitlines()]
        options = {name.lower(): parse_options_header(value)[1] for name, _, value in lines}
        name, charset = (
            options.get(b"content-disposition", {}).get(b"name"),
            options.get(b"content-type", {}).get(b"charset"),
        )
        fields.append((decode(name or b""), partial(decode, bytes(content), (charset or b"utf-8").decode("latin-1"))))
        check_count(len(fields))
        headers.clear()
        content.clear()

    try:
        parser = MultipartParser(
            parse_options_header(content_type)[1][b"boundary"],
            {
                "on_header_field": lambda data, start, end: headers.extend(data[start:end] + b":"),
                "on_header_value": lambda data, start, end: headers.extend(data[start:end]),
                "on_header_end": partial(headers.extend, b"\n"),
                "on_part_data": lambda data, start, end: content.extend(data[start:end]),
                "on_part_end": end_part,
            },
        )
        parser.write(data)
    except (KeyError, FormParserError):
        raise InvalidInput("The form is not valid multipart data.") from None
    return fields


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
