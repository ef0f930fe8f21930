"""Finds other forms of a term: "files" for "file"."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import regex
from Stemmer import Stemmer

from nmtserve.text.casing import lower
from nmtserve.text.languages import base_of, language
from nmtserve.text.words import LETTER

WORD = regex.compile(rf"{LETTER}+", regex.V1)
WORDS = regex.compile(rf"{LETTER}+(?:[ '’-]{LETTER}+)*", regex.V1)
MOST_WORDS = 4
MOST_OF_ONE_STEM = 8
SHORTEST = 3  # letters; shorter words have stems in common by chance


@lru_cache(maxsize=64)
def stemmer(code: str) -> Callable[[list[str]], list[str]] | None:
    try:
        stem: Callable[[list[str]], list[str]] = Stemmer(base_of(code)).stemWords
    except KeyError:  # Snowball lacks the language
        return None
    return stem


class Inflections:
    def __init__(self, terms: Iterable[str], code: str) -> None:
        """The terms are in lower case."""
        self._stem = stemmer(code)
        self._ending = regex.compile(language(code).inflections)
        self._terms: dict[str, dict[tuple[str, ...], list[str]]] = {}  # by their first stem, and all
        for term in terms:
            words = WORD.findall(term)
            if self._stem and len(words) <= MOST_WORDS and len(term) >= SHORTEST and WORDS.fullmatch(term):
                stems = tuple(self._stem(words))
                self._terms.setdefault(stems[0], {}).setdefault(stems, []).append(term)

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """By their start: where a term stands in another form, and that term."""
        if not (self._stem and self._terms):
            return
        folded = lower(text)
        words, position = WORD.findall(folded), 0
        stems = self._stem(words)
        if self._terms.keys().isdisjoint(stems):
            return
        for index, word in enumerate(words):
            position = folded.index(word, position) + len(word)
            if not (terms := self._terms.get(stems[index])):
                continue
            start = end = position - len(word)
            for last in range(index, min(index + MOST_WORDS, len(words))):
                end = folded.index(words[last], end) + len(words[last])
                for term in terms.get(tuple(stems[index : last + 1]), [])[:MOST_OF_ONE_STEM]:
                    if self._is_form_of(term, " ".join(folded[start:end].split())):
                        yield start, end, term

    def _is_form_of(self, term: str, found: str) -> bool:
        """A stem alone would take "filed" and "filing" for "file" too."""
        pairs = zip(WORD.findall(term), WORD.findall(found), strict=True)
        endings = [ending_of(word, own) for own, word in pairs if own != word]
        return bool(endings and WORDS.fullmatch(found)) and all(map(self._ending.fullmatch, endings))


def ending_of(word: str, plain: str) -> str:
    """What follows the part that it has in common with its plain form. Arabic puts particles before that."""
    if plain in word:
        return word.partition(plain)[2]
    return word[next((at for at, pair in enumerate(zip(word, plain, strict=False)) if pair[0] != pair[1]), len(word)) :]
