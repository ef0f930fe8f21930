"""A language's plural forms, each with numbers that take it."""

from collections.abc import Callable, Collection, Hashable, Iterable
from functools import lru_cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.plural import PluralRule

CATEGORIES = "zero", "one", "two", "few", "many", "other"
# A model spells out small numbers, and a source's singular suits 1 only, so these come first.
INTEGERS = tuple(dict.fromkeys((14, 24, 23, 22, 1, 21, *range(2, 112), 0, 1_000_000)))
FRACTIONS = 2.5, 3.5
SAMPLES = 4


class Form(NamedTuple):
    """One of the target's."""

    source: str  # the source's form to translate it from
    samples: tuple[float, ...]


def locale_of(language: str) -> Locale:
    try:
        return Locale.parse(language.replace("-", "_"))
    except (UnknownLocaleError, ValueError):  # one that CLDR lacks gets a singular and a plural
        return Locale("en")


@lru_cache(256)
def rule_of(language: str, ordinal: bool = False) -> PluralRule:
    return locale_of(language).ordinal_form if ordinal else locale_of(language).plural_form


@lru_cache(256)
def categories_of(language: str, ordinal: bool = False) -> dict[str, list[float]]:
    found = grouped((*INTEGERS, *FRACTIONS), rule_of(language, ordinal))
    return {category: found[category] for category in CATEGORIES if category in found}


def grouped[K: Hashable](numbers: Iterable[float], rule: Callable[[float], K]) -> dict[K, list[float]]:
    groups: dict[K, list[float]] = {}
    for number in numbers:
        groups.setdefault(rule(number), []).append(number)
    return groups


def form_for(numbers: list[float], rule: PluralRule, given: Collection[str], counting: Collection[str]) -> Form:
    """The source has the `given` forms, of which the `counting` ones show their number."""

    def source_of(number: float) -> str:
        return category if (category := rule(number)) in given else "other"

    # "One file" cannot serve for a form that 21 takes too.
    if max(numbers) > 2 and "other" in counting:
        numbers = [number for number in numbers[: 2 * SAMPLES] if source_of(number) in counting] or numbers
    source = source_of(numbers[0])
    return Form(source, tuple(number for number in numbers[:SAMPLES] if source_of(number) == source))
