"""The inline codes of XLIFF 1.2 and 2."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from nmtserve.documents.catalogues.elements import bytes_of, tag_codes, with_texts_joined, word_code
from nmtserve.documents.inline import Code, Piece
from nmtserve.documents.part import Element, Part

AROUND_TEXT = "g", "pc", "mrk"
RANGE_STARTS = "bx", "bpt", "sc", "sm"
RANGE_ENDS = "ex", "ept", "ec", "em"
SHOWN_ATTRIBUTES = "equiv-text", "equiv", "disp"  # what a code stands for
ANGULAR_TAG = re.compile(r"(?P<side>START|CLOSE)_(?P<name>\w+?)(?:_\d+)?")  # the id of <x id="START_LINK_1"/>
INDENTED_BREAK = re.compile(r"(?<!\s) *\n[ \t]{2,}(?!\s)")  # of a template's source code
ID_ATTRIBUTE = re.compile(rb"""\sid\s*=\s*["'][^"']*""")


class RangeSide(NamedTuple):
    """An empty element that starts or ends a range, and the name by which its partner is found."""

    name: Hashable
    is_start: bool


def pieces_of(part: Part, element: Element) -> list[Piece]:
    """Return the text and the codes of a source or a target."""
    pieces = with_texts_joined(content_pieces(part, element))
    return pieces if element.attributes.get("space") == "preserve" else list(unwrapped(pieces))


def content_pieces(part: Part, parent: Element) -> Iterator[Piece]:
    partners = range_partners(parent)
    for child in parent.content:
        if isinstance(child, str):
            yield child
        elif child.name in AROUND_TEXT and child.content and not is_protected(child):
            opening, closing = tag_codes(part, child)
            yield opening
            yield from content_pieces(part, child)
            yield closing
        elif child.start not in partners:
            shown = child.text, *map(child.attributes.get, SHOWN_ATTRIBUTES)
            yield word_code(part, child, shown=next(filter(None, shown), ""))
        elif child.start < partners[child.start]:
            yield Code("mark", bytes_of(part, child), starts=child.start)
        else:
            yield Code("mark", bytes_of(part, child), ends=partners[child.start])


def is_protected(element: Element) -> bool:
    return element.attributes.get("mtype") == "protected" or element.attributes.get("translate") == "no"


def range_partners(parent: Element) -> dict[int, int]:
    """Pair the children that start and end one range. Each is known by its position in the file."""
    partners = {}
    open_ranges: dict[Hashable, list[int]] = defaultdict(list)
    for child in parent.children:
        side = range_side(child)
        if side and side.is_start:
            open_ranges[side.name].append(child.start)
        elif side and open_ranges[side.name]:
            start = open_ranges[side.name].pop()
            partners[start] = child.start
            partners[child.start] = start
    return partners


def range_side(element: Element) -> RangeSide | None:
    attributes = element.attributes
    if element.name in (*RANGE_STARTS, *RANGE_ENDS):
        name = attributes.get("rid") or attributes.get("startRef") or attributes.get("id")
        return RangeSide(name, is_start=element.name in RANGE_STARTS)
    if element.name == "x" and (tag := ANGULAR_TAG.fullmatch(attributes.get("id", ""))):
        return RangeSide(("angular", tag["name"]), is_start=tag["side"] == "START")
    return None


def unwrapped(pieces: list[Piece]) -> Iterator[Piece]:
    """Replace each indented line break by a space, except those before and after the whole message."""
    for index, piece in enumerate(pieces):
        if isinstance(piece, Code):
            yield piece
            continue
        start = len(piece) - len(piece.lstrip()) if index == 0 else 0
        end = max(len(piece.rstrip()), start) if index == len(pieces) - 1 else len(piece)
        yield piece[:start] + INDENTED_BREAK.sub(" ", piece[start:end]) + piece[end:]


class UniqueIds:
    """XLIFF 2 allows an id once in a unit's targets, and a plural's new branch repeats its codes."""

    def __init__(self) -> None:
        self._counts: Counter[bytes] = Counter()

    def copy(self, markup: bytes) -> bytes:
        """Return a code's markup, with a number after its id if that has been used."""
        return ID_ATTRIBUTE.sub(self._numbered, markup, count=1)

    def _numbered(self, attribute: re.Match[bytes]) -> bytes:
        self._counts[attribute[0]] += 1
        count = self._counts[attribute[0]]
        return attribute[0] if count == 1 else b"%s-%d" % (attribute[0], count)
