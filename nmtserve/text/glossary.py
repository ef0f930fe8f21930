"""Finds glossary terms: whole words, longest first, aware of case."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import regex

from nmtserve.text.casing import capitalize, lower
from nmtserve.text.protect import Span, places_inside
from nmtserve.text.segments import LINE
from nmtserve.text.words import LETTER

EDGE = rf"(?:(?<!{LETTER})|(?!{LETTER}))"
TERM_START = regex.compile(rf"{EDGE}(?=\S)", regex.V1)
TERM_END = regex.compile(EDGE, regex.V1)
SPACED_TOKEN = regex.compile(r"\S+")
HEAD = 4
MOST_AT_ONE_PLACE = 8  # the shorter ones matter only where the longer overlap other terms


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

    def matches(self, text: str) -> Iterator[Span]:
        """Every occurrence, overlapping ones too. Any spacing between a term's words matches."""
        tokens = list(SPACED_TOKEN.finditer(text))
        spaced = " ".join(token[0] for token in tokens)
        places = [place for token in tokens for place in range(token.start(), token.end() + 1)]
        folded = lower(spaced)

        def terms_at(start: int) -> Iterator[Span]:
            heads = {folded[start : start + size] for size in range(1, HEAD + 1)}
            for end in sorted({start + n for head in heads for n in self._lengths.get(head, ())}, reverse=True):
                spellings = self._spellings.get(folded[start:end]) if end <= len(folded) else None
                if spellings and TERM_END.match(spaced, end) and (term := fit_case(spaced[start:end], spellings)):
                    yield Span(places[start], places[end - 1] + 1, term)

        for match in TERM_START.finditer(spaced):
            yield from islice(terms_at(match.start()), MOST_AT_ONE_PLACE)


def fit_case(found: str, spellings: Mapping[str, str]) -> str | None:
    """A term's capitals must be in the text too: "Apple" does not match "apple". Its other letters match any case."""
    if found in spellings:
        return spellings[found]
    for source, target in spellings.items():
        if all(mine == theirs or mine.islower() for mine, theirs in zip(source, found, strict=True)):
            if found.isupper() and len(found) > 1:
                return target.upper()
            return capitalize(target) if found[0] != source[0] else target
    return None


def find_terms(
    text: str, glossaries: Sequence[Glossary], protected: Sequence[Span], *, lines: bool = True
) -> list[Span]:
    """Disjoint terms, of which none cuts into a protected span. Of equal ones the later glossary's wins.

    With `lines`, a line break ends a sentence, and so a term.
    """
    found = [span for glossary in reversed(glossaries) for span in glossary.matches(text)]
    found = [span for span in found if not lines or LINE.fullmatch(text, span.start, span.end)]
    if not found:
        return []
    inside = places_inside(protected)
    taken = bytearray(len(text))
    terms = []
    for span in sorted(found, key=lambda span: (span.start - span.end, span.start)):
        if span.start not in inside and span.end not in inside and not any(taken[span.start : span.end]):
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            terms.append(span)
    return terms
