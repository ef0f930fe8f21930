"""Gives each element one stretch of words, inside its parent's and beside its siblings'.

So every tag comes back once and properly nested, whatever the alignment says.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import regex
from msgspec import Struct

from nmtserve.text.markup.cutting import is_copy
from nmtserve.text.protect import EMBEDDED
from nmtserve.text.words import Range, Word

LETTER = regex.compile(rf"[\w{EMBEDDED}]")
SPACE = regex.compile(r"\s+")
NEAREST_FIRST = 0, -1, 1, -2, 2, -3, 3, -4, 4


class PlacedTag(NamedTuple):
    """Markup in the gap before a word, and the whitespace that stood on either side of it."""

    markup: str
    before: int
    after: int
    opens: bool


class InlineElement(Struct):
    """Inline markup over passage.text[start:end]."""

    opening: str
    closing: str
    start: int
    end: int
    children: list["InlineElement"] = []


class Layout:
    """Decides which gap each tag goes into. Gap n lies before word n."""

    def __init__(self, text: str, words: list[Word], elements: list[InlineElement], is_last_try: bool = False) -> None:
        self._is_last_try = is_last_try
        self.is_short_of_words = False  # whether an element that had words has none now
        self._text = text
        self._words = words
        self._tags: dict[int, list[PlacedTag]] = defaultdict(list)
        self._anchors = sorted(word.anchor for word in words if word.text)
        self._links = sorted(
            {
                (place, index)
                for index, word in enumerate(words)
                if word.text
                for place in (word.anchor, *(start for start, _ in word.sources))
            }
        )
        self._spaces = [(0, 0), *(space.span() for space in SPACE.finditer(text))]
        self._word_start = list(range(len(text) + 1))
        for start, end in {source for word in words for source in word.sources}:
            self._word_start[start:end] = [start] * (end - start)
        self._place(elements, 0, len(words) - 1)

    def _place(self, elements: list[InlineElement], first: int, last: int) -> None:
        """Lay siblings over the words first..last, last excluded."""
        taken: dict[int, int] = {}  # word: the sibling over it
        stretches: dict[int, Range] = {}
        for order, element in enumerate(elements):
            if stretch := self._best_stretch(element, first, last, taken):
                stretches[order] = stretch
                taken.update(dict.fromkeys(range(*stretch), order))
        for order, element in enumerate(elements):
            if order not in stretches and self._content(element).strip():
                # Nothing aligned to its words. A link around a neighbour can still be clicked; an empty one cannot.
                if (slot := self._spare_word(element, first, last, taken, stretches)) is not None:
                    stretches[order], taken[slot] = (slot, slot + 1), order
                else:
                    self.is_short_of_words |= self._had_letters(element)
        for order, element in enumerate(elements):
            if order not in stretches:
                slot = min(max(self._slot_of(element.start), first), last)
                is_inside = slot in taken and stretches[taken[slot]][0] < slot
                stretches[order] = (stretches[taken[slot]][1] if is_inside else slot,) * 2
        for order in sorted(stretches, key=lambda order: (stretches[order], order)):
            element, (start, end) = elements[order], stretches[order]
            self._tags[start].append(PlacedTag(element.opening, *self._spaces_around(element.start), opens=start < end))
            self._place(element.children, start, end)
            if element.closing:
                self._tags[end].append(PlacedTag(element.closing, *self._spaces_around(element.end), opens=False))

    def _spare_word(
        self, element: InlineElement, first: int, last: int, taken: dict[int, int], stretches: dict[int, Range]
    ) -> int | None:
        """The nearest word that is free, or that a sibling can do without, which then gives it up."""
        own = self._linked_to(element, first, last)
        centre = min(max(self._slot_of(element.start), first), last - 1)
        if own:  # on the side of the shared words where its own text was
            centre = max(own) if self._words[max(own)].sources[:1] < ((element.start, 0),) else min(own)
        needs_letters = self._had_letters(element)
        slots = [centre + step for step in (NEAREST_FIRST if needs_letters else (0,))]
        if any(
            self._has_letters(slot, slot + 1) for slot in own.intersection(slots)
        ):  # a part of its own word is better
            slots = (
                sorted(slots, key=lambda slot: slot not in own) if self._is_last_try else [s for s in slots if s in own]
            )
        for slot in slots:
            if not first <= slot < last or (needs_letters and not self._has_letters(slot, slot + 1)):
                continue
            if slot not in taken:
                return slot
            start, end = stretches[sibling := taken[slot]]
            before, after = (start, slot), (slot + 1, end)
            for left, lost in ((before, after), (after, before)) if needs_letters else ():
                if self._has_letters(*left) and not self._has_letters(*lost):
                    for index in {*range(start, end)} - {*range(*left)}:
                        del taken[index]
                    stretches[sibling] = left
                    return slot
        return None

    def _linked_to(self, element: InlineElement, first: int, last: int) -> set[int]:
        start = self._word_start[element.start]  # the tag may open in mid-word
        linked = self._links[bisect_left(self._links, (start, 0)) : bisect_left(self._links, (element.end, 0))]
        return {index for _, index in linked if first <= index < last}

    def gaps(self, spelling: dict[int, str]) -> dict[int, str]:
        """Those that have tags."""
        return {slot: self._gap(slot, spelling) for slot in self._tags}

    def _gap(self, slot: int, spelling: dict[int, str]) -> str:
        """The gap's whitespace, with its tags where they stood in theirs."""
        space, parts, position = self._words[slot].gap, [], 0
        for tag in self._tags[slot]:
            place = max(position, len(space) - tag.after if tag.opens else tag.before)
            parts += [space[position:place].translate(spelling), tag.markup]
            position = place
        return "".join([*parts, space[position:].translate(spelling)])

    def _best_stretch(self, element: InlineElement, first: int, last: int, taken: dict[int, int]) -> Range | None:
        """The free stretch in which the element's own words most outweigh the others."""
        if not self._text[element.start : element.end].strip():
            return None
        start, own = self._word_start[element.start], self._linked_to(element, first, last)
        if (copy := self._copy_of(element, own)) and taken.keys().isdisjoint(range(*copy)):
            return copy
        best, best_total, total, stretch_start = None, 0.0, 0.0, 0
        for index, weight in self._weights(own, start, element.end):
            if total <= 0:
                total, stretch_start = 0.0, index
            total = 0.0 if index in taken else total + weight
            if total > best_total:
                best, best_total = (stretch_start, index + 1), total
        return best if best and (self._has_letters(*best) or not self._had_letters(element)) else None

    def _copy_of(self, element: InlineElement, own: set[int]) -> Range | None:
        """Where its very characters have come back."""
        copies = [index for index in sorted(own) if is_copy(self._words[index], self._text)]
        copies = [index for index in copies if element.start <= self._words[index].sources[0][0] < element.end]
        is_whole = "".join([self._words[index].text for index in copies]) == "".join(self._content(element).split())
        return (copies[0], copies[-1] + 1) if is_whole and copies[-1] - copies[0] < len(copies) else None

    def _content(self, element: InlineElement) -> str:
        return self._text[element.start : element.end]

    def _had_letters(self, element: InlineElement) -> bool:
        return any(map(str.isalnum, self._content(element)))

    def _has_letters(self, start: int, end: int) -> bool:
        return any(LETTER.search(self._words[index].text) for index in range(start, end))

    def _weights(self, own: set[int], start: int, end: int) -> Iterator[tuple[int, float]]:
        for index in range(min(own), max(own) + 1) if own else ():
            word = self._words[index]
            certainty = 3.0 if EMBEDDED in word.text else 1.0 if word.sources and word.text[0].isalnum() else 0.3
            if start <= word.anchor < end or (index in own and len(own) == 1):
                yield index, certainty
            else:
                yield index, -certainty * (0.2 if index in own else 1.1)

    def _slot_of(self, place: int) -> int:
        """The gap with as many words before it as come from before `place`: exact between sentences."""
        return bisect_left(self._anchors, place)

    def _spaces_around(self, place: int) -> tuple[int, int]:
        start, end = self._spaces[bisect_right(self._spaces, (place, len(self._text))) - 1]
        return (place - start, end - place) if place <= end else (0, 0)
