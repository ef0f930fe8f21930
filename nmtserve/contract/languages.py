"""Matching the language a user names to the ones a model has."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import product

import langcodes

from nmtserve.contract.errors import InvalidInput

AUTO = "auto"
# Regional variants are this close in CLDR's measure; other scripts and neighbouring languages are further.
VARIANT_DISTANCE = 6
RIGHT_TO_LEFT_SCRIPTS = frozenset("Adlm Arab Hebr Mand Nkoo Rohg Samr Syrc Thaa".split())
PAIRS_LISTED = 60  # in an error message
ALIASES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's


def resolve_alias(code: str) -> str:
    return ALIASES.get(code.lower(), code)


@lru_cache(maxsize=4096)
def closest(wanted: str, offered: tuple[str, ...]) -> str | None:
    """Return the offered BCP 47 code that serves `wanted`, such as `en` for `EN-GB`."""
    try:
        return langcodes.closest_supported_match(resolve_alias(wanted), offered, max_distance=VARIANT_DISTANCE)
    except ValueError:
        return None


def standard_tag(code: str) -> str:
    """Return the standard spelling of a code, such as `en-GB` for `EN_gb`, or refuse it."""
    if not (plain_code(code) and code.isascii()):
        raise InvalidInput(f"{code!r} is not a language code, such as de.")
    return langcodes.standardize_tag(resolve_alias(code))


def english_name(code: str) -> str:
    return langcodes.get(code).display_name()


def is_right_to_left(code: str) -> bool:
    return langcodes.get(code).maximize().script in RIGHT_TO_LEFT_SCRIPTS


def all_pairs(sources: Iterable[str], targets: Iterable[str]) -> list[tuple[str, str]]:
    """Pair every source with every target but itself."""
    return [(source, target) for source, target in product(sources, targets) if source != target]


def unsupported_pair_error(source: str | None, target: str | None, pairs: Iterable[tuple[str, str]]) -> InvalidInput:
    """Return the error for a pair that no model translates. It lists the `pairs` that there are."""
    directions = []
    if source is not None:
        directions.append(f"from {source!r}")
    if target is not None:
        directions.append(f"to {target!r}")
    message = f"No model translates {' '.join(directions)}. The pairs are: {list_pairs(pairs)}."

    plain_source = plain_code(source) if source else ""
    plain_target = plain_code(target) if target else ""
    if plain_source and plain_target and plain_source != plain_target:
        message += f" To add it: nmtserve add {plain_source}-{plain_target}"
    return InvalidInput(message)


def list_pairs(pairs: Iterable[tuple[str, str]]) -> str:
    """Return the pairs as in `de-en, en-de`. Beyond PAIRS_LISTED, they are only counted."""
    names = sorted({f"{source}-{target}" for source, target in pairs})
    listed = ", ".join(names[:PAIRS_LISTED])
    if len(names) > PAIRS_LISTED:
        return f"{listed} and {len(names) - PAIRS_LISTED:,} more"
    return listed


@lru_cache(maxsize=4096)
def plain_code(code: str) -> str:
    """Return the language without script or region, or an empty string if there is no such language."""
    code = resolve_alias(code)
    if not langcodes.tag_is_valid(code):
        return ""
    return langcodes.get(code).language or ""
