"""Finds glossary terms: whole words, longest first, aware of case and of inflection."""

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import attrgetter, ne

import regex

from nmtserve.text.casing import capitalize, lower
from nmtserve.text.inflection import Inflections
from nmtserve.text.protect import Span, Term, cover
from nmtserve.text.segments import LINE
from nmtserve.text.words import LETTER

WORD_EDGE = rf"(?:(?<!{LETTER})|(?!{LETTER}))"  # anywhere but between two letters
TERM_START = regex.compile(rf"{WORD_EDGE}(?=\S)", regex.V1)
TERM_END = regex.compile(WORD_EDGE, regex.V1)
ODD_SPACING = regex.compile(r"\s{2,}|[^\S ]")  # whitespace other than one plain space
HEAD_LENGTH = 4  # terms are indexed by so many of their first characters
MOST_AT_ONE_PLACE = 8  # the shorter ones matter only where the longer overlap other terms
MOST_SPELLINGS = 16  # of one term, that are tried for a text which has none of them exactly
MOST_OVERLAPPING = 10_000  # matches that compete with each other


class Glossary:
    """An index of terms. Building takes one pass over them, and a search does not depend on their number."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        # By a term in lower case: each of its spellings, with that one's translation.
        self._spellings: dict[str, dict[str, str]] = defaultdict(dict)
        self._lengths_by_head: dict[str, set[int]] = defaultdict(set)
        for source, target in terms.items():
            source = " ".join(source.split())
            folded = lower(source)
            self._spellings[folded][source] = target.strip()
            self._lengths_by_head[folded[:HEAD_LENGTH]].add(len(folded))
        self._head_lengths = {len(head) for head in self._lengths_by_head}
        self._inflections: dict[str, Inflections] = {}

    def inflections(self, language: str) -> Inflections:
        """Return the index of the terms' stems, which is built on first use."""
        if language not in self._inflections:
            # A term that is to stay as it is has no other forms.
            translated_terms = (
                term
                for term, spellings in self._spellings.items()
                if any(map(ne, spellings.keys(), spellings.values()))
            )
            self._inflections[language] = Inflections(translated_terms, language)
        return self._inflections[language]

    def inflected_matches(self, text: str, language: str) -> Iterator[Span]:
        """Yield every occurrence of a term in another form, by its start."""
        for start, end, folded in self.inflections(language).find(text):
            uninflected = in_case_of(text[start:end], folded)
            if len(uninflected) != len(folded):
                continue
            if term := match_case(uninflected, self._spellings[folded]):
                yield Span(start, end, term._replace(is_inflected=True))

    def matches(self, text: str) -> Iterator[Span]:
        """Yield every occurrence by its start, overlapping ones too. Any spacing between a term's words matches."""
        spaced = SingleSpaced(text)
        folded = lower(spaced.text)
        lengths_by_head = self._lengths_by_head
        for start in map(regex.Match.start, TERM_START.finditer(spaced.text)):
            lengths: list[int] = []
            for head_length in self._head_lengths:
                head = folded[start : start + head_length]
                if head in lengths_by_head:
                    lengths += lengths_by_head[head]
            if lengths:
                yield from islice(self._terms_at(spaced, folded, start, set(lengths)), MOST_AT_ONE_PLACE)

    def _terms_at(self, spaced: "SingleSpaced", folded: str, start: int, lengths: set[int]) -> Iterator[Span]:
        """Yield the terms of these lengths that start here, the longest first."""
        for length in sorted(lengths, reverse=True):
            end = start + length
            if end > len(folded):
                continue
            spellings = self._spellings.get(folded[start:end])
            if not (spellings and TERM_END.match(spaced.text, end)):
                continue
            if term := match_case(spaced.text[start:end], spellings):
                yield Span(spaced.in_original(start), spaced.in_original(end - 1) + 1, term)


class SingleSpaced:
    """A text with one plain space for each run of whitespace, and the way back to the original's offsets."""

    def __init__(self, original: str) -> None:
        self.text = ODD_SPACING.sub(" ", original)
        # From each of these offsets in `text` on, the original is ahead by the matching shift.
        self._offsets = [0]
        self._shifts = [0]
        for spaces in ODD_SPACING.finditer(original):
            if len(spaces[0]) > 1:
                shift = self._shifts[-1] + len(spaces[0]) - 1
                self._offsets.append(spaces.end() - shift)
                self._shifts.append(shift)

    def in_original(self, offset: int) -> int:
        return offset + self._shifts[bisect_right(self._offsets, offset) - 1]


def in_case_of(found: str, term: str) -> str:
    """Return a lower-case term as the text would have it: in capitals, with a capital, or as it is."""
    if found.isupper():
        return term.upper()
    return capitalize(term) if found[0].isupper() else term


def match_case(found: str, spellings: Mapping[str, str]) -> Term | None:
    """Return the translation of the spelling that matches, in the case that suits the text.

    A term's capitals must be in the text too: "Apple" does not match "apple". Its other letters match any case.
    """
    if found in spellings:
        return Term(spellings[found], spellings[found])
    for spelling in (*islice(spellings, MOST_SPELLINGS), lower(found)):
        if spelling not in spellings:
            continue
        if not all(wanted == letter or wanted.islower() for wanted, letter in zip(spelling, found, strict=True)):
            continue
        listed = spellings[spelling]
        if found.isupper() and len(found) > 1:
            return Term(listed.upper(), listed)
        if found[0] != spelling[0]:
            return Term(capitalize(listed), listed)
        return Term(listed, listed)
    return None


def find_terms(
    text: str, glossaries: Sequence[Glossary], protected: Sequence[Span], language: str, *, lines: bool = True
) -> list[Span]:
    """Return disjoint terms, of which none cuts into a protected span.

    The longest wins. Of equal ones an exact one wins, and then that of the later glossary.
    With `lines`, a line break ends a sentence, and so a term.
    """
    matches = heapq.merge(
        *(glossary.matches(text) for glossary in reversed(glossaries)),
        *(glossary.inflected_matches(text, language) for glossary in reversed(glossaries)),
        key=attrgetter("start"),
    )
    inside_protected = cover(len(text), protected, inset=1)
    taken = bytearray(len(text))
    terms = []
    for rivals in overlapping(matches):
        for span in sorted(rivals, key=longest_first):
            start, end, _ = span
            if inside_protected[start] or inside_protected[end] or taken.find(1, start, end) >= 0:
                continue
            if lines and not LINE.fullmatch(text, start, end):
                continue
            taken[start:end] = b"\1" * (end - start)
            terms.append(span)
    return terms


def longest_first(span: Span) -> tuple[int, int]:
    return span.start - span.end, span.start


def overlapping(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """Yield runs of spans that overlap each other, so that a long text's matches are never all in memory."""
    run: list[Span] = []
    end = 0
    for span in spans:
        if span.start >= end or len(run) == MOST_OVERLAPPING:
            yield run
            run = []
        run.append(span)
        end = max(end, span.end)
    yield run
