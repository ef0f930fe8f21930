"""Whether the model has used the glossary's terms by itself."""

import regex

from nmtserve.engine.alignment import Links
from nmtserve.text.casing import capitalize, lower
from nmtserve.text.inflection import WORD, stemmer
from nmtserve.text.protect import Span, Term
from nmtserve.text.words import Range
from nmtserve.translation.judge.draft import Draft

LETTER_BEFORE = regex.compile(r"(?<=[\p{LC}\d])")


def missing_terms(draft: Draft) -> list[Span]:
    """A term counts where it translates its own source word, and each place counts once."""
    if not draft.masked.terms:
        return []
    missing, taken, linked = [], set[Range](), draft.linked_words()
    for span in draft.masked.terms:
        assert span.term
        places = [place for place in places_of(span.term, draft) if place not in taken]
        if place := next((place for place in places if translates(linked, place, span)), None):
            taken.add(place)
        else:
            missing.append(span)
    return missing


def places_of(term: Term, draft: Draft) -> list[Range]:
    """Where it stands as it is listed, with any ending. A term that the source inflects may change more."""
    text, listed = draft.text, term.listed
    if draft.masked.all_caps:
        text, listed = lower(text), lower(listed)
    places = []
    for spelling in dict.fromkeys((listed, capitalize(listed))):
        start = draft.prefix_length - 1
        while (start := text.find(spelling, start + 1)) >= 0:
            may_have_capital = term.text[0].isupper() or not any(map(str.isalpha, text[:start]))
            if (spelling == listed or may_have_capital) and not LETTER_BEFORE.match(text, start):
                places.append((start, start + len(spelling)))
    if term.is_inflected and not places and (stem := stemmer(draft.masked.sentence.plan.languages[1])):
        wanted, words = stem(WORD.findall(lower(listed))), list(WORD.finditer(lower(text), draft.prefix_length))
        stems, count = stem([word[0] for word in words]), len(wanted)
        firsts = [index for index in range(len(stems)) if wanted and stems[index : index + count] == wanted]
        places = [(words[index].start(), words[index + count - 1].end()) for index in firsts]
    return places


def translates(linked: tuple[list[Range], list[Range], Links], place: Range, span: Span) -> bool:
    words, origins, links = linked
    return any(
        origins[source][0] == span.start
        for (start, end), sources, likeliest in zip(words, *links, strict=True)
        if start < place[1] and place[0] < end
        for source in (*sources, likeliest)
    )
