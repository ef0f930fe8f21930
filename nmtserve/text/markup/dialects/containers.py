"""Indentation that only shows what a line is inside of, and that CommonMark would take for code."""

import sys
from collections import Counter
from typing import NamedTuple

TAB_WIDTH = 4
CODE_INDENT = 4
ANY_INDENT = sys.maxsize


class Container(NamedTuple):
    """An admonition, or an element between two tags."""

    name: str
    indent: int  # of its first line in the source
    view_indent: int  # and in the view
    body_indent: int  # how much further its body may be indented, to no effect
    least_indent: int  # a line with less is outside it


PAGE = Container("", indent=0, view_indent=0, body_indent=0, least_indent=0)


class Containers:
    """The containers that are open at a line."""

    def __init__(self) -> None:
        self._stack = [PAGE]
        self._open_counts: Counter[str] = Counter()  # by name, so that a stray end tag needs no search of the stack
        self._indent = 0
        self._view_indent = 0
        self._flush_with: int | None = None  # the view's indentation of every line up to the next blank one

    def close_outside(self, indent: int) -> bool:
        """Close the containers that a line so indented is outside of, and return whether there were any."""
        depth = len(self._stack)
        while indent < self._stack[-1].least_indent:
            self._pop()
        return len(self._stack) < depth

    def enter_line(self, indent: int) -> int:
        """Return the indentation that the view gives the next line."""
        container = self._stack[-1]
        surplus = max(indent - container.indent - container.body_indent, 0)
        view_indent = min(container.view_indent + surplus, indent)
        if self._flush_with is not None:
            view_indent = min(view_indent, self._flush_with)
        self._indent = indent
        self._view_indent = view_indent
        return view_indent

    def flush_until_blank_line(self) -> None:
        """Indent no line further than the present one, as in a block of HTML."""
        if self._flush_with is None:
            self._flush_with = self._view_indent

    def end_flush(self) -> None:
        self._flush_with = None

    def open_indented(self, marker_width: int) -> None:
        """Open a container whose body is the indented lines after the present one, which may start a list item."""
        indent = self._indent + marker_width
        self._push(Container("", indent, self._view_indent + marker_width, CODE_INDENT, least_indent=indent + 1))

    def open_element(self, name: str, body_indent: int) -> None:
        self._push(Container(name, self._indent, self._view_indent, body_indent, self._stack[-1].least_indent))

    def close_element(self, name: str) -> None:
        """Close the innermost element of that name, and all that is open inside it."""
        if self._open_counts[name]:
            while self._pop().name != name:
                pass

    def _push(self, container: Container) -> None:
        self._stack.append(container)
        self._open_counts[container.name] += 1

    def _pop(self) -> Container:
        container = self._stack.pop()
        self._open_counts[container.name] -= 1
        return container


def width_of(line_start: str) -> int:
    return len(line_start.expandtabs(TAB_WIDTH))
