"""The ways in which a right translation says a number without its digits."""

from collections.abc import Sequence

import regex

from nmtserve.messages.number_words import number_words
from nmtserve.text import cldr
from nmtserve.text.amounts import DIGITS, Amount
from nmtserve.text.languages import language

SEPARATORS = regex.compile(r"[\s\p{Pd}]+")
ARTICLE_LIKE = 0.5, 1, 1.5, 2  # "a", "both", "twice" and "half" are no number's name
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
ROUNDING = 0.08
ROMAN_ONES = "", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"
CENTURIES = range(3, 22)


def is_reworded(
    amount: Amount, written: Sequence[Amount], unexplained: Sequence[Amount], target: str, languages: tuple[str, str]
) -> bool:
    """`written` are the target's amounts, and `unexplained` those of them that the source does not have."""
    is_article_like = bool(amount.values) and amount.values[0] in ARTICLE_LIKE
    # Where CLDR has no number words, any word might be one.
    if not unexplained and (is_article_like or not number_words(languages[1], 3)):
        return True
    groups = groups_of(amount)
    spare = {group for other in unexplained for group in groups_of(other)}
    if len(groups) == 1:
        number, era = groups[0], language(languages[1]).era - language(languages[0]).era
        if PERIODS.get(number) in amount.units or any(is_same_time(number, other, era) for other in spare):
            return True
    elif groups and is_regrouped(groups, spare):
        return True
    counterparts = [*unexplained, *(other for other in written if other.units and amount.units)]
    if any(is_converted(amount, other) or is_converted(other, amount) for other in counterparts):
        return True
    return is_spelled(amount, groups, target, languages[1])


def groups_of(amount: Amount) -> list[int]:
    return [int(group) for group in DIGITS.findall(amount.number) if len(group) < 10]


def is_same_time(one: int, other: int, era: int) -> bool:
    """5 p.m. is 17 h, the 90s are the 1990er, and the 19th century is the 1800s."""
    low, high = sorted((one, other))
    is_hour = high == low + 12 and high <= 24
    is_decade = low % 10 == 0 and 0 < low < 100 and high in (1900 + low, 2000 + low)
    return other - one in (0, era) or is_hour or is_decade or (low in CENTURIES and high == 100 * (low - 1))


def is_regrouped(groups: list[int], spare: set[int]) -> bool:
    """5:30 may become 17 h 30."""
    first, *rest = groups
    return any(is_same_time(first, other, 0) for other in spare) and {*rest} <= spare | {0}


def is_converted(imperial: Amount, metric: Amount) -> bool:
    """Rightly so. One of the two may have a name for its unit that CLDR lacks."""
    own, theirs = (each.units or each.range_units for each in (imperial, metric))
    if not (imperial.values and metric.values):
        return False
    value = float(imperial.values[0])
    right = [
        value * factor
        for unit in own
        for counterpart, factor in METRIC.get(unit, {}).items()
        if not theirs or counterpart in theirs
    ]
    if DEGREES & (own | theirs):  # a temperature, or a difference of two
        right += [(value - 32) / 1.8, value / 1.8]
    return any(abs(float(metric.values[0]) - exact) <= ROUNDING * exact + 0.5 for exact in right)


def is_spelled(amount: Amount, groups: list[int], target: str, code: str) -> bool:
    """As a word, a month or a Roman numeral."""
    numbers = {int(value) for value in amount.values if value == value.to_integral_value()}
    factors = [factor for unit in amount.units for factor in METRIC.get(unit, {}).values()]
    numbers |= {metric for number in numbers for factor in factors if (metric := round(number * factor)) > 2}
    words = [word for word, scale in cldr.names(code).scales.items() if scale in numbers and len(word) > 3]
    if len(groups) == 1:
        number = groups[0]
        numbers |= {number, number % 100} - {0} if 1900 < number < 2100 and number % 10 == 0 else {number}
        words += cldr.months(code, number) if 1 <= number <= 12 else []
        if number in CENTURIES and regex.search(rf"\b{'X' * (number // 10)}{ROMAN_ONES[number % 10]}(?![A-Z])", target):
            return True
    words += [word for number in numbers for word in number_words(code, number)]
    bare = SEPARATORS.sub("", target).lower()
    return any(stem_of(word) in bare for word in words)


def stem_of(word: str) -> str:
    bare = SEPARATORS.sub("", word).lower()
    return bare[: max(len(bare) - 2, 4)]
