"""Finds the words of a translation that stand for an element's text in the source."""

from bisect import bisect_left
from collections.abc import Container, Iterator

import regex

from nmtserve.text.markup.elements import InlineElement
from nmtserve.text.verbatim import EMBEDDED
from nmtserve.text.words import Range, Word

LETTER = regex.compile(rf"[\w{EMBEDDED}]")

# How far a word's alignment can be trusted. It counts that much for an element that it is anchored in.
EMBEDDED_CERTAINTY = 3.0
WORD_CERTAINTY = 1.0
WEAK_CERTAINTY = 0.3  # of punctuation, and of a word without a source
# A word that is anchored elsewhere counts against the element, by this multiple of its certainty.
SHARED_WORD_PENALTY = 0.2  # it is linked to the element too
OTHER_WORD_PENALTY = 1.1


class AlignedWords:
    """A translation's words, indexed by the positions in the source text that they came from.

    A stretch is a range of indexes into the words, with its end excluded.
    """

    def __init__(self, source_text: str, words: list[Word]) -> None:
        self._source_text = source_text
        self._words = words
        self._anchors = sorted(word.anchor for word in words if word.text)

        links = set()
        for index, word in enumerate(words):
            if word.text:
                links.add((word.anchor, index))
                for start, _ in word.sources:
                    links.add((start, index))
        self._links = sorted(links)

        # For each position in the source, where the word around it starts: a tag may open in mid-word.
        self._word_start = list(range(len(source_text) + 1))
        for start, end in {source for word in words for source in word.sources}:
            self._word_start[start:end] = [start] * (end - start)

    def linked_to(self, element: InlineElement, bounds: Range) -> set[int]:
        """Return the indexes, within the bounds, of the words that have a source or their anchor in the element."""
        first, last = bounds
        first_link = bisect_left(self._links, (self._word_start[element.start], 0))
        last_link = bisect_left(self._links, (element.end, 0))
        return {index for _, index in self._links[first_link:last_link] if first <= index < last}

    def gap_for(self, position: int) -> int:
        """Return the gap with as many words before it as come from before `position`: exact between sentences."""
        return bisect_left(self._anchors, position)

    def best_stretch(self, element: InlineElement, bounds: Range, taken: Container[int]) -> Range | None:
        """Return the stretch of free words that best translates the element's text, if any does."""
        if not self.has_text(element):
            return None
        linked = self.linked_to(element, bounds)
        if not linked:
            return None

        copy = self._copied_stretch(element, linked)
        if copy and not any(index in taken for index in range(*copy)):
            return copy

        best = self._heaviest_stretch(element, linked, taken)
        if best and not self.has_letters(*best) and self.source_has_letters(element):
            return None
        return best

    def _copied_stretch(self, element: InlineElement, linked: set[int]) -> Range | None:
        """Return the stretch in which the element's very characters have come back, side by side and in order."""
        copies = [index for index in sorted(linked) if self._is_copied_from(element, self._words[index])]
        copied_text = "".join([self._words[index].text for index in copies])
        if copied_text != "".join(self._content(element).split()):
            return None
        start = copies[0]
        end = copies[-1] + 1
        return (start, end) if end - start == len(copies) else None

    def _is_copied_from(self, element: InlineElement, word: Word) -> bool:
        if len(word.sources) != 1:
            return False
        [(start, end)] = word.sources
        return element.start <= start < element.end and self._source_text[start:end] == word.text

    def _heaviest_stretch(self, element: InlineElement, linked: set[int], taken: Container[int]) -> Range | None:
        """Return the free stretch in which the element's own words most outweigh the others (Kadane's algorithm)."""
        best = None
        best_total = 0.0
        start = 0
        total = 0.0
        for index, weight in self._weights(element, linked):
            if total <= 0:
                start = index
                total = 0.0
            total = 0.0 if index in taken else total + weight
            if total > best_total:
                best = start, index + 1
                best_total = total
        return best

    def _weights(self, element: InlineElement, linked: set[int]) -> Iterator[tuple[int, float]]:
        """Yield each index from the first linked word to the last, with how much it counts for the element."""
        start = self._word_start[element.start]
        for index in range(min(linked), max(linked) + 1):
            word = self._words[index]
            certainty = certainty_of(word)
            if start <= word.anchor < element.end or len(linked) == 1:
                yield index, certainty
            elif index in linked:
                yield index, -certainty * SHARED_WORD_PENALTY
            else:
                yield index, -certainty * OTHER_WORD_PENALTY

    def has_letters(self, start: int, end: int) -> bool:
        """Return whether a stretch of the translation is more than punctuation."""
        return any(LETTER.search(self._words[index].text) for index in range(start, end))

    def source_has_letters(self, element: InlineElement) -> bool:
        return any(map(str.isalnum, self._content(element)))

    def has_text(self, element: InlineElement) -> bool:
        """Return whether the element covers more than whitespace in the source."""
        return bool(self._content(element).strip())

    def _content(self, element: InlineElement) -> str:
        return self._source_text[element.start : element.end]


def certainty_of(word: Word) -> float:
    if EMBEDDED in word.text:
        return EMBEDDED_CERTAINTY
    if word.sources and word.text[0].isalnum():
        return WORD_CERTAINTY
    return WEAK_CERTAINTY
