"""Running text without its tags, and where in it those tags lay."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.text.protect import Span
from nmtserve.text.words import Range

# Markdown's line breaks, with the marks that start the next line. Each is a kind of space that a translation keeps.
SOFT_BREAK = "\u205f"
HARD_BREAK = "\u2028"

# How a passage escapes characters: with entities, not at all (inside CDATA), or with backslashes and entities.
Syntax = Literal["markup", "literal", "markdown"]


class Tag(Struct, gc=False):
    """A start or end tag in a passage. Each start tag has an end tag, which is empty if the source has none."""

    position: int  # in the passage's text
    start: int  # in the page
    end: int
    opens: bool
    markup: str = ""  # what to write instead of page[start:end], if that will not do


class Passage(Struct):
    """The text of neighbouring inline nodes, with its entities decoded."""

    text: str
    start: int  # in the page
    source: str  # the page from there on, as far as the passage goes
    starts: "array[int]"  # where each character of `text` starts and ends in the page
    ends: "array[int]"
    tags: list[Tag]
    entities: dict[str, str]  # how the source spelled each escaped character
    syntax: Syntax
    kept: list[Span] = []  # superscripts and subscripts, with the formula that they are part of

    def place(self, start: int, end: int) -> Range:
        """Return where a range of `text` lies in the page."""
        return self.starts[start], self.ends[end - 1]

    def written(self, start: int, end: int) -> str:
        """Return a range of the page, as it is written there."""
        return self.source[start - self.start : end - self.start]

    def element_ranges(self) -> list[Range]:
        """Return the distinct ranges of `text` that lie under an element, in order."""
        ranges = set()
        starts = []
        for tag in self.tags:
            if tag.opens:
                starts.append(tag.position)
            elif starts:  # in a piece of a passage, a tag may lack its partner
                ranges.add((starts.pop(), tag.position))
        return sorted(ranges)

    def with_whole_elements(self, ranges: Iterable[Range]) -> list[Range]:
        """Widen and join ranges of `text` until no element, and no tag, belongs to two of them."""
        tag_positions = {tag.position for tag in self.tags}
        joined: list[Range] = []
        for start, end in sorted([*ranges, *self._outermost_elements()]):
            if joined:
                previous_start, previous_end = joined[-1]
                shares_a_tag = start == previous_end and start in tag_positions
                if start < previous_end or shares_a_tag:
                    joined[-1] = previous_start, max(previous_end, end)
                    continue
            joined.append((start, end))
        return joined

    def _outermost_elements(self) -> Iterator[Range]:
        """Yield the range of `text` under each element that lies inside no other."""
        depth = 0
        start = 0
        for tag in self.tags:
            if depth == 0:
                start = tag.position
            depth += 1 if tag.opens else -1
            if depth == 0:
                yield start, tag.position

    def pieces(self, ranges: Iterable[Range]) -> Iterator["Passage"]:
        """Yield a passage for each range of `text`, with the tags in and beside it. The ranges must be in order."""
        positions = [tag.position for tag in self.tags]
        tags_used = 0
        for start, end in ranges:
            first_tag = max(tags_used, bisect_left(positions, start))  # a tag between two ranges goes to the first
            tags_used = bisect_right(positions, end)
            yield self._piece(start, end, self.tags[first_tag:tags_used])

    def _piece(self, start: int, end: int, tags: list[Tag]) -> "Passage":
        page_start, page_end = self.place(start, end)
        if tags:
            page_start = min(page_start, tags[0].start)
            page_end = max(page_end, tags[-1].end)

        text = self.text[start:end]
        escaped_characters = self.entities.keys() & {*text, *"&<>"}
        return Passage(
            text=text,
            start=page_start,
            source=self.written(page_start, page_end),
            starts=self.starts[start:end],
            ends=self.ends[start:end],
            tags=[replace(tag, position=tag.position - start) for tag in tags],
            entities={character: self.entities[character] for character in escaped_characters},
            syntax=self.syntax,
        )
