"""Finds the stretches of a text that must come back exactly."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import regex

from nmtserve.text.words import LETTER, WORD

EMBEDDED = "\ufffc"  # stands for an element that is left alone, such as <code>
EMOJI = r"(?:[#*0-9]\ufe0f?\u20e3|(?![©®])(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X)"
LONGEST_WORD = 64

# Every repeat is bounded, or starts only where a word starts, so that matching takes linear time.
START = rf"(?<!{LETTER})"
END = rf"(?!{LETTER})"
URL_TAIL = r"""(?:[^\s<>"()\ufffc。，、]|\([^\s()]{0,200}\))*(?<![.,;:!?'’”»\]*])"""
PLACEHOLDERS = (
    r"[$#%]?\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}){0,300}+\}",  # {name}, {{name}}, ${name}, {% if %}
    r"<[%?].{0,200}?[%?]>|\[\[\w[^\[\]]{0,100}\]\]|｟[^｟｠]{0,200}｠",
    r"%[A-Z][A-Z0-9_]{1,60}%|%[a-z][a-z0-9_]{2,60}%|%%",
    r"(?<!\d)%(?:\d+\$|\(\w{1,60}\)|<\w{1,60}>)?[-+#0']?(?:\d{1,3}|\*)?(?:\.(?:\d+|\*))?(?:hh?|ll?|z)?[@a-gioprsuxAEFGSX]",
    r"(?<!\d)%L?\d{1,2}|\$\(\w{1,60}\)|\$[A-Za-z_]\w*\$?|(?<![^\s(\"']):[a-z][a-z_]+",
    r"\\(?:u[0-9a-fA-F]{4}|[nrt\"'\\])|\x1b\[[0-9;]{0,40}[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]",
    r"`[^`\n]{1,500}`|</?[A-Za-z0-9][\w:.-]{0,60}+(?:\s[^<>]{0,500})?/?>|&#?\w{1,31};",
)
ADDRESSES = (
    rf"{START}(?:[A-Za-z][A-Za-z0-9+.-]{{1,15}}://|www\.|mailto:|urn:|tel:\+){URL_TAIL}",
    r"(?<![\w.+-])[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+",
    r"(?<![\w/.~])(?:~|\.{1,2})?(?:/[\w.~@%+*-]+)+/?(?<!\.)",
    r"(?<![\w\\.-])(?:[A-Za-z]:|\\\\[\w.-]+|%\w{1,60}%|[\w.-]{2,}(?=\\[^nrt]))(?:\\[\w.~$*-]+)+\\?(?<!\.)",
    # Files, hosts and dotted names: src/main.py, example.org/page, os.path.join, .gitignore
    rf"(?<![\w/.-])(?:[\w-]++/)*+(?:(?=\w*[A-Za-z])[\w-]{{2,}}+|\w(?=\.[a-z]{{2}})|\*)(?:\.[\w-]+)*\.[a-z]\w*(?:/{URL_TAIL}|\(\))?",
    r"(?<![^\s(\"'])\.[a-z]\w+",
)
IDENTIFIERS = (
    r"(?<![\w&])&?[A-Za-z_]\w*+(?:\[[\w\"']{0,40}\]|\(\)|::\w+|->\w+)+",
    rf"{START}(?={LETTER}*_)(?=_*[\p{{L}}\d]){LETTER}+",
    r"(?<![\w.,-])--[a-z][\w-]*(?:=\S*\w)?|(?<![\w@])@\w+|(?<![\w&])#\p{L}\w+",
    rf"{START}[0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4,12}}){{4}}{END}",
    r"[<>!=]=+|[-=]>|&&|\*\*+",
)
UNITS = (
    "°[CF]?|[kmcnµ]m[²³]?|m[²³]|km/h|m/s|mph|[kmµ]g|m[lL]|[kKMGT]i?B|[kMG]b(?:ps|it/s)|[kMG]?Hz|[kMG]Wh?|mAh?|[kV]?V|W"
    "|ms|px|pt|dpi|dB|rpm|psi|lbs?|oz|ft"
)
# A model usually copies these, and translates the sentence better when it can read them.
FRAGILE = (
    rf"(?<![\w.,])\d+(?:[.,]\d+)*+[ \xa0]?(?:{UNITS}){END}",
    r"(?<![\w.])v?\d+(?:\.\d+){2,}(?:[-+]\w+(?:\.\w+)*)?",
    rf"{START}(?=\w*?(?:\p{{Ll}}\p{{Lu}}|[A-Za-z]\d)){LETTER}+(?:\.\d+)*",
    rf"{START}[A-Z]{{2,}}(?:-[A-Z]+)*-\d+(?:-\w+)*{END}",
)
HIDDEN = regex.compile("|".join((EMBEDDED, f"{EMOJI}+", *ADDRESSES, *PLACEHOLDERS, *IDENTIFIERS)), regex.V1)
WATCHED = regex.compile("|".join(FRAGILE), regex.V1)
# Each pattern above needs one of these. Most sentences have none, and skip the search.
HIDDEN_CLUE = regex.compile(r"[^\p{L}\d\s.,;!?'’‘\"“”()-]|\S\.[a-z]|\s\.|--|\(\)|\d-|-\d|ℹ")
WATCHED_CLUE = regex.compile(r"\d|\p{Ll}\p{Lu}")
# Tokenizers flatten these (m² to m2, ™ to TM) or drop them, though the vocabulary has no gap.
FLATTENED = frozenset(("No", "Nl", "So", "Sm", "Sk", "Co"))


class Span(NamedTuple):
    start: int
    end: int
    term: str | None = None  # from the glossary: stands in the translation instead of the text itself


def hidden_spans(text: str) -> list[Span]:
    """Placeholders, addresses, code and emoji: what a model must never see."""
    return [Span(*match.span()) for match in HIDDEN.finditer(text)] if HIDDEN_CLUE.search(text) else []


def watched_spans(text: str) -> list[Span]:
    """Measures, versions and names such as iPhone: hidden only after a model has changed them."""
    return [Span(*match.span()) for match in WATCHED.finditer(text)] if WATCHED_CLUE.search(text) else []


def unreadable_spans(text: str, can_read: Callable[[str], bool]) -> Iterator[Span]:
    """The words that would not survive the model's tokenizer."""

    def survives(word: str) -> bool:
        if not word.isascii() and any(
            unicodedata.category(char) in FLATTENED and not unicodedata.is_normalized("NFKC", char) for char in word
        ):
            return False
        return can_read(word)

    if all(len(chunk) <= LONGEST_WORD and survives(chunk) for chunk in text.split()):
        return
    for match in WORD.finditer(text):
        if len(match[0]) > LONGEST_WORD or not survives(match[0]):
            yield Span(*match.span())


def places_inside(spans: Iterable[Span]) -> set[int]:
    """Where a cut would split one of the spans."""
    return {place for span in spans for place in range(span.start + 1, span.end)}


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
                merged.append(Span(start, end, span.term))
                taken[start:end] = b"\1" * (end - start)
    return sorted(merged, key=lambda span: span.start)
