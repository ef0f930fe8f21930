"""Which numbers, measures and names a translation has changed or lost, and what must stand there instead."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import regex

from nmtserve.text import cldr
from nmtserve.text.amounts import NUMBER, Amount, digits, find_amounts
from nmtserve.text.languages import is_latin
from nmtserve.text.protect import Span, Term, merge_spans, watched_spans
from nmtserve.text.rewording import SEPARATORS, is_reworded

DIGIT = re.compile(r"\d")
ENGLISH_ENDING = regex.compile(r"(?:st|nd|rd|th|(?<=0)s)\b")  # of 14th or 1980s


def altered_spans(source: str, target: str, languages: tuple[str, str]) -> list[Span]:
    """Return the spans of the source that a retry should hide. A span's term, if any, is what to write for it."""
    source_language, target_language = languages
    watched = watched_spans(source)
    amounts = find_amounts(source, source_language) if DIGIT.search(source) else []
    if not watched and is_plainly_kept(amounts, target):
        return []

    wrong_amounts = []
    right_measures = []
    for amount, counterparts in with_counterparts(amounts, target, languages):
        if counterparts is None or (counterparts and all(differs(amount, other) for other in counterparts)):
            wrong_amounts.append(replacement_for(amount, source, languages, has_counterpart=bool(counterparts)))
        elif amount.units and (not counterparts or any(amount.units & other.units for other in counterparts)):
            right_measures.append(amount)

    changed = []
    for span in watched:
        # A unit may be written as the language writes it.
        is_right_measure = any(amount.start <= span.start and span.end <= amount.end for amount in right_measures)
        if not is_right_measure and is_changed(source[span.start : span.end], source, target, target_language):
            changed.append(span)

    if not (changed or wrong_amounts):
        return []
    return merge_spans(len(source), changed, wrong_amounts)


def is_plainly_kept(amounts: Sequence[Amount], target: str) -> bool:
    """Return whether any amounts are bare numbers that the translation has as they are, as in most sentences."""
    if not amounts:
        return True
    if any(amount.units or amount.scale > 1 for amount in amounts):
        return False
    return sorted([amount.number for amount in amounts]) == sorted(NUMBER.findall(target))


def is_changed(token: str, source: str, target: str, target_language: str) -> bool:
    """Return whether the translation has a token less often than the source, spaces and dashes aside."""
    if not is_latin(target_language) and any(map(str.isalpha, token)):
        return False  # another script spells names in its own letters
    bare_token = SEPARATORS.sub("", token)
    return SEPARATORS.sub("", target).count(bare_token) < SEPARATORS.sub("", source).count(bare_token)


def with_counterparts(
    amounts: Sequence[Amount], target: str, languages: tuple[str, str]
) -> Iterator[tuple[Amount, list[Amount] | None]]:
    """Yield each amount with those of the translation that have the same number.

    The list is empty if the amount is put another way, and None if the amount is lost.
    """
    if not amounts:
        return
    _, target_language = languages
    target_amounts = find_amounts(target, target_language)
    source_counts = Counter(digits(amount.number) for amount in amounts)
    target_counts = Counter(digits(amount.number) for amount in target_amounts)

    source_values = {value for amount in amounts for value in amount.values}
    surplus = target_counts - source_counts
    unexplained = []
    for other in target_amounts:
        number = digits(other.number)
        if number in surplus and (number in source_counts or source_values.isdisjoint(other.values)):
            unexplained.append(other)

    for amount in amounts:
        number = digits(amount.number)
        same = [other for other in target_amounts if digits(other.number) == number or shares_a_value(amount, other)]
        if len(same) >= source_counts[number] or (same and target_counts[number] == 0):
            yield amount, same
        elif is_reworded(amount, target_amounts, unexplained, target, languages):
            yield amount, []
        else:
            yield amount, None


def shares_a_value(amount: Amount, other: Amount) -> bool:
    return not set(amount.values).isdisjoint(other.values)


def differs(amount: Amount, other: Amount) -> bool:
    """Return whether two amounts with the same number differ in their scale, or have different units of one kind."""
    if amount.scale > 1 and other.scale > 1 and not shares_a_value(amount, other):
        return True
    return bool(unit_kinds(amount) & unit_kinds(other)) and amount.units.isdisjoint(other.units)


def unit_kinds(amount: Amount) -> set[str]:
    """Return what an amount can measure, such as "length" for "length-mile"."""
    return {unit.partition("-")[0] for unit in amount.units}


def replacement_for(amount: Amount, source: str, languages: tuple[str, str], *, has_counterpart: bool) -> Span:
    """Return the span to hide for an amount that went wrong, with what must stand in the translation for it."""
    source_language, target_language = languages
    start = amount.number_start
    number = amount.number

    if number.isdecimal() and len(number) <= 2 and 1 <= int(number) <= 12:
        month = cldr.month_names(source_language, int(number))[0]
        if source.startswith(month, start) and month != number:  # 3月
            target_month = cldr.month_names(target_language, int(number))[0]
            return Span(start, start + len(month), Term(target_month))

    if amount.values and (amount.scale > 1 or has_counterpart):
        value = amount.values[0].normalize()
        unit = max(amount.units, default=None)  # a pound's weight before its money, as the two share their name
        return Span(amount.start, amount.end, Term(cldr.write_amount(target_language, value, unit)))

    # Left beside a marker, the end of an English 14th or 1980s would be taken for a word.
    end = start + len(number)
    if ending := ENGLISH_ENDING.match(source, end):
        return Span(start, ending.end(), Term(number))
    return Span(start, end)
