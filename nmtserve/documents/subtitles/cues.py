"""What the formats of subtitles have in common: cues, their times, and a syntax for their text."""

from collections.abc import Callable
from typing import NamedTuple

import regex

LINE = regex.compile(r"(?P<text>[^\r\n]*)(?P<ending>\r\n?|\n|\Z)")
TIME = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}(?:[.,]\d{1,3})?"  # 00:01:02,500 or 01:02.5
SPACES_BEFORE_BREAK = r"(?:(?<! ) +)?"  # tried only from the first of them, to take linear time
LONGEST_PAUSE = 3.0  # in seconds, between two cues that belong together


class Cue(NamedTuple):
    """Text that is on the screen for a time."""

    start: int  # of its text in the file
    end: int
    start_time: float  # in seconds
    end_time: float
    voice: str  # a sentence goes on only within one
    line_number: int


class CueSyntax(NamedTuple):
    """How a format writes the text of a cue."""

    tag: regex.Pattern[str]  # its groups `starts` and `ends` name a range, such as the i of italics
    line_break: regex.Pattern[str]
    unescape: Callable[[str], str]
    escape: Callable[[str], str]
    wraps_by_itself: bool = False  # whether players break a long line


def seconds(time: str) -> float:
    """Return a match of TIME in seconds."""
    fields = time.replace(",", ".").split(":")
    return sum(float(field) * 60.0**power for power, field in enumerate(reversed(fields)))
