"""Whether the model has used the glossary's terms by itself."""

import regex

from nmtserve.text.casing import capitalize, lower
from nmtserve.text.inflection import WORD, stemmer
from nmtserve.text.protect import Span, Term
from nmtserve.text.words import Range
from nmtserve.translation.judge.hypothesis import RawHypothesis, WordAlignment

LETTER_BEFORE = regex.compile(r"(?<=[\p{LC}\d])")


def missing_terms(hypothesis: RawHypothesis) -> list[Span]:
    """Return the terms that a hypothesis lacks. A term counts where it translates its own source word, once a place."""
    if not hypothesis.masked.terms:
        return []
    alignment = hypothesis.align_words()
    missing = []
    taken: set[Range] = set()
    for span in hypothesis.masked.terms:
        assert span.term
        for place in places_of(span.term, hypothesis):
            if place not in taken and translates(alignment, place, span):
                taken.add(place)
                break
        else:
            missing.append(span)
    return missing


def places_of(term: Term, hypothesis: RawHypothesis) -> list[Range]:
    """Return where a term stands as it is listed, with any ending. A term that the source inflects may change more."""
    places = listed_places(term, hypothesis)
    if term.is_inflected and not places:
        return inflected_places(term, hypothesis)
    return places


def listed_places(term: Term, hypothesis: RawHypothesis) -> list[Range]:
    """Return where a word starts with the term. It may gain a capital from the source, or by coming first."""
    text = hypothesis.text
    listed = term.listed
    if hypothesis.masked.all_caps:
        text = lower(text)
        listed = lower(listed)

    places = []
    for spelling in dict.fromkeys((listed, capitalize(listed))):
        start = text.find(spelling, hypothesis.prefix_length)
        while start >= 0:
            has_right_case = spelling == listed or term.text[0].isupper() or not any(map(str.isalpha, text[:start]))
            if has_right_case and not LETTER_BEFORE.match(text, start):
                places.append((start, start + len(spelling)))
            start = text.find(spelling, start + 1)
    return places


def inflected_places(term: Term, hypothesis: RawHypothesis) -> list[Range]:
    """Return where a run of words has the stems of the term."""
    stem = stemmer(hypothesis.masked.sentence.plan.target_language)
    if not stem:
        return []
    wanted = stem(WORD.findall(lower(term.listed)))
    if not wanted:
        return []

    words = list(WORD.finditer(lower(hypothesis.text), hypothesis.prefix_length))
    stems = stem([word[0] for word in words])
    count = len(wanted)
    firsts = [index for index in range(len(stems)) if stems[index : index + count] == wanted]
    return [(words[first].start(), words[first + count - 1].end()) for first in firsts]


def translates(alignment: WordAlignment, place: Range, span: Span) -> bool:
    """Return whether any word at a place in the hypothesis is linked to a span of the sentence."""
    place_start, place_end = place
    links = alignment.links
    for (start, end), sources, likeliest in zip(alignment.target_words, links.sources, links.likeliest, strict=True):
        if start >= place_end or end <= place_start:
            continue
        for source in (*sources, likeliest):
            source_start, _ = alignment.source_words[source]
            if source_start == span.start:
                return True
    return False
