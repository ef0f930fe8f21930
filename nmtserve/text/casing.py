"""Models translate ALL CAPS and Title Case badly, so they get ordinary case."""

from collections.abc import Callable

import regex

CASED_WORD = regex.compile(r"(?<![\w'’])\p{L}+(?:['’]\p{L}+)?(?!\w)")
LOWER_CASE_WORD = regex.compile(r"(?<![\w'’])\p{Ll}{5}")  # too long to be a title's "of" or "with"
# Natural logarithm. Names are rare in text, so a spelling must be much likelier to be taken for one.
NAME_MARGIN = 1.0
FEWEST_CAPITALS = 3  # in a text that counts as all caps
LONGEST_ACRONYM = 5


def lower(text: str) -> str:
    """Return the text in lower case and at the same length, so that offsets hold."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


def capitalize(text: str) -> str:
    """Return the text with a capital first letter. Unlike `str.capitalize`, leave the rest alone."""
    return text[:1].upper() + text[1:]


def is_all_caps(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) >= FEWEST_CAPITALS


def ordinary_case(text: str, likelihood: Callable[[str], float], has_title_case: bool) -> str:
    """Return a sentence as it would usually be written, at the same length. `likelihood` tells names from words."""
    if LOWER_CASE_WORD.search(text):
        return text
    all_caps = is_all_caps(text)
    words = list(CASED_WORD.finditer(text))
    if not (all_caps or (has_title_case and is_title_case(words))):
        return text

    characters = list(text)
    for index, match in enumerate(words):
        word = match[0]
        has_plain_case = all_caps or word[1:].islower() or len(word) == 1  # unlike iPhone, or NASA in a title
        if word == "I" or not has_plain_case:
            continue
        spelling = likeliest_spelling(word, likelihood, all_caps)
        if index == 0:
            spelling = capitalize(spelling)
        if len(spelling) == len(word):
            characters[match.start() : match.end()] = spelling
    return "".join(characters)


def is_title_case(words: list[regex.Match[str]]) -> bool:
    """Return whether at least half of the words after the first have a capital."""
    capitalized = sum(word[0].istitle() for word in words[1:])
    return capitalized > 0 and 2 * capitalized >= len(words) - 1


def likeliest_spelling(word: str, likelihood: Callable[[str], float], all_caps: bool) -> str:
    """Choose between a common word, a name and, in a text of capitals, an acronym."""
    common = word.lower()
    name = capitalize(common)
    scores = {common: likelihood(common) + NAME_MARGIN, name: likelihood(name)}
    if all_caps and 1 < len(word) <= LONGEST_ACRONYM:
        scores[word] = likelihood(word) - NAME_MARGIN
    return max(scores, key=scores.__getitem__)
