"""A translation is a list of words, each of which knows where in the source it came from."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import regex

Range = tuple[int, int]  # code points, end excluded

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[\w--[{UNSPACED}\u200d\ufe0f]]"  # or digit, of a script that puts spaces between words

# What `align` counts as a word. Without spaces to go by, it is one character.
SPACED_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|[^\s{UNSPACED}]+")
# Inside, punctuation stands apart, so that a tag can close before a full stop.
WORD = regex.compile(rf"{LETTER}+(?:[-'’]{LETTER}+|(?<=\d)[.,:]\d+)*|\S\p{{M}}*", regex.V1)


class Word(NamedTuple):
    gap: str  # the whitespace and markup before it
    text: str  # empty only where a gap has no word after it
    sources: tuple[Range, ...] = ()  # the words it translates; none if the model attended to nothing clearly
    anchor: int = 0  # the likeliest place in the source, even then


def join(words: Iterable[Word]) -> str:
    return "".join([word.gap + word.text for word in words])


def copy_words(text: str, start: int, end: int, visible: str | None = None) -> list[Word]:
    """text[start:end] as its own translation. `visible` is the text with its markup blanked out."""
    words = []
    for match in SPACED_WORD.finditer(visible or text, start, end):
        words.append(Word(text[start : match.start()], match[0], (match.span(),), match.start()))
        start = match.end()
    if start < end:
        words.append(Word(text[start:end], "", (), start))
    return words


def concatenate(parts: Iterable[list[Word]]) -> list[Word]:
    """One list, in which only the last word can be empty."""
    words, gap = [], ""
    for part in parts:
        for word in part:
            if not word.text:
                gap += word.gap
            else:
                words.append(Word(gap + word.gap, word.text, word.sources, word.anchor) if gap else word)
                gap = ""
    return [*words, Word(gap, "")] if gap else words


class WordIndex:
    """Numbers the words of a text as `align` does."""

    def __init__(self, visible: str) -> None:
        self.visible = visible
        self.ranges: list[Range] = [match.span() for match in SPACED_WORD.finditer(visible)]
        self._ends = [end for _, end in self.ranges]

    def under(self, start: int, end: int) -> range:
        first = last = bisect_right(self._ends, start)
        while last < len(self.ranges) and self.ranges[last][0] < end:
            last += 1
        return range(first, last)
