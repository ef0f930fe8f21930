"""What differs by language, and is not in CLDR. `cldr.py` reads what is."""

from functools import lru_cache
from typing import NamedTuple

import langcodes


class LanguageRules(NamedTuple):
    """How one language is written. The defaults serve a language that is not listed."""

    # The size of a translation, against that of the English. Without it, length is checked more loosely.
    length_ratio: float | None = None
    has_title_case: bool = False
    has_full_stops: bool = True
    inflections: str = r".{0,4}"  # what a glossary term's word may end in, after the part that stays the same
    hyphenates_endings: bool = False  # as in Brexit-ul
    era_offset: int = 0  # what its calendar may add to a year
    obsolete_letters: tuple[str, str] = ("", "")  # the letters that models have learnt, and today's
    rare_letters: str = ""  # which some vocabularies lack
    rare_spellings: str = ""  # the parts of common words that have those; a capital starts the word, and $ ends it


LANGUAGES = {
    "ar": LanguageRules(length_ratio=0.94),
    "bn": LanguageRules(length_ratio=1.0),
    "de": LanguageRules(
        length_ratio=1.18,
        inflections=r"(?:[äöü]\w{1,5})?(?:e|e?[nrs]|ern|nen|se[ns]?)?",
        rare_letters="ÄÖ",
        rare_spellings="""Äbt Ächt Äcker Äff Ähn Ähre Älter Ältest Ämt Änder Ängst Äon Äpfel Äqu Ära$ Ären$ Ärg
        Ärm Ärzt Äste$ Ästen$ Ästhet Äther Ätz Äuß Äuss Öde Ödem Ödland Öfen Öffent Öffn Öfter Öko Öku Öl$ Öle
        Ölb Ölf Ölg Ölh Öli Ölk Öll Ölm Ölp Ölq Ölr Öls Ölta Öltep Ölu Ölv Ölw Örtl Öse Östlich
        Östro""",
    ),
    "en": LanguageRules(length_ratio=1.0, has_title_case=True, inflections="i?e?s"),
    "es": LanguageRules(inflections=".{0,3}s"),
    "fi": LanguageRules(length_ratio=1.04),
    "fr": LanguageRules(
        length_ratio=1.17,
        inflections="u?[sx]",
        rare_letters="ÀÂÇÊÔœëï",
        rare_spellings="""À$ Âge Âgé Âme Âne Ça$ Çà$ Être Êtes Ôte Ôté cœu chœu manœu mœu nœu sœu vœu bœu fœt œuf œuv
        œil œso œst œdè œno œcu Noël canoë aiguë ambiguë contiguë exiguë ambiguï aïe aïn aïq aïr aïs$ aïsm aïv
        aïf laïc oïd oïn oïq oïs ouï haï païen caïd""",
    ),
    "hi": LanguageRules(length_ratio=1.08),
    "hu": LanguageRules(hyphenates_endings=True),
    "it": LanguageRules(inflections="h?[ie]"),
    "ja": LanguageRules(length_ratio=0.79),
    "km": LanguageRules(has_full_stops=False),
    "ko": LanguageRules(length_ratio=0.97),
    "lo": LanguageRules(has_full_stops=False, era_offset=543),
    "pt": LanguageRules(inflections=".{0,2}s"),
    "ro": LanguageRules(
        length_ratio=1.19,
        hyphenates_endings=True,
        obsolete_letters=("şţŞŢ", "șțȘȚ"),
        rare_letters="ĂȘȚ",
        rare_spellings="""Ăst Ăla$ Ăia$ Și$ Șa$ Șab Șah Șai Șam Șans Șant Șanț Șap Șarp Șas Șco Șed Șef Șem Șerp Șir
        Șoa Șob Șoc Șof Șol Șom Șop Șos Șt Șun Șur Șv Țar Țăr Țel Țep Țes Țev Țig Ține Ținâ Ținu Țint Țip Țit
        Țiț Țui""",
    ),
    "ru": LanguageRules(length_ratio=1.08),
    "ta": LanguageRules(length_ratio=1.15),
    "th": LanguageRules(length_ratio=1.01, has_full_stops=False, era_offset=543),
    "tr": LanguageRules(length_ratio=1.04),
    "zh": LanguageRules(length_ratio=0.95),
}


@lru_cache(maxsize=1024)
def rules_for(code: str) -> LanguageRules:
    return LANGUAGES.get(base_of(code), LanguageRules())


@lru_cache(maxsize=1024)
def base_of(code: str) -> str:
    """Return the language without its script or region: "pt" for "pt-BR", and "zh" for "cmn"."""
    return langcodes.get(code).prefer_macrolanguage().language or code


@lru_cache(maxsize=1024)
def is_latin(code: str) -> bool:
    return langcodes.get(code).maximize().script == "Latn"
