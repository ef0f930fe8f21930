"""Finds other forms of a term: "files" for "file"."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import regex
from Stemmer import Stemmer

from nmtserve.text.casing import lower
from nmtserve.text.languages import base_of, rules_for
from nmtserve.text.words import LETTER

WORD = regex.compile(rf"{LETTER}+", regex.V1)
PHRASE = regex.compile(rf"{LETTER}+(?:[ '’-]{LETTER}+)*", regex.V1)
MOST_WORDS = 4  # in a term that may be inflected
MOST_OF_ONE_STEM = 8  # terms that are tried at one place
SHORTEST_TERM = 3  # letters; shorter words have stems in common by chance


@lru_cache(maxsize=64)
def stemmer(code: str) -> Callable[[list[str]], list[str]] | None:
    """Return a function from words to their stems, if the language has one."""
    try:
        stem: Callable[[list[str]], list[str]] = Stemmer(base_of(code)).stemWords
    except KeyError:  # Snowball lacks the language
        return None
    return stem


class Inflections:
    """An index of lower-case terms by their stems."""

    def __init__(self, terms: Iterable[str], code: str) -> None:
        self._stem = stemmer(code)
        self._ending = regex.compile(rules_for(code).inflections)
        self._terms: dict[str, dict[tuple[str, ...], list[str]]] = {}  # by their first stem, and then by all stems
        if not self._stem:
            return
        for term in terms:
            words = WORD.findall(term)
            if len(words) <= MOST_WORDS and len(term) >= SHORTEST_TERM and PHRASE.fullmatch(term):
                stems = tuple(self._stem(words))
                terms_by_stems = self._terms.setdefault(stems[0], {})
                terms_by_stems.setdefault(stems, []).append(term)

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, the end and the term of each place where a term stands in another form, by their start."""
        if not (self._stem and self._terms):
            return
        folded = lower(text)
        words = WORD.findall(folded)
        stems = self._stem(words)
        if self._terms.keys().isdisjoint(stems):
            return

        position = 0
        for first, word in enumerate(words):
            start = folded.index(word, position)
            position = start + len(word)
            terms_by_stems = self._terms.get(stems[first])
            if not terms_by_stems:
                continue
            end = start
            for last in range(first, min(first + MOST_WORDS, len(words))):
                end = folded.index(words[last], end) + len(words[last])
                terms = terms_by_stems.get(tuple(stems[first : last + 1]), [])
                for term in terms[:MOST_OF_ONE_STEM]:
                    if self._is_form_of(term, " ".join(folded[start:end].split())):
                        yield start, end, term

    def _is_form_of(self, term: str, found: str) -> bool:
        """Return whether they differ by allowed endings only. A stem alone would take "filing" for "file" too."""
        pairs = zip(WORD.findall(term), WORD.findall(found), strict=True)
        endings = [ending_of(word, plain) for plain, word in pairs if word != plain]
        return bool(endings and PHRASE.fullmatch(found)) and all(map(self._ending.fullmatch, endings))


def ending_of(word: str, plain: str) -> str:
    """Return what follows the part that a word has in common with its plain form."""
    if plain in word:  # not always at its start: Arabic puts particles before it
        return word.partition(plain)[2]
    for index, (letter, plain_letter) in enumerate(zip(word, plain, strict=False)):
        if letter != plain_letter:
            return word[index:]
    return ""
