"""Office Open XML cuts a paragraph into runs of one format each, often in mid-word.

Neighbouring runs that look alike are joined. The commonest format goes without a code, and each other gets one.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from nmtserve.documents.inline import Code, Piece, flattened, with_ranges
from nmtserve.documents.part import Element, Part, escaped

# What a program notes for itself, and no reader sees.
UNSEEN = frozenset("w:lang w:noProof lang altLang dirty err smtClean smtId noProof hint".split())


@dataclass(frozen=True)
class Style:
    looks: Hashable
    run: Element | None = field(compare=False)  # the first that has it
    properties: Element | None = field(compare=False)


class StyledText(NamedTuple):
    text: str
    style: Style


class Copy(NamedTuple):
    """Bytes of the file. With a style, they are a run's content, and need a run around them."""

    start: int
    end: int
    style: Style | None = None


class Group(NamedTuple):
    """A link, a tracked insertion or the like, with runs of its own."""

    before: list[Copy]
    items: list["Item"]
    after: list[Copy]


Item = StyledText | Group | Code


def style_of(run: Element) -> Style:
    properties = next((child for child in run.children if child.name.endswith(":rPr")), None)
    return Style(looks_of(properties) if properties else (), run, properties)


def looks_of(element: Element) -> tuple[Hashable, ...]:
    own = [item for item in element.attributes.items() if item[0] not in UNSEEN]
    inner = [(child.name, looks_of(child)) for child in element.children if child.name not in UNSEEN]
    return *sorted(own), *(each for each in inner if each != ("w:rFonts", ()))


def is_raised(style: Style) -> bool:
    if not style.properties:
        return False
    positions = [
        child.attributes.get("val") for child in style.properties.children if child.name.endswith(":vertAlign")
    ]
    return bool({"superscript", "subscript"} & {*positions}) or style.properties.attributes.get(
        "baseline", "0"
    ) not in ("0", "0%")


def copy_of(element: Element, style: Style | None = None) -> list[Copy]:
    return [Copy(element.start, element.end, style)]


def to_pieces(items: Sequence[Item]) -> tuple[Style | None, list[Piece]]:
    """Also returns the style of the text that has no code."""
    sizes: Counter[Style] = Counter()
    for item in items:
        if isinstance(item, StyledText):
            sizes[item.style] += 0 if is_raised(item.style) else len(item.text)
    usual = max(sizes, key=sizes.__getitem__, default=None)
    pieces: list[Piece] = []
    for style, alike in groupby(items, lambda item: item.style if isinstance(item, StyledText) else None):
        if style:
            text = "".join([item.text for item in alike if isinstance(item, StyledText)])
            pieces.append(text if style == usual else Code("sup" if is_raised(style) else "g", style, None, [text]))
            continue
        for item in alike:
            if isinstance(item, Group):
                own, children = to_pieces(item.items)
                pieces.append(Code("g", item, own, children))
            elif isinstance(item, Code):
                pieces.append(item)
    return usual, with_ranges(pieces)


class Writer:
    """`content` spells a run's text in the part's own elements."""

    def __init__(self, part: Part, prefix: bytes, content: Callable[[str, bytes], bytes]) -> None:
        self._part, self._prefix, self._content = part, prefix, content

    def write(self, pieces: Sequence[Piece], style: Style | None, outer: Style | None = None) -> bytes:
        parts, style = [], style or outer
        for piece in flattened(pieces):
            if isinstance(piece, str):
                parts.append(self.text(piece, style))
            elif isinstance(piece.opening, Style):
                parts.append(self.write(piece.children, piece.opening))
            elif isinstance(piece.opening, Group):
                inside = self.write(piece.children, piece.closing, style)
                parts += [self._copies(piece.opening.before), inside, self._copies(piece.opening.after)]
            else:
                parts.append(self._copies(piece.opening))
        return b"".join(parts)

    def text(self, text: str, style: Style | None) -> bytes:
        return self.run(self._content(text, self._prefix), style)

    def run(self, content: bytes, style: Style | None) -> bytes:
        properties = self._part.whole(style.properties) if style and style.properties else b""
        if style and style.run:
            run = style.run
            return (
                self._part.data[run.start : run.content_start]
                + properties
                + content
                + self._part.data[run.content_end : run.end]
            )
        return b"<%br>%b%b</%br>" % (self._prefix, properties, content, self._prefix)

    def _copies(self, copies: Sequence[Copy]) -> bytes:
        between = self._part.between
        return b"".join([self.run(between(a, b), style) if style else between(a, b) for a, b, style in copies])


def text_element(text: str, prefix: bytes) -> bytes:
    return b'<%bt xml:space="preserve">%b</%bt>' % (prefix, escaped(text), prefix)
