"""CommonMark with GitHub's extensions, as passages like those of HTML."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pyromark
from pyromark import Options

from nmtserve.text.markup.element_names import UNTRANSLATED
from nmtserve.text.markup.front_matter import read_front_matter
from nmtserve.text.markup.passage import Passage
from nmtserve.text.markup.passage_reader import SUPERSCRIPT_OR_SUBSCRIPT, read_passage
from nmtserve.text.markup.tree import OPAQUE, TEXT, Node, blank_out_markup, check_depth, empty_node, text_node
from nmtserve.text.markup.values import MarkupValue
from nmtserve.text.words import Range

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
INLINE_NODES = TEXT_NODES | EMPHASIS_NODES | EMBEDDED_NODES | {"Link", "LabelLink", "InlineHtml"}

HTML_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")
LABEL = re.compile(r"\[([^\[\]]+)\]")
DEFINED_LABEL = re.compile(rf"{LABEL.pattern}:")  # of a link or a footnote
LONE_CARRIAGE_RETURN = re.compile("\r(?!\n)")


class Markdown:
    """A parsed page of Markdown, with the interface of `HtmlOrXml`."""

    def __init__(self, source: str) -> None:
        self.source = source
        with_line_feeds = LONE_CARRIAGE_RETURN.sub("\n", source)
        start, self._values = read_front_matter(with_line_feeds)
        root = parse(with_line_feeds, start)
        self._runs = [self._normalize(run) for run in inline_runs(root)]
        self.visible = blank_out_markup(source, chain.from_iterable(map(text_ranges, self._runs)))

    def passages(self) -> Iterator[Passage]:
        """Yield the running text, in the order of the page."""
        return (read_passage(self.source, run, is_embedded, "markdown") for run in self._runs)

    def values(self) -> list[MarkupValue]:
        """Return the readable fields of the front matter, and the descriptions of the images."""
        return self._values

    def edits(self, language: str) -> list[tuple[Range, str]]:
        """Return what changes besides the text, which in Markdown is nothing."""
        return []

    def fragment(self, source: str) -> "Markdown":
        """Parse another piece of Markdown as this page would read it. It gets the definitions that it refers to."""
        labels = [label for label in dict.fromkeys(LABEL.findall(source)) if label_key(label) in self._defined_labels]
        return Markdown(source + "".join(f"\n\n[{label}]: #" for label in labels))

    @cached_property
    def _defined_labels(self) -> set[str]:
        return set(map(label_key, DEFINED_LABEL.findall(self.source)))

    def _normalize(self, nodes: list[Node]) -> list[Node]:
        """Shape siblings as HTML's are: one node for each stretch of text, escapes and line breaks, and tags nested."""
        siblings: list[Node] = []
        open_tags: defaultdict[str, list[int]] = defaultdict(list)  # indexes into `siblings`, by name
        for node in nodes:
            if siblings and siblings[-1].name == TEXT:
                # What the parser passed over is a backslash, or the start of a line.
                siblings[-1].end = siblings[-1].content_end = node.start

            if node.name in TEXT_NODES:
                self._add_text(node, siblings)
            elif node.name == "InlineHtml":
                self._add_html(node, siblings, open_tags)
            else:
                siblings.append(self._normalize_element(node))
        return siblings

    def _add_text(self, node: Node, siblings: list[Node]) -> None:
        if not siblings:
            is_escaped = self.source.endswith("\\", 0, node.start)
            siblings.append(text_node(node.start - 1 if is_escaped else node.start, node.end))
        elif siblings[-1].name == TEXT:
            siblings[-1].end = siblings[-1].content_end = node.end
        else:
            siblings.append(text_node(siblings[-1].end, node.end))

    def _add_html(self, node: Node, siblings: list[Node], open_tags: defaultdict[str, list[int]]) -> None:
        """Add a tag or comment as an opaque node, unless it is an end tag that closes an earlier sibling."""
        if tag := HTML_TAG.match(self.source, node.start):
            slash, name = tag.groups()
            name = name.lower()
            if not slash:
                open_tags[name].append(len(siblings))
            elif open_tags[name]:
                close_html_element(name, node, siblings, open_tags)
                return
        siblings.append(empty_node(OPAQUE, node.start, node.end))

    def _normalize_element(self, element: Node) -> Node:
        """Tell an element's content from the marks around it, which the parser does not do."""
        children = self._normalize(element.children)
        if element.name == "LabelLink" and self.source.startswith("[]", element.end):
            element.end += len("[]")
        if not children:
            return empty_node(element.name if is_embedded(element) else OPAQUE, element.start, element.end)

        element.children = children
        element.content_start = children[0].start
        element.content_end = children[-1].end
        if element.name == "LabelLink":  # its text is about to change, and its label must not
            label = self.source[element.content_start : element.content_end]
            element.closing = f"][{label}]"
        elif element.name == "Image":
            self._values += self._description_of(element)
        return element

    def _description_of(self, image: Node) -> Iterator[MarkupValue]:
        """Yield each stretch of an image's text, unless that text is also its label."""
        if self.source[image.content_end : image.end] in ("]", "][]"):
            return
        for child in image.children:
            if child.name == TEXT:
                passage = read_passage(self.source, [child], is_embedded, "markdown")
                yield MarkupValue(
                    child.start,
                    child.end,
                    text=" ".join(passage.text.split()),
                    syntax="markdown",
                    source=passage.source,
                    context=(image.start, image.end),
                )


def close_html_element(name: str, end_tag: Node, siblings: list[Node], open_tags: dict[str, list[int]]) -> None:
    """Replace the last open tag of that name, and the siblings after it, with one element."""
    index = open_tags[name].pop()
    start_tag, *children = siblings[index:]
    if children:  # tags that are still open among them can never be closed
        for indexes in open_tags.values():
            while indexes and indexes[-1] > index:
                indexes.pop()

    if name in UNTRANSLATED:
        node_name = "Code"
    elif name in SUPERSCRIPT_OR_SUBSCRIPT:
        node_name = name
    else:
        node_name = "Html"
    siblings[index:] = [Node(node_name, start_tag.start, start_tag.end, end_tag.start, end_tag.end, children)]


def label_key(label: str) -> str:
    return " ".join(label.casefold().split())


def is_embedded(node: Node) -> bool:
    """Return whether the node stands in its sentence as one word."""
    return node.name in EMBEDDED_NODES


def parse(source: str, start: int) -> Node:
    """Return the tree of source[start:], with offsets into all of the source."""
    body = source[start:]
    character_at = character_offsets(body, start)
    root = Node("", start, start, len(source), len(source))
    stack = [root]
    for event, byte_range in pyromark.events_with_range(body, options=OPTIONS):
        kind, detail = name_of(event)
        if kind == "End":
            stack.pop()
            continue

        node_start = character_at(byte_range["start"])
        node_end = character_at(byte_range["end"])
        name = element_name(detail) if kind == "Start" else kind
        node = Node(name, node_start, node_start, node_end, node_end)
        stack[-1].children.append(node)
        if kind == "Start":
            stack.append(node)
            check_depth(len(stack))
    return root


def character_offsets(text: str, shift: int) -> Callable[[int], int]:
    """Return a function from the parser's offsets, which count bytes of UTF-8, to `shift` plus characters."""
    data = np.frombuffer(text.encode() + b" ", np.uint8)  # the space gives the end of the text an offset
    starts_a_character = (data & 0b1100_0000) != 0b1000_0000
    offsets = np.cumsum(starts_a_character, dtype=np.int32) + (shift - 1)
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


def text_ranges(nodes: list[Node]) -> Iterator[Range]:
    """Yield the ranges of the running text in and under the nodes, in order."""
    for node in nodes:
        if node.name == TEXT:
            yield node.start, node.end
        elif not is_embedded(node):
            yield from text_ranges(node.children)
