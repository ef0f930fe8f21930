"""The content of one string, as Android reads and writes it."""

import re
from collections.abc import Iterable, Iterator

from nmtserve.documents.catalogues.elements import markup_of, tag_codes, with_texts_joined, word_code
from nmtserve.documents.inline import Piece
from nmtserve.documents.part import Element, Part, escape_text

REFERENCE = re.compile(r"\s*[@?][\w*+.:/]+\s*")  # @string/open, ?attr/title
TOKEN = re.compile(r'\\u(?P<code>[0-9a-fA-F]{4})|\\(?P<escaped>.)|(?P<quote>")|(?P<space>[ \t\r\n]+)', re.S)
UNESCAPED = {"n": "\n", "t": "\t"}
COLLAPSIBLE = "\uffff"  # stands for whitespace outside quotes, as XML cannot have this character
NEEDS_ESCAPE = re.compile(r"""[\\'"]|[\x00-\x1f]|(?<= ) """)
ESCAPES = {"\n": r"\n", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\""}


def is_reference(string: Element) -> bool:
    return bool(REFERENCE.fullmatch(string.text)) and not string.children


class StringReader:
    """Reads one string. Its quotes may open in one element and close in another."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._is_quoted = False

    def read(self, string: Element) -> list[Piece]:
        pieces = with_texts_joined(self._pieces(string))
        if pieces and isinstance(pieces[0], str):
            pieces[0] = pieces[0].lstrip(COLLAPSIBLE)
        if pieces and isinstance(pieces[-1], str):
            pieces[-1] = pieces[-1].rstrip(COLLAPSIBLE)
        return [as_shown(piece) if isinstance(piece, str) else piece for piece in pieces]

    def _pieces(self, parent: Element) -> Iterator[Piece]:
        for child in parent.content:
            if isinstance(child, str):
                yield TOKEN.sub(self._meaning, child)
            elif child.name == "g" or not child.content:  # <xliff:g> marks what is not to be translated
                yield word_code(self._part, child, shown=child.text)
            else:
                opening, closing = tag_codes(self._part, child)
                yield opening
                yield from self._pieces(child)
                yield closing

    def _meaning(self, token: re.Match[str]) -> str:
        if token["quote"]:
            self._is_quoted = not self._is_quoted
            return ""
        if token["space"]:
            return token["space"] if self._is_quoted else COLLAPSIBLE
        if token["code"]:
            return chr(int(token["code"], 16))
        return UNESCAPED.get(token["escaped"], token["escaped"])


def as_shown(text: str) -> str:
    """Collapse the whitespace, and join the two escapes that make an emoji."""
    collapsed = re.sub(f"{COLLAPSIBLE}+", " ", text)
    return collapsed.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def write_string(pieces: Iterable[Piece], as_cdata: bool) -> bytes:
    def write_text(text: str) -> bytes:
        with_escapes = NEEDS_ESCAPE.sub(escape, text)
        return with_escapes.encode() if as_cdata else escape_text(with_escapes)

    content = markup_of(pieces, write_text)
    content = re.sub(rb"\A[@?]", rb"\\\g<0>", content)  # or it would be a reference
    content = re.sub(rb"\A | \Z", rb"\\u0020", content)  # or it would be trimmed
    return b"<![CDATA[" + content + b"]]>" if as_cdata else content


def escape(character: re.Match[str]) -> str:
    return ESCAPES.get(character[0], f"\\u{ord(character[0]):04X}")
