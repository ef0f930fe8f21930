"""The spacing of a JSON file."""

import re
from typing import NamedTuple

from nmtserve.documents.catalogues.edits import space_before
from nmtserve.documents.catalogues.json.syntax import JsonValue

INDENTED_BREAK = re.compile(rb"\r?\n([ \t]*)")


class ListLayout(NamedTuple):
    """What stands before, between and after the items of a list."""

    opening: bytes
    separator: bytes
    closing: bytes


class Indentation(NamedTuple):
    """The space before the first member of the source, and of the output."""

    source: bytes = b""
    output: bytes = b""

    def converted(self, text: bytes) -> bytes:
        """Return a part of the source with the output's indentation and line ends."""
        source_step = self.source.lstrip(b"\r\n")
        output_step = self.output.lstrip(b"\r\n")
        are_both_indented = b"\n" in self.source and b"\n" in self.output and source_step
        if self.source == self.output or not are_both_indented:
            return text
        newline = self.output.removesuffix(output_step)
        return INDENTED_BREAK.sub(lambda found: newline + output_step * (len(found[1]) // len(source_step)), text)


def first_gap(data: bytes, parent: JsonValue) -> bytes:
    """Return the space before a container's first member."""
    first = next(iter(parent.members.values()), None)
    return space_before(data, first.key_start) if first else b""


def list_layout(data: bytes, parent: JsonValue) -> ListLayout:
    """Return the layout of a list that has items."""
    items = list(parent.members.values())
    gap = space_before(data, items[-1].start)
    if len(items) == 1:
        gap = gap or b" "
    return ListLayout(data[parent.start : items[0].start], b"," + gap, data[items[-1].end : parent.end])
