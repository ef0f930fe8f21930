"""Reads the numbers of a text with what belongs to them: 1.5 million, 300万, 8 miles, $5."""

import re
from decimal import Decimal
from typing import NamedTuple

import regex

from nmtserve.text import cldr

GROUPED_NUMBER = r"\d{1,3}(?:[ \xa0\u202f'’,.٬，]\d{3}(?!\d))+(?:[.,٫]\d+)?"  # 1,500.25 or 1 500
UNGROUPED_NUMBER = r"\d+(?:[.,:٫]\d+)*"  # 1500, 2.5 or 5:30
NUMBER = re.compile(f"{GROUPED_NUMBER}|{UNGROUPED_NUMBER}")
DIGITS = re.compile(r"\d+")
LINKING_WORD = regex.compile(r"\.? (?:\p{Ll}{2} |\p{Ll}['’])|\.")  # 5 millions d'euros, 5 Mio. Euro
MONEY_SCALES = {"k": 10**3, "m": 10**6, "bn": 10**9}  # £5m
MONEY_SCALE = re.compile(rf"(?:{'|'.join(MONEY_SCALES)})\b")
CURRENCY_UNITS = {symbol: frozenset([f"currency-{currency}"]) for currency, symbol in cldr.CURRENCIES.items()}
NO_UNITS: frozenset[str] = frozenset()
LONGEST_RANGE_GAP = 5  # characters between the numbers of "1 to 4 inches"
MOST_DIGITS = 24  # a longer number is a code


class Amount(NamedTuple):
    """A number in a text, with its scale and its unit."""

    start: int
    end: int
    number: str  # as it is written, from `number_start` on
    number_start: int
    values: tuple[Decimal, ...]  # what it can mean, scale included; first by the language's own decimal mark
    scale: int
    units: frozenset[str]  # what the word beside it can mean
    range_units: frozenset[str] = NO_UNITS  # the units of a number that follows closely


def digits(number: str) -> str:
    """Return a number's digits in ASCII. Each language has its own separators, and some their own digits."""
    bare = number if number.isdecimal() else "".join(DIGITS.findall(number))
    if bare.isascii():
        return bare
    return "".join([str(int(digit)) for digit in bare])


def find_amounts(text: str, language: str) -> list[Amount]:
    amounts: list[Amount] = []
    for number in NUMBER.finditer(text):
        amount = read_amount(text, number, language)
        if amounts:
            previous = amounts[-1]
            if is_rest_of(previous, amount, text):
                total = previous.values[0] + amount.values[0]
                amounts[-1] = previous._replace(end=amount.end, values=(total,), units=previous.units | amount.units)
                continue
            if amount.start - previous.end <= LONGEST_RANGE_GAP:
                amounts[-1] = previous._replace(range_units=amount.units)
        amounts.append(amount)
    return amounts


def read_amount(text: str, number: re.Match[str], language: str) -> Amount:
    """Extend a number by its scale words, and by a currency symbol before it or else a unit after it."""
    words = cldr.amount_words(language)
    start = number.start()
    scale, end = read_scale(text, number.end(), words)

    symbol = text[max(start - 2, 0) : start].rstrip()[-1:]  # $5 or $ 5
    if symbol in CURRENCY_UNITS:
        units = CURRENCY_UNITS[symbol]
        start = text.rindex(symbol, 0, start)
        if money_scale := MONEY_SCALE.match(text, end):
            scale *= MONEY_SCALES[money_scale[0]]
            end = money_scale.end()
    else:
        units, end = read_unit(text, end, words, is_scaled=scale > 1)

    return Amount(
        start=start,
        end=end,
        number=number[0],
        number_start=number.start(),
        values=tuple([value * scale for value in possible_values(number[0], language)]),
        scale=scale,
        units=units,
    )


def read_scale(text: str, position: int, words: cldr.AmountWords) -> tuple[int, int]:
    """Return the product of the rising scale words at a position ("thousand million"), and where they end."""
    scale = 1
    while word := words.scale_pattern.match(text, position):
        factor = words.scales.get(cldr.lookup_key(word[1]), 0)
        if factor <= scale:
            break
        unit = words.unit_pattern.match(text, position)
        if unit and unit.end() > word.end():
            break  # the Chinese kilometre starts with a thousand
        scale *= factor
        position = word.end()
    return scale, position


def read_unit(text: str, position: int, words: cldr.AmountWords, *, is_scaled: bool) -> tuple[frozenset[str], int]:
    """Return the units that the word at a position can mean, and where that word ends."""
    word = words.unit_pattern.match(text, position)
    if not word and is_scaled and (linking_word := LINKING_WORD.match(text, position)):
        word = words.unit_pattern.match(text, linking_word.end())
    if not word:
        return NO_UNITS, position
    return frozenset(words.units.get(cldr.lookup_key(word[1]), ())), word.end()


def is_rest_of(first: Amount, second: Amount, text: str) -> bool:
    """Return whether two amounts are one number, as in 1億2000万."""
    if first.scale == 1 or text[first.end : second.start].strip():
        return False
    return bool(first.values and second.values) and second.values[0] < first.scale


def possible_values(number: str, language: str) -> list[Decimal]:
    """Return what a number can mean, the likelier first: 1,500 can be either of two. A time or a code has no value."""
    if ":" in number or len(number) > MOST_DIGITS:
        return []
    groups = [digits(group) for group in DIGITS.findall(number)]
    integer = Decimal("".join(groups))
    if len(groups) == 1:
        return [integer]

    fraction = Decimal(f"{''.join(groups[:-1])}.{groups[-1]}")
    if len(groups[-1]) != 3:
        return [fraction]
    last_separator = number[-4]
    return [fraction, integer] if last_separator == cldr.decimal_mark(language) else [integer, fraction]
