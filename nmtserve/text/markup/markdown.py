"""CommonMark with GitHub's extensions, as passages like those of HTML."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyromark
from pyromark import Options

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.text.markup.front_matter import read_front_matter
from nmtserve.text.markup.html_and_xml import LEFT_ALONE, blanked_but_for
from nmtserve.text.markup.passage import Passage, read_passage
from nmtserve.text.markup.tree import OPAQUE, TEXT, Node
from nmtserve.text.markup.values import Value
from nmtserve.text.words import Range

OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_GFM
    | Options.ENABLE_MATH
)
CHARACTERS = frozenset(("Text", "SoftBreak", "HardBreak"))
EMPHASES = frozenset(("Emphasis", "Strong", "Strikethrough"))
WORDS = frozenset(("Code", "Image", "Autolink", "FootnoteReference", "InlineMath", "DisplayMath"))
INLINE = CHARACTERS | EMPHASES | WORDS | {"Link", "LabelLink", "InlineHtml"}
LINK_KINDS = {"Autolink": "Autolink", "Email": "Autolink", "Shortcut": "LabelLink", "Collapsed": "LabelLink"}
HTML_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")


class Markdown:
    def __init__(self, source: str) -> None:
        self.source = source
        start, self._values = read_front_matter(with_line_feeds := re.sub("\r(?!\n)", "\n", source))
        self._runs = [self._joined(run) for run in inline_runs(parse(with_line_feeds, start))]
        self.visible = blanked_but_for(source, (place for run in self._runs for place in text_ranges(run)))

    def passages(self) -> Iterator[Passage]:
        return (read_passage(self.source, run, is_word, "markdown") for run in self._runs)

    def values(self) -> list[Value]:
        return self._values

    def edits(self, language: str) -> list[tuple[Range, str]]:
        return []

    def _joined(self, nodes: list[Node]) -> list[Node]:
        """As HTML's nodes are: one for each stretch of text, escapes and line breaks, and pairs of tags nested."""
        source, result = self.source, list[Node]()
        unclosed: dict[str, list[int]] = {}
        for node in nodes:
            last = result[-1] if result else None
            if last and last.name == TEXT:  # what the parser passed over is a backslash, or the start of a line
                last.end = last.content_end = node.start
            if node.name in CHARACTERS:
                if last and last.name == TEXT:
                    last.end = last.content_end = node.end
                else:
                    start = last.end if last else node.start - (source[node.start - 1 : node.start] == "\\")
                    result.append(Node(TEXT, start, start, node.end, node.end))
            elif node.name == "InlineHtml":
                self._add_html(node, result, unclosed)
            else:
                result.append(self._element(node))
        return result

    def _add_html(self, node: Node, result: list[Node], unclosed: dict[str, list[int]]) -> None:
        tag = HTML_TAG.match(self.source, node.start)
        places = unclosed.setdefault(name := tag[2].lower(), []) if tag else []
        if not (tag and tag[1] and places):
            places += [len(result)] if tag and not tag[1] else []
            result.append(Node(OPAQUE, node.start, node.end, node.end, node.end))
            return
        opening, *children = result[(first := places.pop()) :]
        for others in unclosed.values() if children else ():
            while others and others[-1] > first:
                others.pop()
        kind = "Code" if name in LEFT_ALONE else name if name in ("sup", "sub") else "Html"
        result[first:] = [Node(kind, opening.start, opening.end, node.start, node.end, children)]

    def _element(self, node: Node) -> Node:
        children = self._joined(node.children)
        if node.name == "LabelLink" and self.source.startswith("[]", node.end):
            node.end += 2
        if not children:
            return Node(node.name if node.name in WORDS else OPAQUE, node.start, node.end, node.end, node.end)
        node.content_start, node.content_end, node.children = children[0].start, children[-1].end, children
        label = self.source[node.content_start : node.content_end]
        if node.name == "LabelLink":  # its text is about to change, and its label must not
            node.closing = f"][{label}]"
        # An image whose text is its label keeps that text.
        if node.name == "Image" and self.source[node.content_end : node.end] not in ("]", "][]"):
            for child in (child for child in children if child.name == TEXT):
                passage, place = read_passage(self.source, [child], is_word, "markdown"), (node.start, node.end)
                self._values.append(
                    Value(child.start, child.end, " ".join(passage.text.split()), "markdown", passage.source, place)
                )
        return node


def is_word(node: Node) -> bool:
    return node.name in WORDS


def parse(source: str, start: int) -> Node:
    """The parser counts bytes, and we count characters."""
    body = source[start:]
    data = np.frombuffer(body.encode() + b" ", np.uint8)
    place = (np.cumsum((data & 0xC0) != 0x80, dtype=np.int32) + (start - 1)).item
    stack = [Node("", start, start, len(source), len(source))]
    for event, bounds in pyromark.events_with_range(body, options=OPTIONS):
        kind, detail = name_of(event)
        if kind == "End":
            stack.pop()
            continue
        name, detail = name_of(detail) if kind == "Start" else (kind, detail)
        name = LINK_KINDS.get(name_of(detail["link_type"])[0], name) if name == "Link" else name
        first, last = place(bounds["start"]), place(bounds["end"])
        stack[-1].children.append(node := Node(name, first, first, last, last))
        if kind == "Start":
            stack.append(node)
            if len(stack) > limits.MARKUP_DEPTH:
                raise InvalidInput(f"The markup is nested more than {limits.MARKUP_DEPTH} elements deep.")
    return stack[0]


def name_of(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def inline_runs(block: Node) -> Iterator[list[Node]]:
    run: list[Node] = []
    for child in block.children if block.name not in ("CodeBlock", "HtmlBlock") else ():
        if child.name in INLINE:
            run.append(child)
            continue
        yield from [run] if run else ()
        yield from inline_runs(child)
        run = []
    yield from [run] if run else ()


def text_ranges(nodes: list[Node]) -> Iterator[Range]:
    for node in nodes:
        if node.name == TEXT:
            yield node.start, node.end
        elif not is_word(node):
            yield from text_ranges(node.children)
