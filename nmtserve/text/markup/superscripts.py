"""Keeps short superscripts and subscripts from the model, together with the formula that they are part of.

Without the tags, a model would read 10<sup>6</sup> as 106, and bridge<sup>4</sup> as one word.
"""

import regex

from nmtserve.text.protect import Span
from nmtserve.text.words import Range

LONGEST_SUPERSCRIPT = 12  # characters
PROSE = regex.compile(r"\p{L}{4}|\w\s\w")  # a long word, or two words

NUMBER = r"\d[\d.,]{0,20}"  # 10, 6.02
CHEMICAL = r"(?:\p{Lu}\p{Ll}?|\d){1,8}"  # CO, NaH, Fe
UNIT = r"\p{Ll}{1,2}"  # m, km
FUNCTION = "log|lim|max|min"
# What a superscript is attached to, matched backwards from it. An ordinary word, as before a footnote, is no base.
BASE = regex.compile(rf"(?r)(?<![\p{{LC}}\d])(?:{NUMBER}|{CHEMICAL}|{UNIT}|{FUNCTION})?")
# What follows in the same formula: the O of H<sub>2</sub>O.
REST = regex.compile(rf"(?:{CHEMICAL}|\p{{Ll}})(?![\p{{LC}}\d])")


def formula_spans(text: str, superscripts: list[Range]) -> list[Span]:
    """Return the spans to protect, in order and apart, given the ranges of the superscripts and subscripts."""
    spans: list[Span] = []
    for start, end in sorted(superscripts):
        if not 0 < end - start <= LONGEST_SUPERSCRIPT or PROSE.search(text[start:end]):
            continue
        span = whole_formula(text, start, end)
        if spans and span.start <= spans[-1].end:
            previous = spans.pop()
            span = Span(min(previous.start, span.start), max(previous.end, span.end))
        spans.append(span)
    return spans


def whole_formula(text: str, start: int, end: int) -> Span:
    """Widen a superscript to its base and the rest of its formula, if it has a base."""
    base = BASE.match(text, 0, start)
    if not base or not base[0]:
        return Span(start, end)
    rest = REST.match(text, end)
    return Span(base.start(), rest.end() if rest else end)
