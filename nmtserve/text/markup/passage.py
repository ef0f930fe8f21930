"""Running text without its tags, and which tags lay over which words."""

import html
from collections.abc import Callable
from dataclasses import dataclass, field

import regex

from nmtserve.text.markup.tree import CDATA, OPAQUE, TEXT, Node
from nmtserve.text.protect import EMBEDDED

UNSEEN = frozenset((OPAQUE, "script", "style"))
ENTITY = regex.compile(r"&(?:#\d{1,8}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z_][\w.-]{0,31});")


@dataclass(slots=True)
class Element:
    """Inline markup over passage.text[start:end]."""

    opening: str
    closing: str
    start: int
    end: int
    children: list["Element"] = field(default_factory=list)


class Passage:
    """The text of neighbouring inline nodes, with its entities decoded."""

    def __init__(self, source: str, nodes: list[Node], is_embedded: Callable[[Node], bool]) -> None:
        """`is_embedded` picks the elements that stand in the sentence as one word."""
        self._source, self._is_embedded = source, is_embedded
        self.escaped = nodes[0].name != CDATA
        self.start = nodes[0].start if self.escaped else nodes[0].content_start
        self.end = nodes[-1].end if self.escaped else nodes[0].content_end
        self.starts: list[int] = []  # where each character of `text` starts and ends in the source
        self.ends: list[int] = []
        self.entities: dict[str, str] = {}  # how the source spelled each escaped character
        self._parts: list[str] = []
        self.elements = self._add(nodes)
        self.text = "".join(self._parts)

    def place(self, start: int, end: int) -> tuple[int, int]:
        """Where a range of `text` lies in the source."""
        return self.starts[start], self.ends[end - 1]

    def _add(self, nodes: list[Node]) -> list[Element]:
        elements = []
        for node in nodes:
            here = len(self.starts)
            if node.name in (TEXT, CDATA):
                self._add_text(node.content_start, node.content_end)
            elif node.name in UNSEEN:
                elements.append(Element(self._source[node.start : node.end], "", here, here))
            elif self._is_embedded(node):
                self._add_character(EMBEDDED, node.start, node.end)
            else:
                opening, closing = (
                    self._source[node.start : node.content_start],
                    self._source[node.content_end : node.end],
                )
                children = self._add(node.children)
                elements.append(Element(opening, closing, here, len(self.starts), children))
        return elements

    def _add_text(self, start: int, end: int) -> None:
        for entity in ENTITY.finditer(self._source, start, end) if self.escaped else ():
            self._add_literal(start, entity.start())
            character = html.unescape(entity[0])
            if len(character) == 1:
                self.entities.setdefault(character, entity[0])
            self._add_character(character if len(character) == 1 else EMBEDDED, *entity.span())
            start = entity.end()
        self._add_literal(start, end)

    def _add_literal(self, start: int, end: int) -> None:
        self._parts.append(self._source[start:end])
        self.starts += range(start, end)
        self.ends += range(start + 1, end + 1)

    def _add_character(self, character: str, start: int, end: int) -> None:
        self._parts.append(character)
        self.starts.append(start)
        self.ends.append(end)
