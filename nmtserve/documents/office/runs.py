"""Office Open XML cuts a paragraph into runs of one style each, often in mid-word.

A reader lists a paragraph as items. `to_pieces` joins neighbouring runs that look alike, leaves the commonest style
without a code, and gives each other style one. `RunWriter` turns the translated pieces into runs again.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from nmtserve.documents.inline import Code, Piece, flattened, with_ranges
from nmtserve.documents.part import Element, Part, escape_text

# The elements and attributes that a program notes for itself, and no reader sees.
INVISIBLE = frozenset("w:lang w:noProof lang altLang dirty err smtClean smtId noProof hint".split())
NO_FONTS = "w:rFonts", ()  # what is left of <w:rFonts w:hint="eastAsia"/>


@dataclass(frozen=True)
class Style:
    """A run's formatting. Two styles are equal if they look the same."""

    appearance: Hashable = ()
    run: Element | None = field(default=None, compare=False)  # one that has it
    properties: Element | None = field(default=None, compare=False)


class StyledText(NamedTuple):
    text: str
    style: Style


class CopiedBytes(NamedTuple):
    """A range of the file that is written back. With a style, it is a run's content, and needs a run around it."""

    start: int
    end: int
    style: Style | None = None


class RunGroup(NamedTuple):
    """A link, a tracked insertion or the like, with runs of its own."""

    before: list[CopiedBytes]
    items: list["Item"]
    after: list[CopiedBytes]


Item = StyledText | RunGroup | Code  # such a code's `opening` is a list of CopiedBytes, or of StyledText that stays


def style_of(run: Element) -> Style:
    for child in run.children:
        if child.name.endswith(":rPr"):
            return Style(appearance_of(child), run, properties=child)
    return Style(run=run)


def appearance_of(element: Element) -> tuple[Hashable, ...]:
    """Return the visible attributes and children of a run's properties, in a form that can be compared."""
    attributes = [(name, value) for name, value in element.attributes.items() if name not in INVISIBLE]
    children = [(child.name, appearance_of(child)) for child in element.children if child.name not in INVISIBLE]
    return *sorted(attributes), *(child for child in children if child != NO_FONTS)


def is_superscript_or_subscript(style: Style) -> bool:
    if not style.properties:
        return False
    for child in style.properties.children:  # as Word and Excel say it
        if child.name.endswith(":vertAlign") and child.attributes.get("val") in ("superscript", "subscript"):
            return True
    return style.properties.attributes.get("baseline", "0") not in ("0", "0%")  # as drawings do


def commonest_style(items: Sequence[Item]) -> Style | None:
    """Return the style with the most characters on the baseline."""
    characters: Counter[Style] = Counter()
    for item in items:
        if isinstance(item, StyledText):
            characters[item.style] += 0 if is_superscript_or_subscript(item.style) else len(item.text)
    return max(characters, key=lambda style: characters[style], default=None)


def with_typical_styles(items: Sequence[Item]) -> list[Item]:
    """Give texts that look alike the run of the longest, so that one word's invisible properties do not spread."""
    texts = [item for item in items if isinstance(item, StyledText)]
    if len(texts) < 2:
        return list(items)
    typical: dict[Style, Style] = {}
    for _, style in sorted(texts, key=lambda item: -len(item.text)):
        typical.setdefault(style, style)
    return [StyledText(item.text, typical[item.style]) if isinstance(item, StyledText) else item for item in items]


def to_pieces(items: Sequence[Item]) -> tuple[Style | None, list[Piece]]:
    """Return the style of the text that gets no code, and the items as pieces."""
    items = with_typical_styles(items)
    base_style = commonest_style(items)
    pieces: list[Piece] = []
    for style, neighbours in groupby(items, key=lambda item: item.style if isinstance(item, StyledText) else None):
        if style is None:
            pieces += [as_code(item) for item in neighbours if not isinstance(item, StyledText)]
            continue
        text = "".join([item.text for item in neighbours if isinstance(item, StyledText)])
        if style == base_style:
            pieces.append(text)
        else:
            pieces.append(Code("sup" if is_superscript_or_subscript(style) else "g", opening=style, children=[text]))
    return base_style, with_ranges(pieces)


def as_code(item: RunGroup | Code) -> Code:
    """Return the item as a code. That of a group has the base style inside the group as its `closing`."""
    if isinstance(item, Code):
        return item
    base_style, children = to_pieces(item.items)
    return Code("g", opening=item, closing=base_style, children=children)


class RunWriter:
    """Writes pieces as the runs of a paragraph or a cell. A format with more than <t> in its runs has a subclass."""

    def __init__(self, part: Part, parent: Element) -> None:
        self._part = part
        self._prefix = part.prefix(parent)

    def write(self, pieces: Sequence[Piece], style: Style | None) -> bytes:
        """Return runs for the pieces, in which text outside any code has that style."""
        chunks = []
        for piece in flattened(pieces):
            if isinstance(piece, str):
                chunks.append(self._write_text(piece, style))
            elif isinstance(piece.opening, Style):
                chunks.append(self.write(piece.children, piece.opening))
            elif isinstance(piece.opening, RunGroup):
                group = piece.opening
                content = self.write(piece.children, piece.closing or style)
                chunks += [self._write_copies(group.before), content, self._write_copies(group.after)]
            else:
                chunks.append(self._write_copies(piece.opening))
        return b"".join(chunks)

    def _write_text(self, text: str, style: Style | None) -> bytes:
        return self._write_run(text_element(text, self._prefix), style)

    def _write_copies(self, copies: Sequence[CopiedBytes | StyledText]) -> bytes:
        chunks = []
        for copy in copies:
            if isinstance(copy, StyledText):
                chunks.append(self._write_text(copy.text, copy.style))
                continue
            start, end, style = copy
            content = self._part.between(start, end)
            chunks.append(self._write_run(content, style) if style else content)
        return b"".join(chunks)

    def _write_run(self, content: bytes, style: Style | None) -> bytes:
        content = self._write_properties(style) + content
        if style and style.run:
            return self._part.tags_around(style.run, content)
        return self._write_element(b"r", content)

    def _write_properties(self, style: Style | None) -> bytes:
        return self._part.whole(style.properties) if style and style.properties else b""

    def _write_element(self, name: bytes, content: bytes) -> bytes:
        tag = self._prefix + name
        return b"<%b>%b</%b>" % (tag, content, tag)


def text_element(text: str, prefix: bytes) -> bytes:
    """Return the <t> element of Word and Excel."""
    return b'<%bt xml:space="preserve">%b</%bt>' % (prefix, escape_text(text), prefix)
