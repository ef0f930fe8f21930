"""Text with inline codes, and the XML that stands for it on its way through the server."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from nmtserve.contract.errors import NmtserveError
from nmtserve.documents.document import has_letters

MOST_OPEN_RANGES = 8  # which bounds how deep they nest
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(slots=True)
class Code:
    """A piece of a file's own formatting, which a translation must keep.

    `g`, `sup` and `sub` lie around words. `x` stands for a word, and `mark` for a place between two.
    """

    kind: Literal["g", "sup", "sub", "x", "mark"]
    opening: Any = None  # whatever its format needs to write it again
    closing: Any = None
    children: list["Piece"] = field(default_factory=list)
    starts: Hashable = None  # for a mark, the key of the range that it starts or ends, such as a comment's
    ends: Hashable = None


Piece = str | Code


class InlineXml:
    """Pieces as `xml` in which each code has a number, such as `Go <g id="0">on</g><!--1-->`, and the way back."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._codes: list[Code] = []
        self.xml = self._encode(pieces)
        self.has_words = has_letters(plain_text(pieces))

    def _encode(self, pieces: Sequence[Piece]) -> str:
        parts = []
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(escape(NOT_IN_XML.sub(" ", piece)))
                continue

            number = len(self._codes)
            self._codes.append(piece)
            if piece.kind == "x":
                parts.append(f'<x id="{number}"/>')
            elif piece.kind == "mark" or not piece.children:
                parts.append(f"<!--{number}-->")
            else:
                parts.append(f'<{piece.kind} id="{number}">{self._encode(piece.children)}</{piece.kind}>')
        return "".join(parts)

    def decode(self, translation: str) -> list[Piece]:
        """Return the pieces of a translation of `xml`, which must have each code exactly once."""
        parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
        root = ElementTree.fromstring(f"<_>{NOT_IN_XML.sub(' ', translation)}</_>", parser)

        numbers_seen: list[int] = []
        pieces = self._decode_content(root, numbers_seen)
        if sorted(numbers_seen) != list(range(len(self._codes))):
            raise NmtserveError("The server's translation has lost some formatting.")
        return pieces

    def _decode_content(self, parent: ElementTree.Element, numbers_seen: list[int]) -> list[Piece]:
        pieces: list[Piece] = [parent.text] if parent.text else []
        for child in parent:
            is_comment = not isinstance(child.tag, str)
            label = child.text if is_comment else child.get("id")
            number = int(label or "")
            numbers_seen.append(number)

            children = [] if is_comment else self._decode_content(child, numbers_seen)
            pieces.append(replace(self._codes[number], children=children))
            if child.tail:
                pieces.append(child.tail)
        return pieces


def plain_text(pieces: Sequence[Piece]) -> str:
    """Return the text without its codes."""
    return "".join([piece if isinstance(piece, str) else plain_text(piece.children) for piece in pieces])


def with_ranges(pieces: Sequence[Piece]) -> list[Piece]:
    """Turn the two marks of each range into one code around its words, so that the range follows them.

    That code's `opening` and `closing` are the marks. `flattened` undoes this.
    """
    result: list[Piece] = []
    open_ranges: dict[Hashable, int] = {}  # where each one's first mark is in `result`, innermost last
    for piece in pieces:
        if isinstance(piece, str):
            result.append(piece)
        elif piece.ends is not None and piece.ends in open_ranges:
            start = open_ranges[piece.ends]
            # A range that starts inside this one and ends after it cannot nest, so its marks stay apart.
            while piece.ends in open_ranges:
                open_ranges.popitem()
            result[start:] = [Code("g", opening=result[start], closing=piece, children=result[start + 1 :])]
        else:
            if piece.starts is not None and len(open_ranges) < MOST_OPEN_RANGES:
                open_ranges.setdefault(piece.starts, len(result))
            result.append(piece)
    return result


def flattened(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """Yield the pieces with each range replaced by its first mark, its content and its second mark."""
    for piece in pieces:
        if isinstance(piece, Code) and isinstance(piece.opening, Code):
            yield piece.opening
            yield from flattened(piece.children)
            yield piece.closing
        else:
            yield piece
