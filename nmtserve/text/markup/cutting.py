"""Cuts a translation's words where tags may have to stand inside them."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from msgspec.structs import replace

from nmtserve.text.markup.passage import Passage
from nmtserve.text.words import Range, Word


def is_copy(word: Word, text: str) -> bool:
    return len(word.sources) == 1 and text[slice(*word.sources[0])] == word.text


def cut_at_tags(passage: Passage, words: list[Word]) -> list[Word]:
    """A copy is cut where its tags were, and a compound at its hyphens if a tag parts its sources."""
    positions, result = sorted({tag.position for tag in passage.tags}), []
    for word in words:
        sources = word.sources
        if len(sources) > 1 and (same := [each for each in sources if passage.text[slice(*each)] == word.text]):
            sources = (same[0],)
        start, end = (sources[0][0], sources[-1][1]) if sources else (0, 0)
        inside = positions[bisect_right(positions, start) : bisect_left(positions, end)]
        parts: list[tuple[str, tuple[Range, ...]]]
        if inside and len(sources) == 1 and passage.text[start:end] == word.text:
            parts = [(passage.text[a:b], ((a, b),)) for a, b in pairwise([start, *inside, end])]
        elif inside and len(sources) > 1 and "-" in word.text.strip("-"):
            head, _, tail = word.text.rpartition("-")
            parts = [(head, sources[:-1]), ("-", ()), (tail, sources[-1:])]
        else:
            result.append(word)
            continue
        result += [
            Word("" if index else word.gap, text, own, own[0][0] if own else sources[-2][0])
            for index, (text, own) in enumerate(parts)
            if text
        ]
    return result


def halved(words: list[Word]) -> list[Word]:
    """The last resort where two links have become one word."""
    result = []
    for word in words:
        # A compound's parts are about as long as their sources.
        first, *others = [end - start for start, end in word.sources] or [1]
        cut = len(word.text) * first // (first + (sum(others) or first))
        if len(word.text) > 3 and cut and word.text.isalpha():
            result += [replace(word, text=word.text[:cut]), replace(word, gap="", text=word.text[cut:])]
        else:
            result.append(word)
    return result
