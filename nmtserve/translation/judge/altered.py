"""Which numbers, measures and names a translation has changed or lost, and what must stand there instead."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

import regex

from nmtserve.text import cldr
from nmtserve.text.amounts import NUMBER, Amount, digits, find_amounts
from nmtserve.text.languages import is_latin
from nmtserve.text.protect import Span, Term, merge_spans, watched_spans
from nmtserve.text.rewording import SEPARATORS, is_reworded

DIGIT = re.compile(r"\d")
ENGLISH_ENDING = regex.compile(r"(?:st|nd|rd|th|(?<=0)s)\b")


def altered_spans(source: str, target: str, languages: tuple[str, str]) -> list[Span]:
    watched = watched_spans(source)
    amounts = find_amounts(source, languages[0]) if DIGIT.search(source) else []
    if not watched and is_plainly_kept(amounts, target):
        return []
    written = find_amounts(target, languages[1]) if amounts else []
    wrong, measured = [], []
    for amount, counterparts in with_counterparts(amounts, written, target, languages):
        if counterparts is None or (counterparts and all(differs(amount, other) for other in counterparts)):
            wrong.append(as_it_must_stand(amount, counterparts, source, languages))
        elif amount.units and (not counterparts or any(amount.units & other.units for other in counterparts)):
            measured.append(amount)
    # Another script spells names in its own letters, and a unit may be written as the language writes it.
    changed = [
        span
        for span in watched
        if is_changed(source[span.start : span.end], source, target, languages[1])
        and not any(amount.start <= span.start and span.end <= amount.end for amount in measured)
    ]
    return merge_spans(len(source), changed, wrong) if changed or wrong else []


def is_plainly_kept(amounts: Sequence[Amount], target: str) -> bool:
    """As in most sentences: bare numbers that the target has as they are."""
    if not amounts or any(amount.units or amount.scale > 1 for amount in amounts):
        return not amounts
    return sorted([amount.number for amount in amounts]) == sorted(NUMBER.findall(target))


def is_changed(token: str, source: str, target: str, target_language: str) -> bool:
    if not is_latin(target_language) and any(map(str.isalpha, token)):
        return False
    token, source, target = (SEPARATORS.sub("", text) for text in (token, source, target))
    return target.count(token) < source.count(token)


def with_counterparts(
    amounts: Sequence[Amount], written: Sequence[Amount], target: str, languages: tuple[str, str]
) -> Iterator[tuple[Amount, list[Amount] | None]]:
    """The target's amounts with the same number: none if it is put another way, and None if it is not there."""
    own, theirs = (Counter(digits(amount.number) for amount in side) for side in (amounts, written))
    values = {value for amount in amounts for value in amount.values}
    spare = theirs - own
    unexplained = [
        each
        for each in written
        if digits(each.number) in spare and (digits(each.number) in own or not values & {*each.values})
    ]
    for amount in amounts:
        number = digits(amount.number)
        same = [other for other in written if digits(other.number) == number or set(other.values) & set(amount.values)]
        if len(same) >= own[number] or (same and theirs[number] == 0):
            yield amount, same
        else:
            yield amount, [] if is_reworded(amount, written, unexplained, target, languages) else None


def differs(amount: Amount, other: Amount) -> bool:
    """In its scale or its unit."""
    if amount.scale > 1 and other.scale > 1 and set(amount.values).isdisjoint(other.values):
        return True
    kinds, other_kinds = ({unit.partition("-")[0] for unit in each.units} for each in (amount, other))
    return bool(kinds & other_kinds) and amount.units.isdisjoint(other.units)


def as_it_must_stand(amount: Amount, written: list[Amount] | None, source: str, languages: tuple[str, str]) -> Span:
    start, number = amount.number_start, amount.number
    if number.isdecimal() and len(number) <= 2 and 1 <= int(number) <= 12:
        month = cldr.months(languages[0], int(number))[0]
        if source.startswith(month, start) and month != number:
            return Span(start, start + len(month), Term(cldr.months(languages[1], int(number))[0]))
    if amount.values and (amount.scale > 1 or written):
        value: Decimal = amount.values[0].normalize()
        unit = max(amount.units, default=None)  # a pound's weight before its money, as the two share their name
        return Span(amount.start, amount.end, Term(cldr.write_amount(languages[1], value, unit)))
    # Left beside a marker, the end of an English 14th or 1980s would be taken for a word.
    ending = ENGLISH_ENDING.match(source, start + len(number))
    return Span(start, ending.end(), Term(number)) if ending else Span(start, start + len(number))
