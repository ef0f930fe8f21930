"""Running text without its tags, and where in it those tags lay."""

import html
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

import numpy as np
import regex
from msgspec import Struct
from msgspec.structs import replace

from nmtserve.text.markup.tree import CDATA, OPAQUE, TEXT, Node
from nmtserve.text.markup.values import MARKDOWN_SPECIALS
from nmtserve.text.protect import EMBEDDED, Span
from nmtserve.text.words import Range

UNSEEN = frozenset((OPAQUE, "script", "style"))
RAISED = frozenset(("sup", "sub"))
LONGEST_RAISED = 12
# Not a word, as before a footnote: 10, m, CO, NaH, Fe
BASE = regex.compile(r"(?r)(?<![\p{LC}\d])(?:\d[\d.,]{0,20}|(?:\p{Lu}\p{Ll}?|\d){1,8}|\p{Ll}{1,2}|log|lim|max|min)?")
REST = regex.compile(r"(?:(?:\p{Lu}\p{Ll}?|\d){1,8}|\p{Ll})(?![\p{LC}\d])|")
ENTITY = regex.compile(r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z_][\w.-]{0,31});")
MARKDOWN_ESCAPE = regex.compile(
    rf"{ENTITY.pattern}|(?:(?<! )(?P<hard> {{2,}}+|\\)|(?<![ \t])[ \t]*+)(?:\r\n?|\n)[ \t>]*+|\\[!-/:-@\[-`{{-~]"
)
ESCAPES = {"markup": ENTITY, "markdown": MARKDOWN_ESCAPE}
# Markdown's line breaks, with the marks that start the next line. Each is a kind of space that a translation keeps.
SOFT_BREAK, HARD_BREAK = "\u205f", "\u2028"

Syntax = Literal["markup", "literal", "markdown"]


class Tag(Struct, gc=False):
    """Each one that opens has one that closes it, which is empty if the source has none."""

    position: int  # in the passage's text
    start: int  # in the page
    end: int
    opens: bool
    markup: str = ""  # where it is not as the page has it


class Passage(Struct):
    """The text of neighbouring inline nodes, with its entities decoded."""

    text: str
    start: int  # in the page
    source: str  # the page from there on, as far as the passage goes
    starts: "array[int]"  # where each character of `text` starts and ends in the page
    ends: "array[int]"
    tags: list[Tag]
    entities: dict[str, str]  # how the source spelled each escaped character
    syntax: Syntax
    kept: list[Span] = []  # raised and lowered text, with the formula that it is part of

    def place(self, start: int, end: int) -> Range:
        """Where a range of `text` lies in the page."""
        return self.starts[start], self.ends[end - 1]

    def written(self, start: int, end: int) -> str:
        """A range of the page."""
        return self.source[start - self.start : end - self.start]

    def with_whole_elements(self, ranges: Iterable[Range]) -> list[Range]:
        """Ranges of `text`, widened and joined until no element, and no tag, belongs to two of them."""
        places, depth, opened = [*ranges], 0, 0
        for tag in self.tags:
            opened, depth = opened if depth else tag.position, depth + (1 if tag.opens else -1)
            places += [] if depth else [(opened, tag.position)]
        joined, tagged = list[Range](), {tag.position for tag in self.tags}
        for start, end in sorted(places):
            if joined and start < joined[-1][1] + (start in tagged):
                start, end = joined[-1][0], max(end, joined.pop()[1])
            joined.append((start, end))
        return joined

    def pieces(self, ranges: Iterable[Range]) -> Iterator["Passage"]:
        """Ranges of `text`, in order, each with the tags in and beside it."""
        positions, last = [tag.position for tag in self.tags], 0
        for start, end in ranges:
            first, last = max(last, bisect_left(positions, start)), bisect_right(positions, end)
            tags = [replace(tag, position=tag.position - start) for tag in self.tags[first:last]]
            left, right = self.place(start, end)
            left, right = (min(left, tags[0].start), max(right, tags[-1].end)) if tags else (left, right)
            text, starts, ends = self.text[start:end], self.starts[start:end], self.ends[start:end]
            entities = {character: self.entities[character] for character in self.entities.keys() & {*text, *"&<>"}}
            yield Passage(text, left, self.written(left, right), starts, ends, tags, entities, self.syntax)


def read_passage(
    page: str, nodes: list[Node], is_embedded: Callable[[Node], bool], syntax: Syntax = "markup"
) -> Passage:
    """`is_embedded` picks the elements that stand in the sentence as one word."""
    parts: list[str] = []
    starts, ends = array("i"), array("i")
    tags: list[Tag] = []
    entities: dict[str, str] = {}
    raised: list[Range] = []
    opened: list[tuple[str, int]] = []

    def add_character(character: str, start: int, end: int) -> None:
        parts.append(character)
        starts.append(start)
        ends.append(end)

    def add_literal(start: int, end: int) -> None:
        parts.append(page[start:end])
        places = np.arange(start, end + 1, dtype=np.intc).tobytes()
        starts.frombytes(places[: -starts.itemsize])
        ends.frombytes(places[ends.itemsize :])

    def add_text(start: int, end: int) -> None:
        for entity in ESCAPES[syntax].finditer(page, start, end) if syntax in ESCAPES else ():
            add_literal(start, entity.start())
            character = unescape(entity)
            # A backslash before other punctuation is needed at that place only.
            if len(character) == 1 and (entity[0][0] != "\\" or character in MARKDOWN_SPECIALS + HARD_BREAK):
                entities.setdefault(character, entity[0])
            add_character(character if len(character) == 1 else EMBEDDED, *entity.span())
            start = entity.end()
        add_literal(start, end)

    waiting: list[Node | tuple[int, int, bool, str]] = [*reversed(nodes)]  # a tuple is an end tag
    while waiting:
        node = waiting.pop()
        if not isinstance(node, Node):
            tags.append(Tag(len(starts), *node))
            name, position = opened.pop()
            raised += [(position, len(starts))] if name in RAISED else []
        elif node.name in (TEXT, CDATA):
            add_text(node.content_start, node.content_end)
        elif node.name in UNSEEN:
            tags += [Tag(len(starts), node.start, node.end, True), Tag(len(starts), node.end, node.end, False)]
        elif is_embedded(node):
            add_character(EMBEDDED, node.start, node.end)
        else:
            tags.append(Tag(len(starts), node.start, node.content_start, opens=True))
            opened.append((node.name, len(starts)))
            waiting += [(node.content_end, node.end, False, node.closing), *reversed(node.children)]
    start, end = (
        (nodes[0].start, nodes[-1].end) if syntax != "literal" else (nodes[0].content_start, nodes[0].content_end)
    )
    text = "".join(parts)
    return Passage(text, start, page[start:end], starts, ends, tags, entities, syntax, formulas(text, raised))


def unescape(escape: regex.Match[str]) -> str:
    written = escape[0]
    if written[0] == "&":
        return html.unescape(written)
    if "\n" in written or "\r" in written:
        return HARD_BREAK if escape["hard"] else SOFT_BREAK
    return written[1]


def formulas(text: str, raised: list[Range]) -> list[Span]:
    """A model would read 10<sup>6</sup> as 106, and bridge<sup>4</sup> as one word."""
    spans: list[Span] = []
    for start, end in sorted(raised):
        if 0 < end - start <= LONGEST_RAISED and not regex.search(r"\p{L}{4}|\w\s\w", text[start:end]):
            first = base.start() if (base := BASE.match(text, 0, start)) else start
            last = rest.end() if first < start and (rest := REST.match(text, end)) else end
            if spans and first <= spans[-1].end:
                first, last = min(first, spans[-1].start), max(last, spans.pop().end)
            spans.append(Span(first, last))
    return spans
