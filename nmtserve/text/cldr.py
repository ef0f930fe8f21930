"""How a language writes amounts, from Unicode's CLDR. A language that it lacks gets the international symbols."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

import regex
from babel import Locale, UnknownLocaleError
from babel.numbers import format_compact_decimal, format_decimal, get_decimal_symbol
from babel.units import format_unit

from nmtserve.text.languages import base_of

# The units that a model is tempted to swap. Tons are left out, as most languages have one word for all of them.
UNITS_BY_KIND = {
    "length": "kilometer meter centimeter millimeter mile yard foot inch",
    "area": "square-kilometer square-meter square-mile square-foot hectare acre",
    "mass": "kilogram gram milligram pound ounce",
    "volume": "liter milliliter gallon pint",
    "speed": "kilometer-per-hour mile-per-hour meter-per-second knot",
    "temperature": "celsius fahrenheit",
    "angle": "degree",
    "duration": "year month week day hour minute second",
    "digital": "terabyte gigabyte gigabit megabyte megabit kilobyte kilobit",
}
UNITS = [f"{kind}-{name}" for kind, names in UNITS_BY_KIND.items() for name in names.split()]
CURRENCIES = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
PLURAL_SAMPLES = 1, 2, 5, 21, 100  # one for each form that a noun takes after a number
WIDTHS: tuple[Literal["long", "short", "narrow"], ...] = "long", "short", "narrow"
SCALE_POWERS = range(3, 13)  # from a thousand to a trillion
AMBIGUOUS_SYMBOLS = "sdhwyTSMWJ"  # these are as often something other than a unit: the 1980s, 3d
LONGEST_SYMBOL = 3  # characters; a longer name is a word
NUMBER = regex.compile(r"\p{Nd}+")

# The parts of a pattern for what follows a number. `\L<name>` matches any string of a list.
LISTED_WORD = r"((?i:\L<words>))\p{Ll}{0,3}"  # in any case, and with an ending: "Kilometern"
LISTED_SYMBOL = r"(\L<symbols>)"  # exactly: "km"
NAME_END = r"(?:(?<=[\p{Lo}\p{M}])|(?![\p{LC}\d²³]))"  # in a script without spaces, anything can follow: 万人


class AmountWords(NamedTuple):
    """The words that can follow a number, and a pattern for each table that finds the longest."""

    scales: dict[str, int]  # million, 万
    scale_pattern: regex.Pattern[str]
    units: dict[str, set[str]]  # the CLDR units that a word can mean
    unit_pattern: regex.Pattern[str]


@lru_cache(maxsize=1024)
def locale(code: str) -> Locale:
    """Return the closest locale that CLDR has."""
    for name in (code, base_of(code)):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(name, sep="-")
    return Locale("root")


@lru_cache(maxsize=64)
def amount_words(code: str) -> AmountWords:
    scales = scale_words(code)
    units = unit_words(code)
    return AmountWords(scales=scales, scale_pattern=pattern_of(scales), units=units, unit_pattern=pattern_of(units))


def scale_words(code: str) -> dict[str, int]:
    """Return the language's words for powers of ten, learnt by having CLDR write such numbers."""
    scales: dict[str, int] = {}
    for power, count in product(reversed(SCALE_POWERS), PLURAL_SAMPLES[:3]):
        for width in ("long", "short"):
            written = format_compact_decimal(count * 10**power, format_type=width, locale=locale(code))
            word = word_in(written).rstrip(".")
            names_this_power = NUMBER.findall(written) in ([], [str(count)])  # unlike "20 million"
            if word and names_this_power:
                scales[word] = 10**power
    return scales


def unit_words(code: str) -> dict[str, set[str]]:
    """Return the language's words and symbols for units and currencies, with what each can mean."""
    units: dict[str, set[str]] = defaultdict(set)
    for unit in UNITS:
        for width, count in product(WIDTHS, PLURAL_SAMPLES):
            written = format_unit(count, unit, width, locale=locale(code))
            units[word_in(written).rstrip(".")].add(unit)
        international = format_unit(2, unit, "short", locale="root")
        units[word_in(international)].add(unit)

    for currency, symbol in CURRENCIES.items():
        # People say "dollars" for "US dollars", so each longer word of a name counts.
        full_name = locale(code).currencies.get(currency, "")
        for name in (symbol, currency, full_name, *regex.findall(r"\w{4,}", full_name)):
            units[lookup_key(name)].add(f"currency-{currency}")

    for name in ("", *AMBIGUOUS_SYMBOLS):
        units.pop(name, None)
    return dict(units)


def word_in(amount: str) -> str:
    """Return an amount without its number, as a key for the tables: "million" for "5 Million"."""
    return lookup_key(" ".join(NUMBER.sub(" ", amount).split()))


def lookup_key(name: str) -> str:
    """Return a name as the tables have it. Case matters in a symbol only: Mb is not MB."""
    return name.lower() if len(name) > LONGEST_SYMBOL else name


def pattern_of(names: Collection[str]) -> regex.Pattern[str]:
    """Return a pattern that finds one of the names after a number, and has that name as its first group."""
    words = [name for name in names if len(name) > LONGEST_SYMBOL]
    symbols = [name for name in names if len(name) <= LONGEST_SYMBOL]
    return regex.compile(
        rf"[\s-]?(?|{LISTED_WORD}|{LISTED_SYMBOL}){NAME_END}", words=words or ["\0"], symbols=symbols or ["\0"]
    )


def proper_names(code: str) -> set[str]:
    """Return the stems of the names of countries and languages."""
    names = " ".join([*locale(code).territories.values(), *locale(code).languages.values()])
    return {word[: max(len(word) - 2, 5)] for word in regex.findall(r"\p{Lu}\p{Ll}{4,}", names)}


def month_names(code: str, number: int) -> list[str]:
    """Return the names of a month, starting with the full one that stands alone."""
    months = locale(code).months
    forms = product(("wide", "abbreviated"), ("stand-alone", "format"))
    return [months[context][width][number].rstrip(".") for width, context in forms]


def decimal_mark(code: str) -> str:
    return get_decimal_symbol(locale(code))


def write_amount(code: str, value: Decimal, unit: str | None = None) -> str:
    """Write a number as the language does, with a unit's name or a currency's symbol."""
    if unit in UNITS:
        return format_unit(value, str(unit), length="long", format="#,##0.######", locale=locale(code))
    number = format_decimal(value, locale=locale(code), decimal_quantization=False)
    if not unit:
        return number
    return f"{number} {CURRENCIES[unit.removeprefix('currency-')]}"
