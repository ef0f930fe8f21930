"""A language's plural categories, each with numbers that take it."""

from collections.abc import Callable, Collection, Hashable, Iterable
from functools import lru_cache
from typing import NamedTuple

from babel import Locale, UnknownLocaleError
from babel.plural import PluralRule

CATEGORIES = "zero", "one", "two", "few", "many", "other"
# In the order in which they serve as samples. A model spells out small numbers, and a source's singular suits only 1.
INTEGERS = tuple(dict.fromkeys((14, 24, 23, 22, 1, 21, *range(2, 112), 0, 1_000_000)))
FRACTIONS = 2.5, 3.5
MOST_SAMPLES = 4

Samples = tuple[float, ...]  # numbers that take one plural form, the best first


class Form(NamedTuple):
    """One of the target's plural forms."""

    source: str  # the source's category to translate it from
    samples: Samples


def locale_of(language: str) -> Locale:
    try:
        return Locale.parse(language.replace("-", "_"))
    except (UnknownLocaleError, ValueError):  # a language that CLDR lacks gets a singular and a plural
        return Locale("en")


@lru_cache(256)
def rule_of(language: str, ordinal: bool = False) -> PluralRule:
    """Return the function from a number to its category."""
    locale = locale_of(language)
    return locale.ordinal_form if ordinal else locale.plural_form


@lru_cache(256)
def categories_of(language: str, ordinal: bool = False) -> dict[str, list[float]]:
    """Return the language's categories in CLDR's order, each with numbers that take it."""
    numbers = group_numbers((*INTEGERS, *FRACTIONS), rule_of(language, ordinal))
    return {category: numbers[category] for category in CATEGORIES if category in numbers}


def group_numbers[K: Hashable](numbers: Iterable[float], rule: Callable[[float], K]) -> dict[K, list[float]]:
    groups: dict[K, list[float]] = {}
    for number in numbers:
        groups.setdefault(rule(number), []).append(number)
    return groups


def form_for(
    numbers: list[float], source_rule: PluralRule, given: Collection[str], with_number: Collection[str]
) -> Form:
    """Return the target's form for these numbers.

    The source has the `given` categories, and those in `with_number` show their number.
    """

    def source_category(number: float) -> str:
        category = source_rule(number)
        return category if category in given else "other"

    # "One file" cannot serve for a form that 21 takes too.
    if max(numbers) > 2 and "other" in with_number:
        shown = [number for number in numbers[: 2 * MOST_SAMPLES] if source_category(number) in with_number]
        numbers = shown or numbers
    source = source_category(numbers[0])
    return Form(source, tuple(number for number in numbers[:MOST_SAMPLES] if source_category(number) == source))
