"""Whether the words under a link or other markup have reached the translation, so that its tags have a place."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from nmtserve.engine.alignment import membership
from nmtserve.text.languages import base_of
from nmtserve.text.words import Range
from nmtserve.translation.judge.checks import comparable_length
from nmtserve.translation.judge.hypothesis import RawHypothesis
from nmtserve.translation.prepare.masking import MaskedSentence

# Of the attention that the sentence's average token gets. A word that has merged into a compound still gets more.
LEAST_COVERAGE = 0.7

# Articles, auxiliaries, pronouns and prepositions that a good translation often has no word for. "Not" is none of them.
GRAMMAR_WORDS = {
    "en": frozenset(
        """
        a an the any some am are be been being is was were do does did has have had shall will would
        i you he she it we they them there that as at by for in of on out so to up
        """.split()
    )
}
SHORTEST_CONTENT_WORD = 4  # in size, for the languages without such a list: not "der", "的" or "في"


class MarkedPhrase(NamedTuple):
    """The words under one element."""

    words: range  # their indexes among the sentence's
    place: Range  # in the masked text


def has_lost_phrase(hypothesis: RawHypothesis) -> bool:
    """Return whether the model has hardly looked at some phrase, and has written no word that comes from it."""
    if not hypothesis.masked.sentence.phrases:
        return False
    neglected = neglected_phrases(hypothesis)
    if not neglected:
        return False

    alignment = hypothesis.align_words()
    translated = set()
    for (start, _), source in zip(alignment.target_words, alignment.links.likeliest, strict=True):
        if hypothesis.text[start].isalnum():
            translated.add(source)
    return any(translated.isdisjoint(phrase.words) for phrase in neglected)


def neglected_phrases(hypothesis: RawHypothesis) -> list[MarkedPhrase]:
    """Return the phrases whose tokens got much less attention than the sentence's others."""
    masked = hypothesis.masked
    phrases = list(phrases_to_check(masked))
    if not phrases:
        return []
    coverage = hypothesis.attention().sum(axis=0)  # for each token of the sentence
    tokens = membership([phrase.place for phrase in phrases], masked.tokens.offsets)
    is_neglected = tokens @ coverage < LEAST_COVERAGE * coverage.mean() * tokens.sum(axis=1)
    return [phrases[index] for index in is_neglected.nonzero()[0]]


def phrases_to_check(masked: MaskedSentence) -> Iterator[MarkedPhrase]:
    """Yield the phrases that a translation must have a word for, and that no other check looks after."""
    sentence = masked.sentence
    masked_words, source_words = masked.words()
    middles = [(start + end - 1) // 2 for start, end in source_words]  # a tag may stand inside a word: <a>file</a>s
    span_starts = {span.start for span in (*masked.spans, *masked.terms)}

    for phrase_start, phrase_end in sentence.phrases:
        first = bisect_left(middles, phrase_start)
        stop = bisect_left(middles, phrase_end)
        words = source_words[first:stop]
        if any(start in span_starts for start, _ in words):
            continue  # a span always comes back
        if has_content([masked.prose[start:end] for start, end in words], sentence.plan.source_language):
            start, _ = masked_words[first]
            _, end = masked_words[stop - 1]
            yield MarkedPhrase(range(first, stop), (start, end))


def has_content(words: list[str], language: str) -> bool:
    """Return whether some words are more than grammar, numbers and punctuation."""
    words = [word.lower() for word in words if any(map(str.isalpha, word))]
    if grammar_words := GRAMMAR_WORDS.get(base_of(language)):
        return not grammar_words.issuperset(words)
    return sum(map(comparable_length, words)) >= SHORTEST_CONTENT_WORD
