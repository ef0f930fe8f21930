"""Keeps a translation from turning into Markdown's syntax, and its emphasis from turning into text."""

from collections import Counter

import pyromark
import regex
from msgspec.structs import replace

from nmtserve.text.markup.markdown import CHARACTERS, OPTIONS, name_of
from nmtserve.text.words import Word, join

# Where a backslash must go: in what would start a list, heading, quotation, rule or definition, make an image of a
# link, or end a heading.
WOULD_BE_SYNTAX = regex.compile(
    r"(?:\A|(?<=[\n\r])[ \t>]*+)"
    r"(?:\d{1,9}\K(?=[.)](?:\s|\Z))|\K(?=>|(?:[-+=]+|#{1,6})(?:\s|\Z)|\[[^\]\n]*\]:|\[[ xX]\]))"
    r"|(?=!\[)|(?<=\s)(?=#+\Z)"
)
LINE_START = regex.compile(r"[\n\r][ \t>]*")
MAY_END_PARAGRAPH = regex.compile(r"(?:\r\n?+|\n)[ \t>]*+(?=[<\r\n]|\*\s)")
AS_HTML = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~": "del", "~~": "del"}


def with_backslashes(words: list[Word]) -> list[Word]:
    """Only within the words' own text: what is in their gaps is meant to be syntax."""
    places = [found.end() for found in WOULD_BE_SYNTAX.finditer(join(words))][::-1]
    result, end = [], 0
    for word in words:
        start = end + len(word.gap)
        end, text = start + len(word.text), word.text
        while places and places[-1] < end:
            if (place := places.pop()) >= start:
                text = text[: place - end] + "\\" + text[place - end :]
        result.append(word if text is word.text else replace(word, text=text))
    return result


def has_same_syntax(translation: str, source: str) -> bool:
    ends_more = len(MAY_END_PARAGRAPH.findall(translation)) > len(MAY_END_PARAGRAPH.findall(source))
    return not ends_more and elements_in(translation) == elements_in(source)


def elements_in(markdown: str) -> Counter[str]:
    """Of one paragraph, taken out of whatever list or quotation it is in."""
    events = map(name_of, pyromark.events(f"x {LINE_START.sub(' ', markdown)} x", options=OPTIONS))
    return Counter(name_of(detail)[0] if kind == "Start" else kind for kind, detail in events if kind not in CHARACTERS)
