"""A page as its parser sees it, and the way back from there to the source."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from enum import Enum, auto

from nmtserve.text.markup.values import MarkupValue
from nmtserve.text.words import Range

# Punctuation, as the ends of what it stands for are, so that emphasis beside it works. It is no syntax of CommonMark.
STAND_IN = "%"


class Role(Enum):
    """What a mark is to the sentence around it."""

    WORD = auto()  # {{ site.title }}
    ICON = auto()  # a word, except at either end of a passage
    INVISIBLE = auto()  # <!-- more -->
    BREAK = auto()  # <td>, which no sentence runs across
    ATTRIBUTES = auto()  # { .button }, which belongs to the element before it
    START_TAG = auto()
    END_TAG = auto()


@dataclass(slots=True)
class SyntaxMark:
    """A piece of syntax that is not Markdown. It comes back as it is written, but for its values."""

    start: int
    end: int
    role: Role
    name: str = ""  # of a tag; in lower case if it is HTML's
    values: list[MarkupValue] = field(default_factory=list)


class View:
    """The source from `start` on, with replacements. They must be made in the order of the source."""

    def __init__(self, source: str, start: int) -> None:
        self._source = source
        self._parts: list[str] = []
        # Where each replacement lies. The first one is that of all before `start`, with nothing.
        self._view_starts = [0]
        self._view_ends = [0]
        self._source_starts = [0]
        self._source_ends = [start]
        self._marks: list[SyntaxMark] = []
        self._mark_positions: list[int] = []
        self.html_blocks: list[Range] = []  # of the source, where a backslash escapes nothing

    def replace(self, start: int, end: int, text: str) -> None:
        unchanged = self._source[self._source_ends[-1] : start]
        self._parts += [unchanged, text]
        view_start = self._view_ends[-1] + len(unchanged)
        self._view_starts.append(view_start)
        self._view_ends.append(view_start + len(text))
        self._source_starts.append(start)
        self._source_ends.append(end)

    def mask(self, mark: SyntaxMark) -> None:
        self.replace(mark.start, mark.end, STAND_IN)
        self._marks.append(mark)
        self._mark_positions.append(self._view_starts[-1])

    def text(self) -> str:
        return "".join(self._parts) + self._source[self._source_ends[-1] :]

    def marks_in(self, start: int, end: int) -> list[SyntaxMark]:
        """Return the marks in a range of the view."""
        return self._marks[bisect_left(self._mark_positions, start) : bisect_left(self._mark_positions, end)]

    def source_range(self, start: int, end: int) -> Range:
        """Return the range of the source that a range of the view stands for."""
        first = bisect_right(self._view_starts, start) - 1
        if start < self._view_ends[first]:
            source_start = self._source_starts[first]
        else:
            source_start = self._source_ends[first] + start - self._view_ends[first]

        last = max(bisect_left(self._view_starts, end) - 1, 0)
        source_end = self._source_ends[last] + max(end - self._view_ends[last], 0)
        return source_start, source_end

    def is_in_html_block(self, position: int) -> bool:
        """Return whether a position of the source lies in a block of HTML."""
        index = bisect_left(self.html_blocks, (position + 1,)) - 1
        return index >= 0 and position < self.html_blocks[index][1]
