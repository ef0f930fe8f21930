"""What every format gives."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from nmtserve.contract.settings import Format


class Segment(NamedTuple):
    text: str
    format: Format
    place: str  # for a warning; a segment that is a whole file has its name here, or nothing
    is_whole_file: bool = False


Translations = Mapping[str, str]  # by a segment's text


class Document(NamedTuple):
    segments: list[Segment]
    merge: Callable[[Translations, str], bytes]  # given the target language too


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
