"""Turns a file's bytes into text as a browser does: a byte-order mark overrides the encoding that is named."""

import codecs
import re

import webencodings

from nmtserve.contract.errors import InvalidInput

UTF16_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE
DECLARATION = re.compile(rb"""(?:<\?xml[^>]*?encoding|<meta\b[^>]*?charset)\s*=\s*["']?([\w.:-]+)""", re.I)
DECLARED_WITHIN = 4096  # bytes
FORMATS_THAT_DECLARE = "html", "xml", "xliff", "android"
ADVICE = "Save the file as UTF-8, or give the command its --encoding."


def decode(data: bytes, encoding: str = "utf-8", first_line: int = 1) -> str:
    """Return the text, which starts with a byte-order mark if the bytes do. `first_line` is for the error."""
    try:
        text, _ = webencodings.decode(data, encoding, errors="strict")
    except LookupError:
        raise InvalidInput(f"It has the unknown encoding {encoding}.") from None
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        raise InvalidInput(f"Line {line} is not {encoding.upper()}. {ADVICE}") from None
    if first_line == 1 and "\0" in text[:8]:
        raise InvalidInput(f"It is UTF-16 without a byte-order mark, or not text at all. {ADVICE}")
    mark = "\ufeff" if data.startswith((codecs.BOM_UTF8, *UTF16_MARKS)) else ""
    return mark + str(text)


def is_transcoded(data: bytes, encoding: str | None) -> bool:
    """Return whether a file with this start must be converted to UTF-8, which is all that the readers know."""
    return bool(encoding) or data.startswith(UTF16_MARKS)


def as_utf8(data: bytes, file_format: str, encoding: str | None = None) -> bytes:
    """Return a text file in UTF-8, if its byte-order mark or the user has named another encoding."""
    if not is_transcoded(data, encoding):
        return data
    converted = decode(data, encoding or "utf-8").encode()
    return declared_as_utf8(converted) if file_format in FORMATS_THAT_DECLARE else converted


def declared_as_utf8(data: bytes) -> bytes:
    """Correct what HTML or XML says of its own encoding."""

    def corrected(found: re.Match[bytes]) -> bytes:
        return found[0] if found[1].lower() == b"utf-8" else found[0].removesuffix(found[1]) + b"UTF-8"

    return DECLARATION.sub(corrected, data[: 2 * DECLARED_WITHIN]) + data[2 * DECLARED_WITHIN :]
