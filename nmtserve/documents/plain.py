"""Files that the server reads by itself: text, HTML, XML and Markdown."""

import re
from collections.abc import Iterator
from itertools import accumulate

import regex

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.contract.settings import Format
from nmtserve.documents.document import Document, Segment, Translations
from nmtserve.documents.encoding import DECLARATION, DECLARED_WITHIN, declared_as_utf8, decode

CATALOGUE_ROOT = re.compile(r"<(xliff|resources|TS)[\s>]")

# A long text is cut into pieces of between these many characters.
SHORTEST_PIECE = 10_000
LONGEST_PIECE = 30_000
PLACES_TO_CUT = (  # the best first
    regex.compile(r"\n\r?\n"),  # a blank line
    regex.compile(r"\p{STerm}\r?\n"),  # the end of both a sentence and a line
    regex.compile(r"\n"),
    regex.compile(r"\.\s|[^\P{STerm}.]\s?"),  # the end of a sentence, but not the point of 3.50
    regex.compile(r"\s"),
)


def read_whole(text_format: Format, data: bytes, name: str = "") -> Document:
    """Read HTML, XML or Markdown as one segment. `name` is that of a member of a package."""
    declaration = DECLARATION.search(data, 0, DECLARED_WITHIN) if text_format in ("html", "xml") else None
    # A file that was saved again as UTF-8 often keeps its old declaration.
    encoding = declaration[1].decode() if declaration and not is_utf8(data) else "utf-8"
    text = decode(data, encoding)
    check_length(text, name)

    def merge(translations: Translations, _language: str) -> bytes:
        translation = translations.get(text, text)
        if translation == text:
            return data
        return declared_as_utf8(translation.encode()) if declaration else translation.encode()

    return Document([Segment(text, text_format, name, first_line=1)], merge)


def check_length(text: str, name: str = "") -> None:
    if len(text) > limits.CHARACTERS:
        raise TooLarge(f"{name or 'It'} has more than the limit of {limits.CHARACTERS:,} characters.")


def is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data


def read_xml(data: bytes) -> Document:
    """Read XML as one segment, unless it is a message catalogue."""
    document = read_whole("xml", data)
    [segment] = document.segments
    if root := CATALOGUE_ROOT.search(segment.text, 0, DECLARED_WITHIN):
        raise InvalidInput(f"It is a message catalogue (<{root[1]}>), which translating as XML would damage.")
    return document


def read_text(data: bytes) -> Document:
    """Read plain text in pieces, so that its size is not bound by that of a request."""
    pieces = list(cut_into_pieces(decode(data)))

    def merge(translations: Translations, _language: str) -> bytes:
        return "".join([translations.get(piece, piece) for piece in pieces]).encode()

    first_lines = accumulate((piece.count("\n") for piece in pieces), initial=1)
    segments = [Segment(piece, "text", "", first_line) for piece, first_line in zip(pieces, first_lines, strict=False)]
    return Document(segments, merge)


def cut_into_pieces(text: str) -> Iterator[str]:
    start = 0
    while len(text) - start > LONGEST_PIECE:
        end = best_cut(text, start + SHORTEST_PIECE, start + LONGEST_PIECE)
        yield text[start:end]
        start = end
    if start < len(text):
        yield text[start:]


def best_cut(text: str, earliest: int, latest: int) -> int:
    for place in PLACES_TO_CUT:
        if match := place.search(text, earliest, latest):
            return match.end()
    return latest
