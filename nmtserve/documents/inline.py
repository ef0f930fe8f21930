"""Text with inline codes, and the XML that stands for it on its way through the server."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from nmtserve.contract.errors import NmtserveError
from nmtserve.documents.document import has_letters

MOST_OPEN_RANGES = 8
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(slots=True)
class Code:
    """`g` lies around words, as `sup` and `sub` do. `x` stands for a word, and a `mark` for a place between two."""

    kind: Literal["g", "sup", "sub", "x", "mark"]
    opening: Any = None  # whatever its format needs to write it again
    closing: Any = None
    children: list["Piece"] = field(default_factory=list)
    starts: Hashable = None  # a mark that starts or ends a range, such as a comment's
    ends: Hashable = None


Piece = str | Code


class Inline:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._codes: list[Code] = []
        self.xml = self._encode(pieces)
        self.has_words = has_letters(plain(pieces))

    def _encode(self, pieces: Sequence[Piece]) -> str:
        parts = []
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(escape(NOT_IN_XML.sub(" ", piece)))
                continue
            number = len(self._codes)
            self._codes.append(piece)
            if piece.kind == "mark" or not (piece.children or piece.kind == "x"):
                parts.append(f"<!--{number}-->")
            elif piece.kind == "x":
                parts.append(f'<x id="{number}"/>')
            else:
                parts.append(f'<{piece.kind} id="{number}">{self._encode(piece.children)}</{piece.kind}>')
        return "".join(parts)

    def decode(self, translation: str) -> list[Piece]:
        seen: list[int] = []

        def pieces_of(parent: ElementTree.Element) -> Iterator[Piece]:
            yield from [parent.text] if parent.text else ()
            for child in parent:
                is_comment = not isinstance(child.tag, str)
                seen.append(number := int((child.text if is_comment else child.get("id")) or ""))
                yield replace(self._codes[number], children=[] if is_comment else [*pieces_of(child)])
                yield from [child.tail] if child.tail else ()

        parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
        pieces = [*pieces_of(ElementTree.fromstring(f"<_>{NOT_IN_XML.sub(' ', translation)}</_>", parser))]
        if sorted(seen) != list(range(len(self._codes))):
            raise NmtserveError("The server's translation has lost some formatting.")
        return pieces


def plain(pieces: Sequence[Piece]) -> str:
    return "".join([piece if isinstance(piece, str) else plain(piece.children) for piece in pieces])


def with_ranges(pieces: Sequence[Piece]) -> list[Piece]:
    """Two marks of one range become a code around its words, so that it follows them. Its ends are those marks."""
    result: list[Piece] = []
    starts: dict[Hashable, int] = {}
    for piece in pieces:
        if isinstance(piece, Code) and piece.ends is not None and piece.ends in starts:
            first = starts[piece.ends]
            while starts and next(reversed(starts.values())) >= first:  # those inside it cannot nest
                starts.popitem()
            result[first:] = [Code("g", result[first], piece, result[first + 1 :])]
            continue
        if isinstance(piece, Code) and piece.starts is not None and len(starts) < MOST_OPEN_RANGES:
            starts.setdefault(piece.starts, len(result))
        result.append(piece)
    return result


def flattened(pieces: Sequence[Piece]) -> Iterator[Piece]:
    """With the marks of each range back in its place."""
    for piece in pieces:
        if isinstance(piece, Code) and isinstance(piece.opening, Code):
            yield from (piece.opening, *flattened(piece.children), piece.closing)
        else:
            yield piece
