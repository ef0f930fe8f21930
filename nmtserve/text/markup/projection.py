"""Puts a passage's tags on the words of its translation.

Each element gets one stretch of words inside its parent's and beside its siblings', so every tag comes back once and
properly nested, whatever the alignment says.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import regex
from msgspec import Struct

from nmtserve.text.markup.passage import Passage
from nmtserve.text.protect import EMBEDDED
from nmtserve.text.words import Range, Word, copy_words

SPACE = regex.compile(r"\s+")
ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


class Tag(NamedTuple):
    """Markup in the gap before a word, and the whitespace that stood on either side of it."""

    markup: str
    before: int
    after: int
    opens: bool


class Element(Struct):
    """Inline markup over passage.text[start:end]."""

    opening: str
    closing: str
    start: int
    end: int
    children: list["Element"] = []


def put_markup_back(passage: Passage, visible: str, words: list[Word]) -> list[Word]:
    """`words` translate passage.text; the result translates passage.source, whose markup `visible` has blanked out."""
    words = words if words and not words[-1].text else [*words, Word("", "")]
    spelled = ESCAPES | passage.entities if passage.escaped else {}
    spelling, special, starts, ends = str.maketrans(spelled), {*spelled, EMBEDDED}, passage.starts, passage.ends
    gaps = {}
    if passage.tags:
        layout = Layout(passage.text, words)
        layout.place(elements_of(passage), 0, len(words) - 1)
        gaps = layout.gaps(spelling)
    result: list[Word] = []
    for slot, word in enumerate(words):
        gap = gaps[slot] if slot in gaps else word.gap.translate(spelling)
        sources = tuple([(starts[start], ends[end - 1]) for start, end in word.sources])
        if special.isdisjoint(word.text):
            result.append(Word(gap, word.text, sources))
        else:
            result += [Word(gap, ""), *escaped(passage, visible, word, sources, spelling)]
    return result


def escaped(
    passage: Passage, visible: str, word: Word, sources: tuple[Range, ...], spelling: dict[int, str]
) -> list[Word]:
    if EMBEDDED not in word.text:
        # A URL keeps its bare ampersands.
        is_copy = len(sources) == 1 and len(word.text) > 1 and passage.written(*sources[0]) == word.text
        return [Word("", word.text if is_copy and "<" not in word.text else word.text.translate(spelling), sources)]
    # Only a copy of the source can hold an embedded element, so its characters are the source's.
    restored = []
    for place, character in enumerate(word.text, word.sources[0][0]):
        start, end = passage.starts[place], passage.ends[place]
        if character == EMBEDDED:
            restored += copy_words(passage.source, start - passage.start, end - passage.start, visible, passage.start)
        else:
            restored.append(Word("", character.translate(spelling), ((start, end),)))
    return restored


def elements_of(passage: Passage) -> list[Element]:
    """In a piece of a passage, a tag may lack its partner. It then covers no words, and keeps its place."""
    stack = [Element("", "", 0, 0)]
    for tag in passage.tags:
        markup = passage.written(tag.start, tag.end)
        if tag.opens or len(stack) == 1:
            stack[-1].children.append(element := Element(markup, "", tag.position, tag.position))
            stack += [element] * tag.opens
        else:
            element = stack.pop()
            element.closing, element.end = markup, tag.position
    while len(stack) > 1:
        unclosed = stack.pop()
        stack[-1].children += unclosed.children
        unclosed.children = []
    return stack[0].children


class Layout:
    """Decides which gap each tag goes into. Gap n lies before word n."""

    def __init__(self, text: str, words: list[Word]) -> None:
        self._text = text
        self._words = words
        self._tags: dict[int, list[Tag]] = defaultdict(list)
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

    def place(self, elements: list[Element], first: int, last: int) -> None:
        """Lay siblings over the words first..last, last excluded."""
        taken: dict[int, int] = {}  # word: where the sibling over it ends
        stretches: dict[int, Range] = {}
        for order, element in enumerate(elements):
            if stretch := self._best_stretch(element, first, last, taken):
                stretches[order] = stretch
                taken.update(dict.fromkeys(range(*stretch), stretch[1]))
        starts = {start for start, _ in stretches.values()}
        for order, element in enumerate(elements):
            if order in stretches:
                continue
            slot = min(max(self._slot_of(element.start), first), last)
            if self._text[element.start : element.end].strip() and slot < last and slot not in taken:
                # Nothing aligned to its words. A link around a neighbour can still be clicked; an empty one cannot.
                stretches[order], taken[slot] = (slot, slot + 1), slot + 1
                starts.add(slot)
            else:
                slot = slot if slot in starts else taken.get(slot, slot)
                stretches[order] = slot, slot
        for order in sorted(stretches, key=lambda order: (stretches[order], order)):
            element, (start, end) = elements[order], stretches[order]
            self._tags[start].append(Tag(element.opening, *self._spaces_around(element.start), opens=start < end))
            self.place(element.children, start, end)
            if element.closing:
                self._tags[end].append(Tag(element.closing, *self._spaces_around(element.end), opens=False))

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

    def _best_stretch(self, element: Element, first: int, last: int, taken: dict[int, int]) -> Range | None:
        """The free stretch in which the element's own words most outweigh the others."""
        if not self._text[element.start : element.end].strip():
            return None
        start = self._word_start[element.start]  # the tag may open in mid-word
        linked = self._links[bisect_left(self._links, (start, 0)) : bisect_left(self._links, (element.end, 0))]
        own = {index for _, index in linked if first <= index < last}
        best, best_total, total, stretch_start = None, 0.0, 0.0, 0
        for index, weight in self._weights(own, start, element.end):
            if total <= 0:
                total, stretch_start = 0.0, index
            total = 0.0 if index in taken else total + weight
            if total > best_total:
                best, best_total = (stretch_start, index + 1), total
        return best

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
