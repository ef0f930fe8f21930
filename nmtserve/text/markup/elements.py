"""Pairs a passage's tags into a tree of inline elements."""

from msgspec import Struct

from nmtserve.text.markup.passage import Passage


class InlineElement(Struct):
    """Inline markup over passage.text[start:end]."""

    opening: str
    closing: str
    start: int
    end: int
    children: list["InlineElement"] = []


def elements_of(passage: Passage) -> list[InlineElement]:
    """Return the outermost elements.

    In a piece of a passage, a tag may lack its partner. It then covers no words, and keeps its place.
    """
    root = InlineElement(opening="", closing="", start=0, end=0)
    stack = [root]
    for tag in passage.tags:
        markup = tag.markup or passage.written(tag.start, tag.end)
        if tag.opens or stack[-1] is root:
            element = InlineElement(opening=markup, closing="", start=tag.position, end=tag.position)
            stack[-1].children.append(element)
            if tag.opens:
                stack.append(element)
        else:
            element = stack.pop()
            element.closing = markup
            element.end = tag.position

    while stack[-1] is not root:
        unclosed = stack.pop()
        stack[-1].children += unclosed.children
        unclosed.children = []
    return root.children
