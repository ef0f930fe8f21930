"""Finds glossary terms: whole words, longest first, aware of case and of inflection."""

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import attrgetter

import regex

from nmtserve.text.casing import capitalize, lower
from nmtserve.text.inflection import Inflections
from nmtserve.text.protect import Span, Term, cover
from nmtserve.text.segments import LINE
from nmtserve.text.words import LETTER

EDGE = rf"(?:(?<!{LETTER})|(?!{LETTER}))"
TERM_START = regex.compile(rf"{EDGE}(?=\S)", regex.V1)
TERM_END = regex.compile(EDGE, regex.V1)
SPACES = regex.compile(r"\s{2,}|[^\S ]")
HEAD = 4
MOST_AT_ONE_PLACE = 8  # the shorter ones matter only where the longer overlap other terms
MOST_SPELLINGS = 16  # of one term, that are tried for a text which has none of them exactly
MOST_OVERLAPPING = 10_000  # matches that compete with each other


class Glossary:
    """Building takes one pass over the terms, and a search does not depend on their number."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._spellings: dict[str, dict[str, str]] = defaultdict(dict)
        self._lengths: dict[str, set[int]] = defaultdict(set)  # of the terms that start with these characters
        for source, target in terms.items():
            source = " ".join(source.split())
            folded = lower(source)
            self._spellings[folded][source] = target.strip()
            self._lengths[folded[:HEAD]].add(len(folded))
        self._head_sizes = {len(head) for head in self._lengths}
        self._inflections: dict[str, Inflections] = {}

    def inflections(self, language: str) -> Inflections:
        if language not in self._inflections:
            # A term that is to stay as it is has no other forms.
            changing = (term for term, own in self._spellings.items() if any(map(str.__ne__, own, own.values())))
            self._inflections[language] = Inflections(changing, language)
        return self._inflections[language]

    def inflected_matches(self, text: str, language: str) -> Iterator[Span]:
        for start, end, folded in self.inflections(language).find(text):
            # The term as the text would have it, in the case of its first letter or of all.
            found = text[start:end]
            uninflected = folded.upper() if found.isupper() else capitalize(folded) if found[0].isupper() else folded
            if len(uninflected) == len(folded) and (term := fit_case(uninflected, self._spellings[folded])):
                yield Span(start, end, term._replace(is_inflected=True))

    def matches(self, text: str) -> Iterator[Span]:
        """Every occurrence by its start, overlapping ones too. Any spacing between a term's words matches."""
        spaced = SPACES.sub(" ", text)
        folded = lower(spaced)
        # From each of these places in `spaced` on, `text` is ahead by that much.
        places, shifts = [0], [0]
        for spaces in SPACES.finditer(text):
            if len(spaces[0]) > 1:
                shifts.append(shifts[-1] + len(spaces[0]) - 1)
                places.append(spaces.end() - shifts[-1])

        def in_text(place: int) -> int:
            return place + shifts[bisect_right(places, place) - 1]

        def terms_at(start: int, lengths: set[int]) -> Iterator[Span]:
            for end in sorted([start + length for length in lengths], reverse=True):
                spellings = self._spellings.get(folded[start:end]) if end <= len(folded) else None
                if spellings and TERM_END.match(spaced, end) and (term := fit_case(spaced[start:end], spellings)):
                    yield Span(in_text(start), in_text(end - 1) + 1, term)

        for start in map(regex.Match.start, TERM_START.finditer(spaced)):
            heads = [head for size in self._head_sizes if (head := folded[start : start + size]) in self._lengths]
            if heads:
                yield from islice(
                    terms_at(start, set().union(*map(self._lengths.__getitem__, heads))), MOST_AT_ONE_PLACE
                )


def fit_case(found: str, spellings: Mapping[str, str]) -> Term | None:
    """A term's capitals must be in the text too: "Apple" does not match "apple". Its other letters match any case."""
    if found in spellings:
        return Term(spellings[found], spellings[found])
    for source in (*islice(spellings, MOST_SPELLINGS), lower(found)):
        if source in spellings and all(
            mine == theirs or mine.islower() for mine, theirs in zip(source, found, strict=True)
        ):
            listed = spellings[source]
            if found.isupper() and len(found) > 1:
                return Term(listed.upper(), listed)
            return Term(capitalize(listed) if found[0] != source[0] else listed, listed)
    return None


def find_terms(
    text: str, glossaries: Sequence[Glossary], protected: Sequence[Span], language: str, *, lines: bool = True
) -> list[Span]:
    """Disjoint terms, of which none cuts into a protected span. Of equal ones an exact one wins, then the later.

    With `lines`, a line break ends a sentence, and so a term.
    """
    found = heapq.merge(
        *(glossary.matches(text) for glossary in reversed(glossaries)),
        *(glossary.inflected_matches(text, language) for glossary in reversed(glossaries)),
        key=attrgetter("start"),
    )
    inside, taken, terms = cover(len(text), protected, inset=1), bytearray(len(text)), []
    for rivals in overlapping(found):
        for span in sorted(rivals, key=lambda span: (span.start - span.end, span.start)):
            start, end, _ = span
            is_free = not (inside[start] or inside[end]) and taken.find(1, start, end) < 0
            if is_free and (not lines or LINE.fullmatch(text, start, end)):
                taken[start:end] = b"\1" * (end - start)
                terms.append(span)
    return terms


def overlapping(spans: Iterable[Span]) -> Iterator[list[Span]]:
    """Runs of spans that overlap each other, so that a long text's matches are never all in memory."""
    run: list[Span] = []
    end = 0
    for span in spans:
        if span.start >= end or len(run) == MOST_OVERLAPPING:
            yield run
            run = []
        run.append(span)
        end = max(end, span.end)
    yield run
