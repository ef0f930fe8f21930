"""What differs by language, and is not in CLDR. `cldr.py` reads what is."""

from functools import lru_cache
from typing import NamedTuple

import langcodes


class Language(NamedTuple):
    # The size of a translation, against that of the English. Without it, length is checked more loosely.
    length: float | None = None
    has_title_case: bool = False
    has_full_stops: bool = True
    inflections: str = r".{0,4}"  # what a glossary term's word may end in, after the part that stays the same
    hyphenates_endings: bool = False  # as in Brexit-ul
    era: int = 0  # what it may add to a year
    obsolete_letters: tuple[str, str] = ("", "")  # which models have learnt, and today's
    rare_letters: str = ""  # which some vocabularies lack
    rare_spellings: str = ""  # the parts of common words that have those; a capital starts the word, and $ ends it


LANGUAGES = {
    "ar": Language(0.94),
    "bn": Language(1.0),
    "de": Language(
        1.18,
        inflections=r"(?:[äöü]\w{1,5})?(?:e|e?[nrs]|ern|nen|se[ns]?)?",
        rare_letters="ÄÖ",
        rare_spellings="""Äbt Ächt Äcker Äff Ähn Ähre Älter Ältest Ämt Änder Ängst Äon Äpfel Äqu Ära$ Ären$ Ärg
        Ärm Ärzt Äste$ Ästen$ Ästhet Äther Ätz Äuß Äuss Öde Ödem Ödland Öfen Öffent Öffn Öfter Öko Öku Öl$ Öle
        Ölb Ölf Ölg Ölh Öli Ölk Öll Ölm Ölp Ölq Ölr Öls Ölta Öltep Ölu Ölv Ölw Örtl Öse Östlich
        Östro""",
    ),
    "en": Language(1.0, has_title_case=True, inflections="i?e?s"),
    "es": Language(inflections=".{0,3}s"),
    "fi": Language(1.04),
    "fr": Language(
        1.17,
        inflections="u?[sx]",
        rare_letters="ÀÂÇÊÔœëï",
        rare_spellings="""À$ Âge Âgé Âme Âne Ça$ Çà$ Être Êtes Ôte Ôté cœu chœu manœu mœu nœu sœu vœu bœu fœt œuf œuv
        œil œso œst œdè œno œcu Noël canoë aiguë ambiguë contiguë exiguë ambiguï aïe aïn aïq aïr aïs$ aïsm aïv
        aïf laïc oïd oïn oïq oïs ouï haï païen caïd""",
    ),
    "hi": Language(1.08),
    "hu": Language(hyphenates_endings=True),
    "it": Language(inflections="h?[ie]"),
    "ja": Language(0.79),
    "km": Language(has_full_stops=False),
    "ko": Language(0.97),
    "lo": Language(has_full_stops=False, era=543),
    "pt": Language(inflections=".{0,2}s"),
    "ro": Language(
        1.19,
        hyphenates_endings=True,
        obsolete_letters=("şţŞŢ", "șțȘȚ"),
        rare_letters="ĂȘȚ",
        rare_spellings="""Ăst Ăla$ Ăia$ Și$ Șa$ Șab Șah Șai Șam Șans Șant Șanț Șap Șarp Șas Șco Șed Șef Șem Șerp Șir
        Șoa Șob Șoc Șof Șol Șom Șop Șos Șt Șun Șur Șv Țar Țăr Țel Țep Țes Țev Țig Ține Ținâ Ținu Țint Țip Țit
        Țiț Țui""",
    ),
    "ru": Language(1.08),
    "ta": Language(1.15),
    "th": Language(1.01, has_full_stops=False, era=543),
    "tr": Language(1.04),
    "zh": Language(0.95),
}


@lru_cache(maxsize=1024)
def language(code: str) -> Language:
    return LANGUAGES.get(base_of(code), Language())


@lru_cache(maxsize=1024)
def base_of(code: str) -> str:
    return langcodes.get(code).prefer_macrolanguage().language or code


@lru_cache(maxsize=1024)
def is_latin(code: str) -> bool:
    return langcodes.get(code).maximize().script == "Latn"
