"""How a language writes amounts, from Unicode's CLDR. A language that it lacks gets the international symbols."""

from collections import defaultdict
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

import regex
from babel import Locale, UnknownLocaleError
from babel.numbers import format_compact_decimal, format_decimal, get_decimal_symbol
from babel.units import format_unit

from nmtserve.text.languages import base_of

# Those that a model is tempted to swap. Tons are left out, as most languages have one word for all of them.
UNITS = [
    f"{kind}-{name}"
    for kind, names in {
        "length": "kilometer meter centimeter millimeter mile yard foot inch",
        "area": "square-kilometer square-meter square-mile square-foot hectare acre",
        "mass": "kilogram gram milligram pound ounce",
        "volume": "liter milliliter gallon pint",
        "speed": "kilometer-per-hour mile-per-hour meter-per-second knot",
        "temperature": "celsius fahrenheit",
        "angle": "degree",
        "duration": "year month week day hour minute second",
        "digital": "terabyte gigabyte gigabit megabyte megabit kilobyte kilobit",
    }.items()
    for name in names.split()
]
CURRENCIES = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
PLURAL_SAMPLES = 1, 2, 5, 21, 100  # one for each form that a noun takes after a number
WIDTHS: tuple[Literal["long", "short", "narrow"], ...] = "long", "short", "narrow"
NUMBER = regex.compile(r"\p{Nd}+")


class Names(NamedTuple):
    """The words that can follow a number, and a pattern for each table that finds the longest."""

    scales: dict[str, int]  # million, 万
    scale: regex.Pattern[str]
    units: dict[str, set[str]]
    unit: regex.Pattern[str]


@lru_cache(maxsize=1024)
def locale(code: str) -> Locale:
    for name in (code, base_of(code)):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(name, sep="-")
    return Locale("root")


@lru_cache(maxsize=64)
def names(code: str) -> Names:
    scales: dict[str, int] = {}
    for power in reversed(range(3, 13)):
        for count in PLURAL_SAMPLES[:3]:
            for width in ("long", "short"):
                written = format_compact_decimal(count * 10**power, format_type=width, locale=locale(code))
                if NUMBER.findall(written) in ([], [str(count)]) and (word := word_in(written).rstrip(".")):
                    scales[word] = 10**power
    units: dict[str, set[str]] = defaultdict(set)
    for unit in UNITS:
        for breadth in WIDTHS:
            for count in PLURAL_SAMPLES:
                units[word_in(format_unit(count, unit, breadth, locale=locale(code))).rstrip(".")].add(unit)
        units[word_in(format_unit(2, unit, "short", locale="root"))].add(unit)
    for currency, symbol in CURRENCIES.items():
        # People say "dollars" for "US dollars", so each longer word of a name counts.
        full = locale(code).currencies.get(currency, "")
        for name in (symbol, currency, full, *regex.findall(r"\w{4,}", full)):
            units[key(name)].add(f"currency-{currency}")
    for name in ("", *"sdhwyTSMWJ"):  # as often something else: the 1980s, 3d
        units.pop(name, None)
    return Names(scales, pattern_of(scales), dict(units), pattern_of(units))


def word_in(amount: str) -> str:
    return key(" ".join(NUMBER.sub(" ", amount).split()))


def key(name: str) -> str:
    """Case matters in a symbol only: Mb is not MB."""
    return name.lower() if len(name) > 3 else name


def pattern_of(table: dict[str, int] | dict[str, set[str]]) -> regex.Pattern[str]:
    """A word may have an ending, and a symbol may not. Without spaces, anything can follow."""
    words, symbols = ([name for name in table if (len(name) > 3) == is_word] for is_word in (True, False))
    return regex.compile(
        r"[\s-]?(?|((?i:\L<words>))\p{Ll}{0,3}|(\L<symbols>))(?:(?<=[\p{Lo}\p{M}])|(?![\p{LC}\d²³]))",
        words=words or ["\0"],
        symbols=symbols or ["\0"],
    )


def proper_names(code: str) -> set[str]:
    """The stems of the names of countries and languages."""
    names = " ".join([*locale(code).territories.values(), *locale(code).languages.values()])
    return {word[: max(len(word) - 2, 5)] for word in regex.findall(r"\p{Lu}\p{Ll}{4,}", names)}


def months(code: str, number: int) -> list[str]:
    return [
        locale(code).months[context][width][number].rstrip(".")
        for width in ("wide", "abbreviated")
        for context in ("stand-alone", "format")
    ]


def decimal_mark(code: str) -> str:
    return get_decimal_symbol(locale(code))


def write_amount(code: str, value: Decimal, unit: str | None = None) -> str:
    if unit in UNITS:
        return format_unit(value, str(unit), "long", "#,##0.######", locale(code))
    number = format_decimal(value, locale=locale(code), decimal_quantization=False)
    return f"{number} {CURRENCIES[unit.removeprefix('currency-')]}" if unit else number
