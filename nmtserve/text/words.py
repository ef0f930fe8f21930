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
    """A word of a translation, with what stands before it and its links to the source."""

    gap: str  # the whitespace and markup before it
    text: str  # empty only where a gap has no word after it
    sources: tuple[Range, ...] = ()  # the words it translates; none if the model attended to nothing clearly
    anchor: int = 0  # the likeliest place in the source, even then


def join(words: Iterable[Word]) -> str:
    """Return the text that the words and their gaps spell."""
    return "".join([word.gap + word.text for word in words])


def find_words(pattern: regex.Pattern[str], text: str, start: int, end: int) -> Iterator[Range]:
    """Return the ranges of the matches of WORD or SPACED_WORD, by the faster engine where that will do."""
    if BEYOND_LATIN.search(text, start, end):
        return map(regex.Match.span, pattern.finditer(text, start, end))
    return map(re.Match.span, IN_LATIN[pattern].finditer(text, start, end))


def count_words(text: str) -> int:
    """Return about as many words as `align` counts."""
    count = len(text.split())
    if text.isascii():
        return count
    _, unspaced_characters = UNSPACED_CHARACTER.subn("", text)
    return count + unspaced_characters


def copy_words(text: str, start: int, end: int, visible: str | None = None, shift: int = 0) -> list[Word]:
    """Return text[start:end] as its own translation, in which each word is linked to itself.

    `visible` is the text with its markup blanked out, and `shift` is where the text starts in the source.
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
    """Return the words as one list, in which only the last can be empty. The next word takes an empty one's gap."""
    words = []
    gaps = []
    for part in parts:
        for word in part:
            if not word.text:
                gaps.append(word.gap)
            elif gaps:
                words.append(Word("".join(gaps) + word.gap, word.text, word.sources, word.anchor))
                gaps.clear()
            else:
                words.append(word)
    if any(gaps):
        words.append(Word("".join(gaps), ""))
    return words


class WordIndex:
    """The starts and ends of a text's words, numbered as `align` numbers them."""

    def __init__(self, visible: str) -> None:
        self.visible = visible
        edges = array("i", chain.from_iterable(find_words(SPACED_WORD, visible, 0, len(visible))))
        edges.extend((PAST_ANY_TEXT, PAST_ANY_TEXT))  # so that a search needs no check for the end
        self.starts = edges[::2]
        self.ends = edges[1::2]
        self._last_word = -1
        self._last_has_letters = False

    def overlapping(self, start: int, end: int) -> range:
        """Return the numbers of the words that overlap a range."""
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def has_letters(self, word: int) -> bool:
        """Return whether the word with this number has a letter or a digit."""
        if word != self._last_word:  # a long word may be asked about for each of its characters
            self._last_word = word
            self._last_has_letters = any(map(str.isalnum, self.visible[self.starts[word] : self.ends[word]]))
        return self._last_has_letters
