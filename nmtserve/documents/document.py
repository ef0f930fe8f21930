"""What every format gives."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from nmtserve.contract.settings import Format


class Segment(NamedTuple):
    text: str
    format: Format
    place: str  # for a warning; a segment that is a whole file has its name here, or nothing
    is_whole_file: bool = False


Translations = Mapping[str, str]  # by a segment's text


class Paragraph(NamedTuple):
    """A segment of a text file, with the ranges that its translation is shared out over."""

    segment: Segment
    ranges: list[tuple[int, int]]
    write: Callable[[str], list[str]]  # from the translation to the text for each range


class Document(NamedTuple):
    segments: list[Segment]
    merge: Callable[[Translations, str], bytes]  # given the target language too
    paragraphs: Sequence[Paragraph] = ()  # of subtitles


def warnings_of(kinds: Iterable[str]) -> tuple[str, ...]:
    """Return each kind of warning once, in words."""
    return tuple(kind.replace("_", " ") for kind in dict.fromkeys(kinds))


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
