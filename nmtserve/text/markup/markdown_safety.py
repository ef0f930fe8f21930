"""Keeps a translation from turning into Markdown's syntax, and its emphasis from turning into text."""

from collections import Counter

import pyromark
import regex
from msgspec.structs import replace

from nmtserve.text.markup.elements import InlineElement
from nmtserve.text.markup.markdown_tree import OPTIONS, TEXT_NODES, name_of
from nmtserve.text.words import Word, join

# Each match of NEEDS_BACKSLASH ends where a backslash must go.
AT_LINE_START = r"(?:\A|(?<=[\n\r])[ \t>]*+)"
LIST_NUMBER = r"\d{1,9}\K(?=[.)](?:\s|\Z))"  # 3. Mai
QUOTATION = ">"
BULLET_RULE_OR_HEADING = r"(?:[-+=]+|#{1,6})(?:\s|\Z)"  # + Mai, ---, # Mai
DEFINITION = r"\[[^\]\n]*\]:"  # [Mai]: gut
CHECKBOX = r"\[[ xX]\]"  # [x] Mai
BLOCK_MARK = rf"\K(?={QUOTATION}|{BULLET_RULE_OR_HEADING}|{DEFINITION}|{CHECKBOX})"
IMAGE_MARK = r"(?=!\[)"  # Los![Mai](x) would make an image of the link
HEADING_END = r"(?<=\s)(?=#+\Z)"  # Mai #
NEEDS_BACKSLASH = regex.compile(f"{AT_LINE_START}(?:{LIST_NUMBER}|{BLOCK_MARK})|{IMAGE_MARK}|{HEADING_END}")

LINE_START = regex.compile(r"[\n\r][ \t>]*")
# A line that is blank, or that starts with a tag, "* ", the ": " of a definition, or "#", as a heading of MkDocs may.
MAY_END_PARAGRAPH = regex.compile(r"(?:\r\n?+|\n)[ \t>]*+(?=[<#\r\n]|[*:]\s)")
HTML_FOR_EMPHASIS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~": "del", "~~": "del"}


def with_backslashes(words: list[Word]) -> list[Word]:
    """Escape what would become syntax in the words' own text. What is in their gaps is meant to be syntax."""
    positions = [match.end() for match in NEEDS_BACKSLASH.finditer(join(words))]
    positions.reverse()  # so that pop() gives the next one

    result = []
    end = 0
    for word in words:
        start = end + len(word.gap)
        end = start + len(word.text)
        text = word.text
        while positions and positions[-1] < end:
            position = positions.pop()
            if position >= start:
                from_end = position - end  # a negative index, which earlier backslashes do not shift
                text = text[:from_end] + "\\" + text[from_end:]
        result.append(word if text is word.text else replace(word, text=text))
    return result


def has_same_syntax(translation: str, source: str) -> bool:
    """Return whether the translation is still one paragraph, with as many of each inline element as the source."""
    if len(MAY_END_PARAGRAPH.findall(translation)) > len(MAY_END_PARAGRAPH.findall(source)):
        return False
    return count_elements(translation) == count_elements(source)


def count_elements(paragraph: str) -> Counter[str]:
    """Count the elements of one paragraph by name, having taken it out of whatever list or quotation it is in."""
    one_line = LINE_START.sub(" ", paragraph)
    counts: Counter[str] = Counter()
    for kind, detail in map(name_of, pyromark.events(f"x {one_line} x", options=OPTIONS)):
        if kind == "Start":
            name, _ = name_of(detail)
            counts[name] += 1
        elif kind not in TEXT_NODES:
            counts[kind] += 1
    return counts


def turn_emphasis_into_html(elements: list[InlineElement]) -> None:
    """Replace asterisks and underscores, which work only beside certain characters, with tags, which work anywhere."""
    for element in elements:
        name = HTML_FOR_EMPHASIS.get(element.opening)
        if name and element.closing:
            element.opening = f"<{name}>"
            element.closing = f"</{name}>"
        turn_emphasis_into_html(element.children)
