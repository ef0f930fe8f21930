"""Which script a text is written in, where that says more about its language than the detector can."""

from functools import lru_cache

import langcodes
import regex

# The letters of the scripts whose ISO 15924 code is not a Unicode property.
COMPOSITE_SCRIPTS = {
    "Hans": r"\p{Han}",
    "Hant": r"\p{Han}",
    "Jpan": r"\p{Han}\p{Hiragana}\p{Katakana}",
    "Kore": r"\p{Hangul}",
}
KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
LONGEST_JAPANESE_WITHOUT_KANA = 5  # in Han characters


@lru_cache(maxsize=1024)
def letter_pattern(code: str) -> regex.Pattern[str]:
    """Return a pattern that matches one letter of the language's usual script."""
    script = langcodes.get(code).maximize().script or "Latn"
    letters = COMPOSITE_SCRIPTS.get(script, rf"\p{{{script}}}")
    return regex.compile(f"[{letters}]")


def is_chinese(text: str) -> bool:
    """Return whether a text in Han characters cannot be Japanese, which is never written for long without kana."""
    han = "".join(letter_pattern("zh").findall(text))
    is_unlike_japanese = len(han) > LONGEST_JAPANESE_WITHOUT_KANA or not fits_japanese_character_set(han)
    return is_unlike_japanese and not KANA.search(text)


def fits_japanese_character_set(han: str) -> bool:
    return "?" not in han.encode("shift_jis", "replace").decode("shift_jis")


def code_with_script(language: str, text: str) -> str | None:
    """Return the code of the language in the script that the text shows, such as `sr-Latn`.

    Return None if the language has no choice of scripts, or if the text fits both.
    """
    if language == "zh":
        return chinese_code(text)
    if language == "sr":
        return serbian_code(text)
    return None


def chinese_code(text: str) -> str | None:
    # Each of these old character sets has the characters of one script only.
    simplified = len(text.encode("gb2312", "ignore"))
    traditional = len(text.encode("big5", "ignore"))
    if traditional == simplified:
        return None
    return "zh-Hant" if traditional > simplified else "zh"


def serbian_code(text: str) -> str:
    cyrillic_letters = len(letter_pattern("sr").findall(text))
    letters = sum(map(str.isalpha, text))
    return "sr-Latn" if cyrillic_letters < letters / 2 else "sr"
