"""A translation is a list of words, each of which knows where in the source it came from."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain

import regex
from msgspec import Struct

Range = tuple[int, int]  # code points, end excluded

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[\w--[{UNSPACED}\u200d\ufe0f]]"  # or digit, of a script that puts spaces between words

# What `align` counts as a word. Without spaces to go by, it is one character.
SPACED_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|[^\s{UNSPACED}]+")
UNSPACED_CHARACTER = regex.compile(f"[{UNSPACED}]")
# Inside, punctuation stands apart, so that a tag can close before a full stop.
WORD = regex.compile(rf"{LETTER}+(?:[-'’]{LETTER}+|(?<=\d)[.,:]\d+)*|\S\p{{M}}*", regex.V1)
# For Latin letters and common punctuation, the standard library's engine finds the same words in half the time.
BEYOND_LATIN = re.compile(r"[^\t\n\r -~£«»À-ɏ‐-…€]")
IN_LATIN = {SPACED_WORD: re.compile(r"\S+"), WORD: re.compile(r"\w+(?:[-'’]\w+|(?<=\d)[.,:]\d+)*|\S")}
PAST_ANY_TEXT = 2**31 - 1


class Word(Struct, gc=False):
    gap: str  # the whitespace and markup before it
    text: str  # empty only where a gap has no word after it
    sources: tuple[Range, ...] = ()  # the words it translates; none if the model attended to nothing clearly
    anchor: int = 0  # the likeliest place in the source, even then


def join(words: Iterable[Word]) -> str:
    return "".join([word.gap + word.text for word in words])


def find_words(pattern: regex.Pattern[str], text: str, start: int, end: int) -> Iterator[Range]:
    if BEYOND_LATIN.search(text, start, end):
        return map(regex.Match.span, pattern.finditer(text, start, end))
    return map(re.Match.span, IN_LATIN[pattern].finditer(text, start, end))


def count_words(text: str) -> int:
    """About as many as `align` counts."""
    return len(text.split()) + (0 if text.isascii() else UNSPACED_CHARACTER.subn("", text)[1])


def copy_words(text: str, start: int, end: int, visible: str | None = None, shift: int = 0) -> list[Word]:
    """text[start:end] as its own translation. `visible` is the text with its markup blanked out.

    `shift` is where the text starts in the source.
    """
    words = []
    for match in SPACED_WORD.finditer(visible or text, start, end):
        first, last = match.span()
        words.append(Word(text[start:first], match[0], ((first + shift, last + shift),), first + shift))
        start = last
    if start < end:
        words.append(Word(text[start:end], "", (), start + shift))
    return words


def concatenate(parts: Iterable[list[Word]]) -> list[Word]:
    """One list, in which only the last word can be empty."""
    words, gaps = [], []
    for part in parts:
        for word in part:
            if not word.text:
                gaps.append(word.gap)
            elif gaps:
                words.append(Word("".join(gaps) + word.gap, word.text, word.sources, word.anchor))
                gaps.clear()
            else:
                words.append(word)
    return [*words, Word("".join(gaps), "")] if any(gaps) else words


class WordIndex:
    """Numbers the words of a text as `align` does."""

    def __init__(self, visible: str) -> None:
        self.visible = visible
        places = array("i", chain.from_iterable(find_words(SPACED_WORD, visible, 0, len(visible))))
        places.extend((PAST_ANY_TEXT, PAST_ANY_TEXT))  # so that a search needs no check for the end
        self.starts, self.ends = places[::2], places[1::2]
        self._last_asked = -1, False

    def under(self, start: int, end: int) -> range:
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def has_letters(self, word: int) -> bool:
        if self._last_asked[0] != word:  # a long word may be asked about for each of its characters
            self._last_asked = word, any(map(str.isalnum, self.visible[self.starts[word] : self.ends[word]]))
        return self._last_asked[1]
