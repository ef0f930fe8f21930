"""How a language spells out a number, from Unicode's CLDR."""

from contextlib import suppress
from functools import lru_cache

import langcodes
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

LARGEST_SPELLED = 10**9
SOFT_HYPHEN = "\xad"
NOT_IN_CLDR = {("ro", 1): ("un", "o", "unui", "unei")}  # the forms for before a noun


@lru_cache(maxsize=4096)
def number_words(code: str, number: int) -> frozenset[str]:
    """Return the number's spellings in lower case: cardinal and ordinal, in each gender and case."""
    language = code.partition("-")[0]
    words = set(NOT_IN_CLDR.get((language, number), ()))
    speller = speller_of(code) if number <= LARGEST_SPELLED else None
    if speller:
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
            with suppress(ValueError, RbnfError):  # the language has no such rules
                words.update(speller.format_number(number, purpose).text_by_ruleset.values())
    return frozenset(word.replace(SOFT_HYPHEN, "").lower() for word in words if word)


@lru_cache(maxsize=64)
def speller_of(code: str) -> RbnfEngine | None:
    language = langcodes.get(code).prefer_macrolanguage().language or code
    if language not in RbnfEngine.get_supported_languages():
        return None
    return RbnfEngine.for_language(language)
