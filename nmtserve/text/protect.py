"""Finds the stretches of a text that must come back exactly."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from nmtserve.text.words import LETTER, UNSPACED, WORD

EMBEDDED = "\ufffc"  # stands for an element that is left alone, such as <code>
# Not \X, which looks back over all the flags before one.
EMOJI = (
    r"(?:[#*0-9]\ufe0f?\u20e3|(?![©®])[\p{Extended_Pictographic}\p{Regional_Indicator}]"
    r"[\p{Grapheme_Extend}\p{Emoji_Modifier}\u200d]*+)"
)
LONGEST_WORD = 64
# Chinese puts no space around a file name, and Korean and Arabic join their particles to it. The patterns see such
# letters as NEIGHBOUR, which is no part of a word.
NEIGHBOUR = "\U0010fffd"
CASELESS = r"\p{Lo}[\p{Lo}\p{M}ـ]*+"
NEIGHBOURS = regex.compile(rf"[{UNSPACED}ー]++|(?<=[A-Za-z0-9]){CASELESS}|(?<!\w){CASELESS}(?=[A-Za-z])")

# Every repeat is bounded, or starts only where a word starts, so that matching takes linear time.
START = rf"(?<!{LETTER})"
END = rf"(?!{LETTER})"
URL_CHARACTER = rf"""[^\s<>"()\\\ufffc\u3000-\u303f\uff00-\uff65“”،؛؟।{NEIGHBOUR}]"""
# Such letters belong to a URL where it goes on after them, or where a space marks its end.
URL_LETTERS = rf"(?<=[/=#_:-]){NEIGHBOUR}++(?=[/_&=.(-]{URL_CHARACTER}|[/_)]|[.,]?(?:\s|\Z))"
URL_TAIL = rf"""(?:{URL_CHARACTER}|{URL_LETTERS}|(?<=_){NEIGHBOUR}++|\([^\s()]{{0,200}}\))*(?<![.,;:!?'’»\]*])"""
PLACEHOLDERS = (
    r"[$#%]?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}){0,300}+\}",  # {name}, {{name}}, ${name}, {% if %}
    r"<[%?].{0,200}?[%?]>|\[\[\w[^\[\]]{0,100}\]\]|｟[^｟｠]{0,200}｠",
    r"%[A-Z][A-Z0-9_]{1,60}%|%[a-z][a-z0-9_]{2,60}%|%%",
    r"(?<!\d)%(?:\d+\$|\(\w{1,60}\)|<\w{1,60}>)?[-+#0']?(?:\d{1,3}|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|z)?[@a-gioprsuxAEFGSX]",
    r"(?<!\d)%L?\d{1,2}|\$\(\w{1,60}\)|\$[A-Za-z_]\w*\$?|(?<![^\s(\"']):[a-z][a-z_]+",
    r"\\(?:u[0-9a-fA-F]{4}|r\\n|[nNrt\"'\\])|\x1b\[[0-9;]{0,40}[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]",
    r"`[^`\n]{1,500}`|</?[A-Za-z0-9][\w:.-]{0,60}+(?:\s[^<>]{0,500})?/?>|&#?\w{1,31};",
)
ADDRESSES = (
    rf"{START}(?:[A-Za-z][A-Za-z0-9+.-]{{1,15}}://|www\.|mailto:|urn:|tel:\+){URL_TAIL}",
    r"(?<![\w.+-])[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    r"(?<![\w/.~])(?:~|\.{1,2})?(?:/[\w.~@%+*-]+)+/?(?<!\.)",
    r"(?<![\w\\.-])(?:[A-Za-z]:|\\\\[\w.-]+|%\w{1,60}%|[\w.-]{2,}+(?=(?:\\[\w-]{1,64}){0,8}?(?:\\[^nNrt]|(?<=\w)\.[a-z]{2})))(?:\\[\w.~$*-]+)+\\?(?<!\.)",
    # Files, hosts and dotted names: src/main.py, example.org/page, os.path.join, .gitignore
    rf"(?<![\w/.-])(?:[\w-]++/)*+(?:(?=\w*[A-Za-z])[\w-]{{2,}}+|\w(?=\.[a-z]{{2}})|\*)(?:\.[\w-]+)*\.[a-z]\w*(?:/{URL_TAIL}|\(\))?",
    rf"(?<![^\s(\"'{NEIGHBOUR}])\.[a-z]\w+",
)
DATE_FIELD = "(?:YY(?:YY)?|yy(?:yy)?|M{2,4}|DD|dd|HH|hh|mm|SS|ss)"
IDENTIFIERS = (
    r"(?<![\w&])&?[A-Za-z_]\w*+(?:\[[\w\"']{0,40}\]|\(\)|::\w+|->\w+)+",
    rf"{START}(?={LETTER}*_)(?=_*[\p{{L}}\d]){LETTER}+",
    r"(?<![\w.,-])--[a-z][\w-]*(?:=\S*\w)?|(?<![\w@])@\w+|(?<![\w&])#\p{L}\w+",
    rf"{START}[0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4,12}}){{4}}{END}",
    rf"{START}{DATE_FIELD}(?:[-/.:T]{DATE_FIELD})++{END}",
    r"[<>!=]=+|[-=]>|&&|\*\*+",
)
UNITS = (
    "°[CF]?|[kmcnµ]m[²³]?|m[²³]|km/h|m/s|mph|[kmµ]g|m[lL]|[kKMGT]i?B|[kKMGT]b(?:ps|it)?|[kMG]?Hz|[kMG]Wh?|mAh?|[kV]?V|W"
    "|ms|px|pt|dpi|dB|rpm|psi|lbs?|oz|ft"
)
# A model usually copies these, and translates the sentence better when it can read them.
FRAGILE = (
    rf"(?<![\w.,])\d+(?:[.,]\d+)*+[ \xa0]?(?:{UNITS})(?:/[a-z]{{1,3}})?{END}",
    r"(?<![\w.])v?\d+(?:\.\d+){2,}(?:[-+]\w+(?:\.\w+)*)?",
    rf"{START}(?!\d\d?h\d\d)(?=\w*?(?:\p{{Ll}}\p{{Lu}}|[A-Za-z]\d)){LETTER}+(?:\.\d+)*",
    rf"{START}[A-Z]{{2,}}(?:-[A-Z]+)*-\d+(?:-\w+)*{END}",
)
PLAIN_WORDS = (
    r"(?<![a-z])(?:[A-Z]?[a-z]*+[ ,])++(*SKIP)(*FAIL)"  # no span starts in these, so the search jumps over them
)
HIDDEN = regex.compile(
    "|".join((PLAIN_WORDS, EMBEDDED, f"{EMOJI}++", *ADDRESSES, *PLACEHOLDERS, *IDENTIFIERS)), regex.V1
)
WATCHED = regex.compile("|".join((PLAIN_WORDS, *FRAGILE)), regex.V1)
# Each pattern above needs one of these. Most sentences have none, and skip the search.
# The standard library's engine is the faster at skipping to one of a set of characters.
HIDDEN_CLUE = re.compile(
    r"[^a-zA-Z ,](?:(?<=[^\w\s.;!?'’‘\"“”()-])|(?<=[_ℹ])|(?<=\S\.)[a-z]|(?<=\s\.)|(?<=-)[-\d]|(?<=\()\)|(?<=\d)-"
    r"|(?<=[YMDHShmsdy]{2}[-.]))"
)
WATCHED_CLUE = re.compile(r"[^a-z ](?:(?<=\d)|(?<=[^\W\dA-Z_][^\W\d_]))")
# Tokenizers flatten these (m² to m2, ™ to TM) or drop them, though the vocabulary has no gap.
FLATTENED = frozenset(("No", "Nl", "So", "Sm", "Sk", "Co"))


class Term(NamedTuple):
    text: str  # in the case that suits the source
    listed: str = ""  # as a glossary has it
    is_inflected: bool = False  # in the source, so that the translation may inflect it too


class Span(NamedTuple):
    start: int
    end: int
    term: Term | None = None  # stands in the translation instead of the text itself


def hidden_spans(text: str) -> list[Span]:
    """Placeholders, addresses, code and emoji: what a model must never see."""
    return [Span(*match.span()) for match in HIDDEN.finditer(apart(text))] if HIDDEN_CLUE.search(text) else []


def watched_spans(text: str) -> list[Span]:
    """Measures, versions and names such as iPhone: hidden only after a model has changed them."""
    return [Span(*match.span()) for match in WATCHED.finditer(apart(text))] if WATCHED_CLUE.search(text) else []


def apart(text: str) -> str:
    return text if text.isascii() else NEIGHBOURS.sub(lambda letters: NEIGHBOUR * len(letters[0]), text)


def is_plain(text: str) -> bool:
    """Whether it has no overlong word and no character that a tokenizer would flatten."""
    is_flattened = not unicodedata.is_normalized("NFKC", text) and any(
        unicodedata.category(char) in FLATTENED and not unicodedata.is_normalized("NFKC", char) for char in set(text)
    )
    return not is_flattened and (len(text) <= LONGEST_WORD or max(map(len, text.split()), default=0) <= LONGEST_WORD)


def unreadable_spans(text: str, hidden: Sequence[Span], can_read: Callable[[str], bool]) -> Iterator[Span]:
    """The words that would not survive the model's tokenizer, unless they are hidden already."""
    covered = cover(len(text), hidden)
    for match in WORD.finditer(text):
        if covered.find(0, *match.span()) >= 0 and not (is_plain(match[0]) and can_read(match[0])):
            yield Span(*match.span())


def cover(length: int, spans: Iterable[Span], inset: int = 0) -> bytearray:
    """1 for each character of a span. With an `inset` of 1: for each place where a cut would split one."""
    marks = bytearray(length + inset)
    for start, end, _ in spans:
        marks[start + inset : end] = b"\1" * (end - start - inset)
    return marks


def blank_out(text: str, spans: Sequence[Span]) -> str:
    if not spans:
        return text
    parts, position = [], 0
    for start, end, _ in spans:
        parts += [text[position:start], " " * (end - start)]
        position = end
    return "".join([*parts, text[position:]])


def spans_in(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """Those that start in the range, counted from its start and cut at its end."""
    own = spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
    return [Span(span.start - start, min(span.end, end) - start, span.term) for span in own]


def merge_spans(length: int, *groups: Iterable[Span]) -> list[Span]:
    """Disjoint spans in order. A span gets what the spans of earlier groups have left of it."""
    taken = bytearray(length)
    merged = []
    for group in groups:
        for span in group:
            start = span.start
            while (start := taken.find(0, start, span.end)) >= 0:
                end = taken.find(1, start, span.end)
                end = span.end if end < 0 else end
                merged.append(span if (start, end) == span[:2] else Span(start, end, span.term))
                taken[start:end] = b"\1" * (end - start)
    return sorted(merged, key=lambda span: span.start)
