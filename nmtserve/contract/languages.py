"""Matching the language a user names to the ones a model has."""

from collections.abc import Iterable
from functools import lru_cache

import langcodes

from nmtserve.contract.errors import InvalidInput

AUTO = "auto"
# Regional variants are this close in CLDR's measure; other scripts and neighbouring languages are further.
VARIANT_DISTANCE = 6
RIGHT_TO_LEFT = frozenset("Adlm Arab Hebr Mand Nkoo Rohg Samr Syrc Thaa".split())
PAIRS_LISTED = 60
ALIASES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's


@lru_cache(maxsize=4096)
def closest(wanted: str, offered: tuple[str, ...]) -> str | None:
    """The offered BCP 47 code that serves `wanted`, such as `en` for `EN-GB`."""
    try:
        return langcodes.closest_supported_match(
            ALIASES.get(wanted.lower(), wanted), offered, max_distance=VARIANT_DISTANCE
        )
    except ValueError:
        return None


def standard_tag(code: str) -> str:
    if not (plain_code(code) and code.isascii()):
        raise InvalidInput(f"{code!r} is not a language code, such as de.")
    return langcodes.standardize_tag(ALIASES.get(code.lower(), code))


def english_name(code: str) -> str:
    return langcodes.get(code).display_name()


def is_right_to_left(code: str) -> bool:
    return langcodes.get(code).maximize().script in RIGHT_TO_LEFT


def no_such_pair(source: str | None, target: str | None, pairs: Iterable[tuple[str, str]]) -> InvalidInput:
    names = sorted({f"{a}-{b}" for a, b in pairs})
    more = f" and {len(names) - PAIRS_LISTED:,} more" if len(names) > PAIRS_LISTED else ""
    asked = " ".join(f"{side} {code!r}" for side, code in (("from", source), ("to", target)) if code is not None)
    codes = [plain_code(code) for code in (source, target) if code]
    advice = f" To add it: nmtserve add {'-'.join(codes)}" if all(codes) and len(set(codes)) == 2 else ""
    return InvalidInput(f"No model translates {asked}. The pairs are: {', '.join(names[:PAIRS_LISTED])}{more}.{advice}")


@lru_cache(maxsize=4096)
def plain_code(code: str) -> str:
    """The language alone, or nothing if there is no such language."""
    code = ALIASES.get(code.lower(), code)
    return (langcodes.get(code).language or "") if langcodes.tag_is_valid(code) else ""
