"""How a language spells a number, from Unicode's CLDR."""

from contextlib import suppress
from functools import lru_cache

import langcodes
from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

LONGEST_SPELLED = 10**9
LACKING = {("ro", 1): ("un", "o", "unui", "unei")}  # CLDR has no forms for before a noun


@lru_cache(maxsize=4096)
def number_words(code: str, number: int) -> frozenset[str]:
    """Cardinal and ordinal, in each gender and case."""
    words = set(LACKING.get((code.partition("-")[0], number), ()))
    if number <= LONGEST_SPELLED and (speller := speller_of(code)):
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
            with suppress(ValueError, RbnfError):  # the language has no such rules
                words.update(speller.format_number(number, purpose).text_by_ruleset.values())
    return frozenset(word.replace("\xad", "").lower() for word in words if word)


@lru_cache(maxsize=64)
def speller_of(code: str) -> RbnfEngine | None:
    language = langcodes.get(code).prefer_macrolanguage().language or code
    return RbnfEngine.for_language(language) if language in RbnfEngine.get_supported_languages() else None
