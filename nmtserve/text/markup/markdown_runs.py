"""Cuts the inline nodes of a block of Markdown where a site's syntax ends a sentence."""

from collections.abc import Iterator

import regex

from nmtserve.text.markup.dialects.view import Role
from nmtserve.text.markup.markdown_tree import TEXT_NODES, MarkNode
from nmtserve.text.markup.tree import OPAQUE, TEXT, Node, text_node

ICON = "Icon"
ITEM = "Item"  # a link of HTML's, or a component
EDGE_NODES = ICON, OPAQUE

LINE_BREAK = r"\\?\r?\n[ \t>]*+"
LEADING_SPACE = regex.compile(rf"(?:[ \t]|{LINE_BREAK})*+")
TRAILING_SPACE = regex.compile(r"(?r)(?:[ \t]|\\?\r?\n[ \t>]*)*")  # (?r) matches backwards


def split_at_breaks(nodes: list[Node]) -> Iterator[list[Node]]:
    """Yield the parser's nodes between the marks that no sentence runs across."""
    part: list[Node] = []
    for node in nodes:
        if is_break(node, part):
            yield part
            part = []
        else:
            part.append(node)
    yield part


def is_break(node: Node, before: list[Node]) -> bool:
    if not isinstance(node, MarkNode):
        return False
    if node.mark.role is Role.ATTRIBUTES:  # after text, they are those of the heading, cell or paragraph
        return not before or before[-1].name in TEXT_NODES
    return node.mark.role is Role.BREAK


def split_into_items(source: str, nodes: list[Node]) -> Iterator[list[Node]]:
    """Yield the nodes in parts, cut between items that stand side by side as those of a menu do."""
    part: list[Node] = []
    for node in nodes:
        if node.name == ITEM and ends_with_item(source, part):
            yield part
            part = []
        part.append(node)
    yield part


def ends_with_item(source: str, nodes: list[Node]) -> bool:
    for node in reversed(nodes):
        if not is_space(source, node):
            return node.name == ITEM
    return False


def is_space(source: str, node: Node) -> bool:
    return node.name == TEXT and bool(LEADING_SPACE.fullmatch(source, node.start, node.end))


def trimmed(source: str, nodes: list[Node]) -> list[Node]:
    """Return the nodes without what must stay at either end: space, icons, lone tags, and an item around them all."""
    run = without_edges(source, nodes)
    while len(run) == 1 and run[0].name == ITEM:
        run = without_edges(source, run[0].children)
    if not run:
        return []

    first = run[0]
    if first.name == TEXT and (space := LEADING_SPACE.match(source, first.start, first.end)):
        run[0] = text_node(space.end(), first.end)
    last = run[-1]
    if last.name == TEXT and (space := TRAILING_SPACE.match(source, last.start, last.end)):
        run[-1] = text_node(last.start, space.start())
    return run


def without_edges(source: str, nodes: list[Node]) -> list[Node]:
    inner = [index for index, node in enumerate(nodes) if not (node.name in EDGE_NODES or is_space(source, node))]
    return nodes[inner[0] : inner[-1] + 1] if inner else []
