"""Gives each element one stretch of words, inside its parent's and beside its siblings'.

So every tag comes back once and properly nested, whatever the alignment says.
"""

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

import regex

from nmtserve.text.markup.alignment import AlignedWords
from nmtserve.text.markup.elements import InlineElement
from nmtserve.text.words import Range, Word

SPACE = regex.compile(r"\s+")
NEAREST_FIRST = 0, -1, 1, -2, 2, -3, 3, -4, 4


class PlacedTag(NamedTuple):
    """Markup in the gap before a word, and how much whitespace stood on either side of it in the source."""

    markup: str
    spaces_before: int
    spaces_after: int
    opens: bool


class SiblingStretches:
    """Which of their parent's words each of some sibling elements covers. A sibling is known by its index."""

    def __init__(self, bounds: Range) -> None:
        self.bounds = bounds  # the parent's stretch
        self.stretches: dict[int, Range] = {}  # by sibling
        self.owners: dict[int, int] = {}  # the sibling over each word that is taken

    def assign(self, sibling: int, stretch: Range) -> None:
        self.stretches[sibling] = stretch
        self.owners.update(dict.fromkeys(range(*stretch), sibling))

    def shrink(self, sibling: int, stretch: Range) -> None:
        """Leave a sibling only that part of its stretch, and free its other words."""
        start, end = stretch
        for index in range(*self.stretches[sibling]):
            if not start <= index < end:
                del self.owners[index]
        self.stretches[sibling] = stretch

    def free_gap(self, gap: int) -> int:
        """Return the gap, moved into the bounds, and to the end of a sibling that it would lie inside."""
        first, last = self.bounds
        gap = min(max(gap, first), last)
        if gap not in self.owners:
            return gap
        start, end = self.stretches[self.owners[gap]]
        return end if start < gap else gap


class Layout:
    """The gap that each tag goes into. Gap n lies before word n, and the last word is empty."""

    def __init__(self, text: str, words: list[Word], elements: list[InlineElement], is_last_try: bool = False) -> None:
        self.is_short_of_words = False  # whether an element that had words has none now
        self._is_last_try = is_last_try
        self._text = text
        self._words = words
        self._aligned = AlignedWords(text, words)
        self._spaces = [(0, 0), *(space.span() for space in SPACE.finditer(text))]
        self._tags: dict[int, list[PlacedTag]] = defaultdict(list)  # by gap
        self._place(elements, (0, len(words) - 1))

    def gaps(self, escapes: dict[int, str]) -> dict[int, str]:
        """Return the text of each gap that has tags. `escapes` is a table for str.translate."""
        return {gap: self._gap_text(gap, escapes) for gap in self._tags}

    def _gap_text(self, gap: int, escapes: dict[int, str]) -> str:
        """Return the gap's whitespace, with each tag placed in it as it was in the whitespace of the source."""
        whitespace = self._words[gap].gap
        parts = []
        position = 0
        for tag in self._tags[gap]:
            wanted = len(whitespace) - tag.spaces_after if tag.opens else tag.spaces_before
            tag_position = max(position, wanted)
            parts += [whitespace[position:tag_position].translate(escapes), tag.markup]
            position = tag_position
        parts.append(whitespace[position:].translate(escapes))
        return "".join(parts)

    def _place(self, elements: list[InlineElement], bounds: Range) -> None:
        """Put the tags of sibling elements, and of all inside them, around words within the bounds."""
        if not elements:
            return
        stretches = self._share_out(elements, bounds)
        for sibling in sorted(stretches, key=lambda sibling: (stretches[sibling], sibling)):
            element = elements[sibling]
            start, end = stretches[sibling]
            self._tags[start].append(PlacedTag(element.opening, *self._spaces_around(element.start), opens=start < end))
            self._place(element.children, (start, end))
            if element.closing:
                self._tags[end].append(PlacedTag(element.closing, *self._spaces_around(element.end), opens=False))

    def _share_out(self, elements: list[InlineElement], bounds: Range) -> dict[int, Range]:
        """Return a stretch for each sibling: its aligned words, or else a spare word, or else an empty stretch."""
        siblings = SiblingStretches(bounds)
        for sibling, element in enumerate(elements):
            if stretch := self._aligned.best_stretch(element, bounds, taken=siblings.owners):
                siblings.assign(sibling, stretch)

        # Nothing aligned to these. A link around a neighbour can still be clicked; an empty one cannot.
        for sibling, element in enumerate(elements):
            if sibling not in siblings.stretches and self._aligned.has_text(element):
                index = self._spare_word(element, siblings)
                if index is not None:
                    siblings.assign(sibling, (index, index + 1))
                elif self._aligned.source_has_letters(element):
                    self.is_short_of_words = True

        for sibling, element in enumerate(elements):
            if sibling not in siblings.stretches:
                gap = siblings.free_gap(self._aligned.gap_for(element.start))
                siblings.assign(sibling, (gap, gap))
        return siblings.stretches

    def _spare_word(self, element: InlineElement, siblings: SiblingStretches) -> int | None:
        """Return the nearest word that is free, or that a sibling can do without, which then gives it up."""
        first, last = siblings.bounds
        needs_letters = self._aligned.source_has_letters(element)
        for index in self._candidate_words(element, siblings.bounds, needs_letters):
            if not first <= index < last:
                continue
            if needs_letters and not self._aligned.has_letters(index, index + 1):
                continue
            if index not in siblings.owners:
                return index
            if needs_letters and self._take_from_sibling(index, siblings):
                return index
        return None

    def _candidate_words(self, element: InlineElement, bounds: Range, needs_letters: bool) -> list[int]:
        """Return the indexes of the words that an element without a stretch might cover, best first."""
        linked = self._aligned.linked_to(element, bounds)
        centre = self._likeliest_word(element, linked, bounds)
        nearby = [centre + step for step in NEAREST_FIRST] if needs_letters else [centre]

        # A part of its own word is better than a neighbour, and the next try can cut that word.
        nearby_linked = [index for index in nearby if index in linked]
        if not any(self._aligned.has_letters(index, index + 1) for index in nearby_linked):
            return nearby
        if self._is_last_try:
            return nearby_linked + [index for index in nearby if index not in linked]
        return nearby_linked

    def _likeliest_word(self, element: InlineElement, linked: set[int], bounds: Range) -> int:
        if not linked:
            first, last = bounds
            return min(max(self._aligned.gap_for(element.start), first), last - 1)

        # It shares these words with a sibling, and takes the side on which its own text was.
        sources = self._words[max(linked)].sources
        is_after_sibling = not sources or sources[0][0] < element.start
        return max(linked) if is_after_sibling else min(linked)

    def _take_from_sibling(self, index: int, siblings: SiblingStretches) -> bool:
        """Free a word if it is the first or last with letters of a sibling that has more, and return whether it is."""
        owner = siblings.owners[index]
        start, end = siblings.stretches[owner]
        before = start, index
        after = index + 1, end
        has_letters_before = self._aligned.has_letters(*before)
        if has_letters_before == self._aligned.has_letters(*after):
            return False
        siblings.shrink(owner, before if has_letters_before else after)
        return True

    def _spaces_around(self, position: int) -> tuple[int, int]:
        """Return how many characters of whitespace lie before and after a position in the source."""
        start, end = self._spaces[bisect_right(self._spaces, (position, len(self._text))) - 1]
        if position > end:
            return 0, 0
        return position - start, end - position
