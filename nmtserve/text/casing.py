"""Models translate ALL CAPS and Title Case badly, so they get ordinary case."""

from collections.abc import Callable

import regex

CASED_WORD = regex.compile(r"(?<![\w'’])\p{L}+(?:['’]\p{L}+)?(?!\w)")
LOWER_CASE_WORD = regex.compile(r"(?<![\w'’])\p{Ll}{5}")  # too long to be a title's "of" or "with"
# Natural logarithm. Names are rare in text, so a spelling must be much likelier to be taken for one.
NAME_MARGIN = 1.0


def lower(text: str) -> str:
    """Lower case of the same length, so that offsets hold."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def capitalize(text: str) -> str:
    return text[:1].upper() + text[1:]


def is_all_caps(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) >= 3


def ordinary_case(text: str, likelihood: Callable[[str], float], has_title_case: bool) -> str:
    """A sentence of the same length as it would usually be written; `likelihood` tells names from words."""
    if LOWER_CASE_WORD.search(text):
        return text
    shouted = is_all_caps(text)
    words = list(CASED_WORD.finditer(text))
    titled = sum(word[0].istitle() for word in words[1:])
    if not shouted and (not has_title_case or titled == 0 or 2 * titled < len(words) - 1):
        return text

    characters = list(text)
    for index, match in enumerate(words):
        word = match[0]
        if word == "I" or not (shouted or word[1:].islower() or len(word) == 1):
            continue
        small = word.lower()
        spellings = {small: likelihood(small) + NAME_MARGIN, capitalize(small): likelihood(capitalize(small))}
        if shouted and 1 < len(word) <= 5:  # an acronym?
            spellings[word] = likelihood(word) - NAME_MARGIN
        best = max(spellings, key=spellings.__getitem__)
        best = capitalize(best) if index == 0 else best
        if len(best) == len(word):
            characters[match.start() : match.end()] = best
    return "".join(characters)
