"""Parses the view of a Markdown page into a tree of ranges over its source."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyromark
from pyromark import Options

from nmtserve.text.markup.dialects.view import SyntaxMark, View
from nmtserve.text.markup.tree import Node, check_depth

OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_GFM
    | Options.ENABLE_MATH
)

# Nodes have the names of the parser's events, but for two kinds of link: <https://a.example>, and [label] or [label][].
LINK_NAMES = {"Autolink": "Autolink", "Email": "Autolink", "Shortcut": "LabelLink", "Collapsed": "LabelLink"}
TEXT_NODES = frozenset(("Text", "SoftBreak", "HardBreak"))
EMPHASIS_NODES = frozenset(("Emphasis", "Strong", "Strikethrough"))
EMBEDDED_NODES = frozenset(("Code", "Image", "Autolink", "FootnoteReference", "InlineMath", "DisplayMath"))
INLINE_NODES = TEXT_NODES | EMPHASIS_NODES | EMBEDDED_NODES | {"Link", "LabelLink", "InlineHtml", "Mark"}


@dataclass(slots=True)
class MarkNode(Node):
    """A tag, or another piece of a site's syntax, among the inline nodes."""

    mark: SyntaxMark = field(kw_only=True)


def parse(view: View) -> Node:
    """Return a nameless root over the blocks of a page."""
    text = view.text()
    character_at = character_offsets(text)
    root = Node("", 0, 0, 0, 0)
    stack = [root]
    for event, byte_range in pyromark.events_with_range(text, options=OPTIONS):
        kind, detail = name_of(event)
        if kind == "End":
            stack.pop()
            continue

        view_range = character_at(byte_range["start"]), character_at(byte_range["end"])
        start, end = view.source_range(*view_range)
        if kind == "Text":
            stack[-1].children += text_and_marks(start, end, view.marks_in(*view_range))
            continue

        name = element_name(detail) if kind == "Start" else kind
        node = Node(name, start, start, end, end)
        stack[-1].children.append(node)
        if kind == "Start":
            stack.append(node)
            check_depth(len(stack))
    return root


def text_and_marks(start: int, end: int, marks: list[SyntaxMark]) -> Iterator[Node]:
    """Yield the nodes for a range of the source that the parser took for text."""
    for mark in marks:
        if start < mark.start:
            yield Node("Text", start, start, mark.start, mark.start)
        yield MarkNode("Mark", mark.start, mark.end, mark.end, mark.end, mark=mark)
        start = mark.end
    if start < end:
        yield Node("Text", start, start, end, end)


def character_offsets(text: str) -> Callable[[int], int]:
    """Return a function from the parser's offsets, which count bytes of UTF-8, to characters."""
    data = np.frombuffer(text.encode() + b" ", np.uint8)  # the space gives the end of the text an offset
    starts_a_character = (data & 0b1100_0000) != 0b1000_0000
    offsets = np.cumsum(starts_a_character, dtype=np.int32) - 1
    return offsets.item


def name_of(event: Any) -> tuple[str, Any]:
    """Return the name and the detail of one of the parser's variants, which is either "Name" or {"Name": detail}."""
    if isinstance(event, str):
        return event, None
    [(name, detail)] = event.items()
    return name, detail


def element_name(start_detail: Any) -> str:
    """Return the name for the node that a Start event opens."""
    name, detail = name_of(start_detail)
    if name != "Link":
        return name
    link_type, _ = name_of(detail["link_type"])
    return LINK_NAMES.get(link_type, name)


def inline_runs(block: Node) -> Iterator[list[Node]]:
    """Yield each run of inline siblings in a block and in the blocks inside it."""
    if block.name in ("CodeBlock", "HtmlBlock"):
        return
    run: list[Node] = []
    for child in block.children:
        if child.name in INLINE_NODES:
            run.append(child)
            continue
        if run:
            yield run
            run = []
        yield from inline_runs(child)
    if run:
        yield run
