"""Reads the numbers of a text with what belongs to them: 1.5 million, 300万, 8 miles, $5."""

import re
from decimal import Decimal
from typing import NamedTuple

import regex

from nmtserve.text import cldr

NUMBER = re.compile(r"\d{1,3}(?:[ \xa0\u202f'’,.٬，]\d{3}(?!\d))+(?:[.,٫]\d+)?|\d+(?:[.,:٫]\d+)*")
DIGITS = re.compile(r"\d+")
LINKING_WORD = regex.compile(r"\.? (?:\p{Ll}{2} |\p{Ll}['’])|\.")  # 5 millions d'euros, 5 Mio. Euro
MONEY_SCALES = {"k": 10**3, "m": 10**6, "bn": 10**9}  # £5m
MONEY_SCALE = re.compile(rf"(?:{'|'.join(MONEY_SCALES)})\b")
RANGE_WORD = 5  # characters between the numbers of "1 to 4 inches"
MOST_DIGITS = 24  # a longer number is a code
SYMBOLS = {symbol: {f"currency-{currency}"} for currency, symbol in cldr.CURRENCIES.items()}


class Amount(NamedTuple):
    start: int
    end: int
    number: str  # as it is written, from `number_start` on
    number_start: int
    values: tuple[Decimal, ...]  # with its scale; first by the language's own decimal mark
    scale: int
    units: frozenset[str]  # what the word beside it can mean
    range_units: frozenset[str] = frozenset()  # those of the number that follows closely


def digits(number: str) -> str:
    """Each language has its own separators, and some their own digits."""
    bare = number if number.isdecimal() else "".join(DIGITS.findall(number))
    return bare if bare.isascii() else "".join([str(int(digit)) for digit in bare])


def find_amounts(text: str, language: str) -> list[Amount]:
    names, amounts = cldr.names(language), list[Amount]()
    for number in NUMBER.finditer(text):
        (start, end), scale, units = number.span(), 1, set[str]()
        while (word := names.scale.match(text, end)) and (factor := names.scales.get(cldr.key(word[1]), 0)) > scale:
            if (unit := names.unit.match(text, end)) and unit.end() > word.end():
                break  # the Chinese kilometre starts with a thousand
            scale, end = scale * factor, word.end()
        linking = LINKING_WORD.match(text, end) if scale > 1 else None
        if symbol := text[max(start - 2, 0) : start].rstrip()[-1:] if start else "":
            units = SYMBOLS.get(symbol, units)
        if units:
            start = text.rindex(symbol, 0, start)
            if short := MONEY_SCALE.match(text, end):
                scale, end = scale * MONEY_SCALES[short[0]], short.end()
        elif word := names.unit.match(text, end) or (linking and names.unit.match(text, linking.end())):
            units, end = names.units.get(cldr.key(word[1]), units), word.end()
        values = tuple([value * scale for value in readings(number[0], language)])
        amount = Amount(start, end, number[0], number.start(), values, scale, frozenset(units))
        if amounts and is_rest_of(amounts[-1], amount, text):  # 1億2000万
            first = amounts.pop()
            amount = first._replace(end=end, values=(first.values[0] + values[0],), units=first.units | amount.units)
        elif amounts and start - amounts[-1].end <= RANGE_WORD:
            amounts[-1] = amounts[-1]._replace(range_units=amount.units)
        amounts.append(amount)
    return amounts


def is_rest_of(first: Amount, second: Amount, text: str) -> bool:
    is_next = first.scale > 1 and not text[first.end : second.start].strip()
    return is_next and bool(first.values and second.values) and second.values[0] < first.scale


def readings(number: str, language: str) -> list[Decimal]:
    """1,500 can be either of two numbers."""
    groups = [digits(group) for group in DIGITS.findall(number)]
    if ":" in number or len(number) > MOST_DIGITS:
        return []
    whole = Decimal("".join(groups))
    if len(groups) == 1:
        return [whole]
    fraction = Decimal(f"{''.join(groups[:-1])}.{groups[-1]}")
    if len(groups[-1]) != 3:
        return [fraction]
    return [fraction, whole] if number[-4] == cldr.decimal_mark(language) else [whole, fraction]
