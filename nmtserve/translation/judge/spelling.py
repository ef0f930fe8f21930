"""Fills in the letters that a model wants to write and its vocabulary lacks.

T5 has no Ä, Ö, À, œ, Ș or Ț, and writes its unknown token for them. A letter is filled in only where a known word fits.
"""

from functools import lru_cache

import regex

from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.text import cldr
from nmtserve.text.languages import language

GAPPED_WORD = regex.compile(rf"(?<![\w{UNKNOWN}])\w*+{UNKNOWN}[\w{UNKNOWN}]*+")
SHORTEST_NAME = 4


def respell(text: str, code: str, source: str) -> str:
    """A text of the same length. A gap that no word explains stays."""
    for obsolete, current in zip(*language(code).obsolete_letters, strict=True):
        if obsolete not in source:  # else it may be a Turkish name
            text = text.replace(obsolete, current)
    return GAPPED_WORD.sub(lambda word: fill(word[0], code, source), text) if UNKNOWN in text else text


def fill(word: str, code: str, source: str) -> str:
    """From the source, where the model was copying a name, or else from the language's own words."""
    if len(word) - word.count(UNKNOWN) >= SHORTEST_NAME:
        letters = regex.escape(word).replace(UNKNOWN, r"\p{L}")
        if name := regex.search(rf"\b{letters}\b", source):
            return name[0]
    for spelling, pattern in rare_spellings(code):
        if found := pattern.search(word):
            word = word[: found.start()] + spelling + word[found.end() :]
    return word


@lru_cache(maxsize=64)
def rare_spellings(code: str) -> list[tuple[str, regex.Pattern[str]]]:
    """The longest first, each with a pattern in which its rare letter is a gap."""
    letters, parts = language(code).rare_letters, language(code).rare_spellings.split()
    parts += [name for name in cldr.proper_names(code) if not set(letters).isdisjoint(name)]
    gaps = str.maketrans(dict.fromkeys(letters, UNKNOWN))
    return [
        (part.rstrip("$"), regex.compile("^" * part[0].isupper() + part.translate(gaps)))
        for part in sorted(parts, key=len, reverse=True)
    ]
