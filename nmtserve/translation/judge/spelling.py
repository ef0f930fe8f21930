"""Fills in the letters that a model wants to write and its vocabulary lacks.

T5 has no Ä, Ö, À, œ, Ș or Ț, and writes its unknown token for them. A letter is filled in only where a known word fits.
"""

from functools import lru_cache

import regex

from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.text import cldr
from nmtserve.text.languages import rules_for

GAPPED_WORD = regex.compile(rf"(?<![\w{UNKNOWN}])\w*+{UNKNOWN}[\w{UNKNOWN}]*+")
SHORTEST_NAME = 4  # known letters


def respell(text: str, language: str, source: str) -> str:
    """Return the text with today's letters and its gaps filled, where a word explains them. Its length stays."""
    for obsolete, current in zip(*rules_for(language).obsolete_letters, strict=True):
        if obsolete not in source:  # else it may be a Turkish name
            text = text.replace(obsolete, current)
    if UNKNOWN not in text:
        return text
    return GAPPED_WORD.sub(lambda word: fill_gaps(word[0], language, source), text)


def fill_gaps(word: str, language: str, source: str) -> str:
    """Fill a word's gaps from the source, where the model was copying a name, or else from the language's own words."""
    if len(word) - word.count(UNKNOWN) >= SHORTEST_NAME:
        letters = regex.escape(word).replace(UNKNOWN, r"\p{L}")
        if name := regex.search(rf"\b{letters}\b", source):
            return name[0]
    for spelling, pattern in rare_spellings(language):
        if found := pattern.search(word):
            word = word[: found.start()] + spelling + word[found.end() :]
    return word


@lru_cache(maxsize=64)
def rare_spellings(language: str) -> list[tuple[str, regex.Pattern[str]]]:
    """Return the parts of words that have a rare letter, longest first, each with a pattern that has a gap for it."""
    rules = rules_for(language)
    parts = rules.rare_spellings.split()
    parts += [name for name in cldr.proper_names(language) if not set(rules.rare_letters).isdisjoint(name)]
    to_gaps = str.maketrans(dict.fromkeys(rules.rare_letters, UNKNOWN))

    spellings = []
    for part in sorted(parts, key=len, reverse=True):
        word_start = "^" if part[0].isupper() else ""
        spellings.append((part.rstrip("$"), regex.compile(word_start + part.translate(to_gaps))))
    return spellings
