"""Turns a run of inline nodes into a passage."""

import html
from array import array
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import regex

from nmtserve.text.markup.passage import HARD_BREAK, SOFT_BREAK, Passage, Syntax, Tag
from nmtserve.text.markup.superscripts import formula_spans
from nmtserve.text.markup.tree import CDATA, OPAQUE, TEXT, Node
from nmtserve.text.markup.values import MARKDOWN_SPECIALS
from nmtserve.text.verbatim import EMBEDDED
from nmtserve.text.words import Range

INVISIBLE = frozenset((OPAQUE, "script", "style"))
SUPERSCRIPT_OR_SUBSCRIPT = frozenset(("sup", "sub"))

ENTITY = r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z_][\w.-]{0,31});"  # &#233; &#xE9; &eacute;
# In Markdown, two spaces or a backslash before the end of a line make a hard break.
BEFORE_HARD_BREAK = r"(?<! )(?P<hard> {2,}+|\\)"
BEFORE_SOFT_BREAK = r"(?<![ \t])[ \t]*+"
NEW_LINE = r"(?:\r\n?|\n)[ \t>]*+"  # with the indentation and quotation marks of the next line: "\n  > "
LINE_BREAK = f"(?:{BEFORE_HARD_BREAK}|{BEFORE_SOFT_BREAK}){NEW_LINE}"
ESCAPED_PUNCTUATION = r"\\[!-/:-@\[-`{-~]"  # \* \. \[

ESCAPES: dict[Syntax, regex.Pattern[str]] = {
    "markup": regex.compile(ENTITY),
    "markdown": regex.compile(f"{ENTITY}|{LINE_BREAK}|{ESCAPED_PUNCTUATION}"),
}
# A backslash before any other character is needed at that place only.
ALWAYS_BACKSLASHED = MARKDOWN_SPECIALS + HARD_BREAK


class OpenElement(NamedTuple):
    """An element whose end tag comes once its children have been read."""

    node: Node
    text_start: int


def read_passage(
    page: str, nodes: list[Node], is_embedded: Callable[[Node], bool], syntax: Syntax = "markup"
) -> Passage:
    """Return the nodes' text and tags. `is_embedded` picks the elements that stand in the sentence as one word."""
    return PassageReader(page, syntax).read(nodes, is_embedded)


class PassageReader:
    """Collects the characters of one passage, each with its range in the page, and the tags between them."""

    def __init__(self, page: str, syntax: Syntax) -> None:
        self._page = page
        self._syntax = syntax
        self._parts: list[str] = []
        self._starts = array("i")
        self._ends = array("i")
        self._tags: list[Tag] = []
        self._entities: dict[str, str] = {}
        self._superscripts: list[Range] = []  # and subscripts

    def read(self, nodes: list[Node], is_embedded: Callable[[Node], bool]) -> Passage:
        self._add_nodes(nodes, is_embedded)

        if self._syntax == "literal":  # the brackets of CDATA stay outside
            start, end = nodes[0].content_start, nodes[0].content_end
        else:
            start, end = nodes[0].start, nodes[-1].end
        text = "".join(self._parts)
        return Passage(
            text=text,
            start=start,
            source=self._page[start:end],
            starts=self._starts,
            ends=self._ends,
            tags=self._tags,
            entities=self._entities,
            syntax=self._syntax,
            kept=formula_spans(text, self._superscripts),
        )

    def _add_nodes(self, nodes: list[Node], is_embedded: Callable[[Node], bool]) -> None:
        stack: list[Node | OpenElement] = [*reversed(nodes)]
        while stack:
            node = stack.pop()
            position = len(self._starts)
            if isinstance(node, OpenElement):
                self._close(node, position)
            elif node.name in (TEXT, CDATA):
                self._add_text(node.content_start, node.content_end)
            elif node.name in INVISIBLE:
                self._tags.append(Tag(position, node.start, node.end, opens=True))
                self._tags.append(Tag(position, node.end, node.end, opens=False))
            elif is_embedded(node):
                self._add_character(EMBEDDED, node.start, node.end)
            else:
                self._tags.append(Tag(position, node.start, node.content_start, opens=True))
                stack.append(OpenElement(node, position))
                stack += reversed(node.children)

    def _close(self, element: OpenElement, position: int) -> None:
        node = element.node
        self._tags.append(Tag(position, node.content_end, node.end, opens=False, markup=node.closing))
        if node.name in SUPERSCRIPT_OR_SUBSCRIPT:
            self._superscripts.append((element.text_start, position))

    def _add_text(self, start: int, end: int) -> None:
        if self._syntax in ESCAPES:
            for escape in ESCAPES[self._syntax].finditer(self._page, start, end):
                self._add_literal(start, escape.start())
                self._add_escape(escape)
                start = escape.end()
        self._add_literal(start, end)

    def _add_escape(self, escape: regex.Match[str]) -> None:
        character = unescape(escape)
        if len(character) != 1:  # such as an entity that the document defines for itself
            character = EMBEDDED
        elif not escape[0].startswith("\\") or character in ALWAYS_BACKSLASHED:
            self._entities.setdefault(character, escape[0])
        self._add_character(character, *escape.span())

    def _add_character(self, character: str, start: int, end: int) -> None:
        self._parts.append(character)
        self._starts.append(start)
        self._ends.append(end)

    def _add_literal(self, start: int, end: int) -> None:
        """Add page[start:end] as it is, so that each character ends where the next one starts."""
        self._parts.append(self._page[start:end])
        offsets = np.arange(start, end + 1, dtype=np.intc).tobytes()
        offset_size = self._starts.itemsize
        self._starts.frombytes(offsets[:-offset_size])
        self._ends.frombytes(offsets[offset_size:])


def unescape(escape: regex.Match[str]) -> str:
    """Return what an entity, a line break or a backslash escape stands for."""
    written = escape[0]
    if written[0] == "&":
        return html.unescape(written)
    if "\n" in written or "\r" in written:
        return HARD_BREAK if escape["hard"] else SOFT_BREAK
    return written[1]
