"""Files that the server reads by itself: text, HTML, XML and Markdown."""

import re

import regex

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.contract.settings import Format
from nmtserve.documents.document import Document, Segment, Translations
from nmtserve.documents.encoding import DECLARATION, DECLARED_WITHIN, declared_as_utf8, decode

CATALOGUE = re.compile(r"<(xliff|resources|TS)[\s>]")
PIECE_CHARACTERS = 10_000  # at least
# The best place first: a blank line, a sentence's end at that of a line, and so on.
CUTS = [regex.compile(cut) for cut in (r"\n\r?\n", r"\p{STerm}\r?\n", r"\n", r"\.\s|[^\P{STerm}.]\s?", r"\s")]


def read_whole(text_format: Format, data: bytes, name: str = "") -> Document:
    declarations = [*DECLARATION.finditer(data, 0, DECLARED_WITHIN)] if text_format in ("html", "xml") else []
    declared = declarations[0][1].decode() if declarations else "utf-8"
    # A file that was saved again as UTF-8 often keeps its old declaration.
    text = decode(data, "utf-8" if is_utf8(data) else declared)
    if len(text) > limits.CHARACTERS:
        raise TooLarge(f"{name or 'It'} has more than the limit of {limits.CHARACTERS:,} characters.")

    def merge(translations: Translations, _: str) -> bytes:
        if (new := translations.get(text, text)) == text:
            return data
        return declared_as_utf8(new.encode()) if declarations else new.encode()

    return Document([Segment(text, text_format, name, is_whole_file=True)], merge)


def read_text(data: bytes) -> Document:
    """In pieces, so that its size is not bound by that of a request."""
    text, pieces, start = decode(data), [], 0
    while start < len(text):
        cuts = (cut.search(text, start + PIECE_CHARACTERS, start + 3 * PIECE_CHARACTERS) for cut in CUTS)
        found = next(filter(None, cuts), None) if len(text) > start + 3 * PIECE_CHARACTERS else None
        pieces.append(text[start : (start := found.end() if found else start + 3 * PIECE_CHARACTERS)])

    def merge(translations: Translations, _: str) -> bytes:
        return "".join([translations.get(piece, piece) for piece in pieces]).encode()

    return Document([Segment(piece, "text", "") for piece in pieces], merge)


def read_xml(data: bytes) -> Document:
    document = read_whole("xml", data)
    if root := CATALOGUE.search(document.segments[0].text, 0, DECLARED_WITHIN):
        raise InvalidInput(f"It is a message catalogue (<{root[1]}>), which translating as XML would damage.")
    return document


def is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data
