"""The ways in which a right translation says a number without its digits."""

from collections.abc import Sequence

import regex

from nmtserve.messages.number_words import number_words
from nmtserve.text import cldr
from nmtserve.text.amounts import DIGITS, Amount
from nmtserve.text.languages import rules_for

SEPARATORS = regex.compile(r"[\s\p{Pd}]+")
ARTICLE_LIKE = 0.5, 1, 1.5, 2  # "a", "both", "twice" and "half" are no number's name
# For each imperial unit: the metric units that it may be converted to, and the factors.
METRIC = {
    "length-mile": {"length-kilometer": 1.609, "speed-kilometer-per-hour": 1.609},
    "length-yard": {"length-meter": 0.914},
    "length-foot": {"length-meter": 0.305, "length-centimeter": 30.5},
    "length-inch": {"length-centimeter": 2.54, "length-millimeter": 25.4},
    "area-square-mile": {"area-square-kilometer": 2.59},
    "area-square-foot": {"area-square-meter": 0.093},
    "area-acre": {"area-hectare": 0.405},
    "mass-pound": {"mass-kilogram": 0.454},
    "mass-ounce": {"mass-gram": 28.3},
    "volume-gallon": {"volume-liter": 3.79},
    "speed-mile-per-hour": {"speed-kilometer-per-hour": 1.609, "length-kilometer": 1.609},
}
DEGREES = frozenset(("angle-degree", "temperature-celsius", "temperature-fahrenheit"))
# Many languages have one word for these: a decade, a day, a half.
PERIODS = {10: "duration-year", 100: "duration-year", 12: "duration-month", 7: "duration-day", 24: "duration-hour"}
ROUNDING = 0.08  # the share by which a converted value may be off
LONGEST_GROUP = 9  # digits
ROMAN_ONES = "", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"
CENTURIES = range(3, 22)


def is_reworded(
    amount: Amount,
    target_amounts: Sequence[Amount],
    unexplained: Sequence[Amount],
    target: str,
    languages: tuple[str, str],
) -> bool:
    """Return whether the target says an amount another way. `unexplained` are its amounts that the source lacks."""
    source_language, target_language = languages
    if not unexplained:
        is_article_like = bool(amount.values) and amount.values[0] in ARTICLE_LIKE
        # Where CLDR has no number words, any word might be one.
        if is_article_like or not number_words(target_language, 3):
            return True

    groups = digit_groups(amount)
    spare_groups = {group for other in unexplained for group in digit_groups(other)}
    if len(groups) == 1:
        number = groups[0]
        era_offset = rules_for(target_language).era_offset - rules_for(source_language).era_offset
        if PERIODS.get(number) in amount.units:
            return True
        if any(is_same_time(number, other, era_offset) for other in spare_groups):
            return True
    elif groups and is_regrouped(groups, spare_groups):
        return True

    counterparts = list(unexplained)
    if amount.units:
        counterparts += [other for other in target_amounts if other.units]
    if any(is_converted(amount, other) or is_converted(other, amount) for other in counterparts):
        return True
    return is_spelled_out(amount, groups, target, target_language)


def digit_groups(amount: Amount) -> list[int]:
    """Return the runs of digits in an amount: 5 and 30 for 5:30."""
    return [int(group) for group in DIGITS.findall(amount.number) if len(group) <= LONGEST_GROUP]


def is_same_time(source_number: int, target_number: int, era_offset: int) -> bool:
    """Return whether two numbers can name the same year, hour, decade or century."""
    low, high = sorted((source_number, target_number))
    is_year = target_number - source_number in (0, era_offset)
    is_hour = high == low + 12 and high <= 24  # 5 p.m. is 17 h
    is_decade = low % 10 == 0 and 0 < low < 100 and high in (1900 + low, 2000 + low)  # the 90s are the 1990er
    is_century = low in CENTURIES and high == 100 * (low - 1)  # the 19th century is the 1800s
    return is_year or is_hour or is_decade or is_century


def is_regrouped(groups: list[int], spare_groups: set[int]) -> bool:
    """Return whether the translation has a number's groups apart: 5:30 may become 17 h 30."""
    first, *rest = groups
    has_first = any(is_same_time(first, other, era_offset=0) for other in spare_groups)
    return has_first and set(rest) <= spare_groups | {0}


def is_converted(imperial: Amount, metric: Amount) -> bool:
    """Return whether one amount is a right conversion of the other. Either may name its unit in a way CLDR lacks."""
    if not (imperial.values and metric.values):
        return False
    imperial_units = imperial.units or imperial.range_units
    metric_units = metric.units or metric.range_units
    value = float(imperial.values[0])

    conversions = []
    for unit in imperial_units:
        for metric_unit, factor in METRIC.get(unit, {}).items():
            if not metric_units or metric_unit in metric_units:
                conversions.append(value * factor)
    if DEGREES & (imperial_units | metric_units):  # a temperature, or a difference of two
        conversions += [(value - 32) / 1.8, value / 1.8]
    return any(abs(float(metric.values[0]) - exact) <= ROUNDING * exact + 0.5 for exact in conversions)


def is_spelled_out(amount: Amount, groups: list[int], target: str, language: str) -> bool:
    """Return whether the translation has an amount as a word, a month or a Roman numeral."""
    numbers = whole_values(amount)
    scales = cldr.amount_words(language).scales
    words = [word for word, scale in scales.items() if scale in numbers and len(word) > cldr.LONGEST_SYMBOL]

    if len(groups) == 1:
        number = groups[0]
        if number in CENTURIES and has_roman_numeral(target, number):
            return True
        numbers.add(number)
        is_decade = 1900 < number < 2100 and number % 10 == 0
        if is_decade and number % 100:
            numbers.add(number % 100)  # the 1980s are the eighties
        if 1 <= number <= 12:
            words += cldr.month_names(language, number)

    for number in numbers:
        words += number_words(language, number)
    bare_target = SEPARATORS.sub("", target).lower()
    return any(stem_of(word) in bare_target for word in words)


def whole_values(amount: Amount) -> set[int]:
    """Return the whole numbers that an amount can mean, as it stands or converted to metric units."""
    numbers = {int(value) for value in amount.values if value == value.to_integral_value()}
    converted = set()
    for unit in amount.units:
        for factor in METRIC.get(unit, {}).values():
            converted |= {round(number * factor) for number in numbers}
    return numbers | {number for number in converted if number > max(ARTICLE_LIKE)}


def has_roman_numeral(text: str, number: int) -> bool:
    tens, ones = divmod(number, 10)
    numeral = "X" * tens + ROMAN_ONES[ones]
    return bool(regex.search(rf"\b{numeral}(?![A-Z])", text))


def stem_of(word: str) -> str:
    """Return a word without its separators, and without the last letters, which may be inflected."""
    bare = SEPARATORS.sub("", word).lower()
    return bare[: max(len(bare) - 2, 4)]
