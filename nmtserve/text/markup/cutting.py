"""Cuts a translation's words where tags may have to stand inside them."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from msgspec.structs import replace

from nmtserve.text.markup.passage import Passage
from nmtserve.text.words import Range, Word

SHORTEST_COMPOUND = 4  # letters


def cut_at_tags(passage: Passage, words: list[Word]) -> list[Word]:
    """Cut a copied word where its tags were, and a compound at its last hyphen if a tag parts its source words."""
    text = passage.text
    tag_positions = sorted({tag.position for tag in passage.tags})
    result: list[Word] = []
    for word in words:
        if not word.sources:
            result.append(word)
            continue

        original = find_original(word, text)
        start, end = original or (word.sources[0][0], word.sources[-1][1])
        tags_inside = tag_positions[bisect_right(tag_positions, start) : bisect_left(tag_positions, end)]
        if tags_inside and original:
            result += cut_copy(word, text, [start, *tags_inside, end])
        elif tags_inside and len(word.sources) > 1 and "-" in word.text.strip("-"):
            result += cut_at_last_hyphen(word)
        else:
            result.append(word)
    return result


def find_original(word: Word, source_text: str) -> Range | None:
    """Return the first of the word's sources that is spelled as the word is."""
    for start, end in word.sources:
        if source_text[start:end] == word.text:
            return start, end
    return None


def cut_copy(word: Word, source_text: str, edges: list[int]) -> list[Word]:
    """Cut a copied word into the parts between these positions of the source: H2O into H, 2 and O."""
    parts = []
    gap = word.gap
    for start, end in pairwise(edges):
        parts.append(Word(gap, source_text[start:end], sources=((start, end),), anchor=start))
        gap = ""
    return parts


def cut_at_last_hyphen(word: Word) -> list[Word]:
    """Give the last part of a compound its last source word, and the rest the others: Call, - and Center."""
    head, hyphen, tail = word.text.rpartition("-")
    source_starts = [start for start, _ in word.sources]
    parts = [
        Word(word.gap, head, sources=word.sources[:-1], anchor=source_starts[0]),
        Word("", hyphen, sources=(), anchor=source_starts[-2]),
    ]
    if tail:
        parts.append(Word("", tail, sources=word.sources[-1:], anchor=source_starts[-1]))
    return parts


def cut_in_halves(words: list[Word]) -> list[Word]:
    """Cut every long word in two. This is the last resort where the texts of two links have become one word."""
    result = []
    for word in words:
        cut = likely_seam(word)
        if cut and len(word.text) >= SHORTEST_COMPOUND and word.text.isalpha():
            result += [replace(word, text=word.text[:cut]), replace(word, gap="", text=word.text[cut:])]
        else:
            result.append(word)
    return result


def likely_seam(word: Word) -> int:
    """Return where the first part of a compound ends, given that its parts are about as long as their sources."""
    source_lengths = [end - start for start, end in word.sources]
    if len(source_lengths) < 2:
        return len(word.text) // 2
    return len(word.text) * source_lengths[0] // sum(source_lengths)
