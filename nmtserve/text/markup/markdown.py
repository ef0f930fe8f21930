"""CommonMark with GitHub's extensions and the syntax of documentation sites, as passages like those of HTML."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from nmtserve.text.markup.dialects.scanner import view_of
from nmtserve.text.markup.dialects.tags import is_html
from nmtserve.text.markup.dialects.view import Role, SyntaxMark
from nmtserve.text.markup.element_names import CONTROLS
from nmtserve.text.markup.front_matter import read_front_matter
from nmtserve.text.markup.labels import LABEL, defined_labels, label_key
from nmtserve.text.markup.markdown_runs import ICON, ITEM, split_at_breaks, split_into_items, trimmed
from nmtserve.text.markup.markdown_tree import EMBEDDED_NODES, TEXT_NODES, MarkNode, inline_runs, parse
from nmtserve.text.markup.passage import Passage
from nmtserve.text.markup.passage_reader import SUPERSCRIPT_OR_SUBSCRIPT, read_passage
from nmtserve.text.markup.tree import OPAQUE, TEXT, Node, blank_out_markup, check_depth, empty_node, text_node
from nmtserve.text.markup.values import MarkupValue
from nmtserve.text.words import Range

NODE_NAMES = {Role.WORD: "Code", Role.ICON: ICON}  # other marks are opaque
LONE_CARRIAGE_RETURN = re.compile("\r(?!\n)")


class Markdown:
    """A parsed page of Markdown, with the interface of `HtmlOrXml`."""

    def __init__(self, source: str) -> None:
        self.source = source
        with_line_feeds = LONE_CARRIAGE_RETURN.sub("\n", source)
        start, self._values = read_front_matter(with_line_feeds)
        self._defined_labels = defined_labels(source)
        self._view = view_of(with_line_feeds, start, self._defined_labels)
        self._runs = [run for nodes in inline_runs(parse(self._view)) for run in self._runs_in(with_line_feeds, nodes)]
        self.visible = blank_out_markup(source, chain.from_iterable(map(text_ranges, self._runs)))

    def passages(self) -> Iterator[Passage]:
        """Yield the running text, in the order of the page."""
        for run in self._runs:
            passage = read_passage(self.source, run, is_embedded, "markdown")
            if self._view.is_in_html_block(passage.start):
                passage.syntax = "markup"  # its lines are Markdown's, but only entities escape its characters
            yield passage

    def values(self) -> list[MarkupValue]:
        """Return the readable fields of the front matter, the readable arguments of tags, and images' descriptions."""
        return self._values

    def edits(self, language: str) -> list[tuple[Range, str]]:
        """Return what changes besides the text, which in Markdown is nothing."""
        return []

    def fragment(self, source: str) -> "Markdown":
        """Parse another piece of Markdown as this page would read it. It gets the definitions that it refers to."""
        labels = [label for label in dict.fromkeys(LABEL.findall(source)) if label_key(label) in self._defined_labels]
        return Markdown(source + "".join(f"\n\n[{label}]: #" for label in labels))

    def _runs_in(self, page: str, nodes: list[Node]) -> Iterator[list[Node]]:
        """Yield the runs of text among a block's inline nodes."""
        self._values += mark_values(nodes)
        for part in split_at_breaks(nodes):
            for item in split_into_items(page, self._normalize(part)):
                if run := trimmed(page, item):
                    yield run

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
            elif isinstance(node, MarkNode):
                add_mark(self.source, node.mark, siblings, open_tags)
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


def mark_values(nodes: list[Node]) -> Iterator[MarkupValue]:
    """Yield the values of the marks in and under the nodes."""
    for node in nodes:
        if isinstance(node, MarkNode):
            yield from node.mark.values
        else:
            yield from mark_values(node.children)


def add_mark(source: str, mark: SyntaxMark, siblings: list[Node], open_tags: defaultdict[str, list[int]]) -> None:
    """Add a mark as a node of its own, unless it closes an earlier sibling or belongs to the last one."""
    if mark.role is Role.END_TAG and open_tags[mark.name]:
        close_element(mark, siblings, open_tags)
        return
    if mark.role is Role.ATTRIBUTES and siblings and siblings[-1].name != TEXT:
        element = siblings[-1]
        if element.closing:
            element.closing += source[mark.start : mark.end]
        element.end = mark.end
        return

    if mark.role is Role.START_TAG:
        open_tags[mark.name].append(len(siblings))
    siblings.append(empty_node(NODE_NAMES.get(mark.role, OPAQUE), mark.start, mark.end))


def close_element(end_tag: SyntaxMark, siblings: list[Node], open_tags: dict[str, list[int]]) -> None:
    """Replace the last open tag of that name, and the siblings after it, with one element."""
    name = end_tag.name
    index = open_tags[name].pop()
    start_tag, *children = siblings[index:]
    if children:  # tags that are still open among them can never be closed
        for indexes in open_tags.values():
            while indexes and indexes[-1] > index:
                indexes.pop()

    if name in SUPERSCRIPT_OR_SUBSCRIPT:
        node_name = name
    elif name in CONTROLS or not is_html(name):
        node_name = ITEM
    else:
        node_name = "Html"
    siblings[index:] = [Node(node_name, start_tag.start, start_tag.end, end_tag.start, end_tag.end, children)]


def is_embedded(node: Node) -> bool:
    """Return whether the node stands in its sentence as one word."""
    return node.name in EMBEDDED_NODES or node.name == ICON


def text_ranges(nodes: list[Node], depth: int = 0) -> Iterator[Range]:
    """Yield the ranges of the running text in and under the nodes, in order."""
    check_depth(depth)  # the parser has not seen how tags nest
    for node in nodes:
        if node.name == TEXT:
            yield node.start, node.end
        elif not is_embedded(node):
            yield from text_ranges(node.children, depth + 1)
