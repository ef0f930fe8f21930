"""A drop cap is an element around a passage's first letter: <span>W</span><span>HEN THE RAIN</span> stopped.

It belongs to that place and not to a word, so it goes onto the translation's first letter. So does its *lead-in*: the
words after it that are in capitals, or in an element such as small capitals.
"""

import html
from itertools import takewhile
from typing import NamedTuple

import regex
from msgspec.structs import replace

from nmtserve.text.markup.cutting import find_original
from nmtserve.text.markup.passage import Passage
from nmtserve.text.words import WORD, Range, Word

OPENING_MARKS = r"[\s\p{Quotation_Mark}¿¡—–]*+"  # “ or ¿
INITIAL = r"(?=\p{L})(?!\p{Ll})\X"  # W, É or बा
FIRST_INITIAL = regex.compile(rf"{OPENING_MARKS}(?P<letter>{INITIAL})")
GRAPHEME = regex.compile(r"\X")  # a letter with its marks
PLAIN_WORD = regex.compile(r"[\p{L}\d][\p{L}\p{M}\d'’\u200c\u200d-]*")  # Als or Lorsqu'il, and not user_id
ONLY_OPENING_MARKS = regex.compile(OPENING_MARKS)
REST_IN_CAPITALS = regex.compile(r"\p{Lu}[\p{Lu}\s]")  # the HEN of WHEN, or the T of IT, and not John
WORD_IN_CAPITALS = r"[\s\p{Quotation_Mark}\p{Pd}¿¡,.]*+\p{Lu}[\p{Lu}\p{M}]*+(?!\w)"  # with the punctuation before it
AFTER_TWO_CAPITALS = r"(?<=\p{Lu}[\p{M}'’]?\p{Lu}\p{M}?)"  # as a final A or I may be in ordinary case
CAPITALS = regex.compile(f"(?:{WORD_IN_CAPITALS})+{AFTER_TWO_CAPITALS}")  # MR. HOLMES, WHO
# A letter that is a word by itself is mere emphasis, unless its tag says otherwise: <span class="dropcap">A</span>
NAMED_AS_DROP_CAP = regex.compile(r"(?i)drop[-_ ]?cap|\bdrop\b|initial|first[-_ ]?letter|lettrine")
RAISED = regex.compile(r"(?i)<su[bp]\b")  # a footnote's mark: <sup>A</sup>See below


class DropCap(NamedTuple):
    """Positions in a passage's text."""

    letter: Range
    lead_in: Range  # the text after it that is under an element; empty if there is none
    capitals_end: int  # of the words in capitals, or 0 if there are none


def are_one_word(first: str, second: str, first_markup: str) -> bool:
    """Return whether the texts of two neighbouring elements are a drop cap and the rest of its word in capitals."""
    initial = FIRST_INITIAL.fullmatch(html.unescape(first).rstrip())
    if not initial or not REST_IN_CAPITALS.match(second):
        return False
    is_monogram = second.startswith(initial["letter"])  # the J beside JOHN SMITH
    return not is_monogram or bool(NAMED_AS_DROP_CAP.search(first_markup))


def find_drop_cap(passage: Passage) -> DropCap | None:
    """Return the drop cap that a passage starts with, if it has one."""
    text = passage.text
    initial = FIRST_INITIAL.match(text) if passage.tags else None
    if not initial:
        return None
    letter_start, letter_end = initial.span("letter")
    first_tags = takewhile(lambda tag: tag.position <= letter_end, passage.tags)
    if not any(tag.position == letter_end for tag in first_tags):
        return None

    elements = passage.element_ranges()
    has_element = any(start <= letter_start and end == letter_end for start, end in elements)
    if not has_element or spells_an_acronym(text, elements, letter_end):
        return None

    first_word = WORD.match(text, letter_start)
    is_inside_word = first_word is not None and first_word.end() > letter_end and text[letter_end] != "-"
    opening_tags = passage.written(passage.start, passage.starts[letter_start])
    if RAISED.search(opening_tags) or not (is_inside_word or NAMED_AS_DROP_CAP.search(opening_tags)):
        return None

    lead_in_start = letter_end + 1 if text.startswith(" ", letter_end) else letter_end
    lead_in_ends = [end for start, end in elements if start <= lead_in_start < end]
    capitals = CAPITALS.match(text)
    return DropCap(
        letter=(letter_start, letter_end),
        lead_in=(lead_in_start, min(lead_in_ends)) if lead_in_ends else (letter_end, letter_end),
        capitals_end=capitals.end() if capitals else 0,
    )


def spells_an_acronym(text: str, elements: list[Range], letter_end: int) -> bool:
    """Return whether further initials have elements too, as in <b>P</b>ortable <b>D</b>ocument <b>F</b>ormat."""
    later_letters = [start for start, end in elements if start > letter_end and end - start == 1]
    return any(text[start : start + 2].isalpha() and text[start].isupper() for start in later_letters)


def with_drop_cap(passage: Passage, words: list[Word]) -> list[Word]:
    """Return a translation's words, cut and linked so that the passage's drop cap and lead-in land at their start."""
    drop_cap = find_drop_cap(passage)
    if not drop_cap:
        return words
    marks = list(takewhile(lambda word: ONLY_OPENING_MARKS.fullmatch(word.text), words))
    rest = words[len(marks) :]
    if not (rest and PLAIN_WORD.fullmatch(rest[0].text)):
        return words  # an address or a placeholder must stay in one piece

    letter_start, _ = drop_cap.letter
    marks = [replace(mark, sources=(), anchor=max(letter_start - 1, 0)) for mark in marks]
    if drop_cap.capitals_end:
        rest = with_capitals(rest, passage.text, drop_cap.capitals_end)

    first, *others = anchored_by_place(rest, drop_cap)
    letter, *remainder = GRAPHEME.findall(first.text)
    pieces = [Word(first.gap, letter, sources=(drop_cap.letter,), anchor=letter_start)]
    if remainder:
        pieces.append(replace(first, gap="", text="".join(remainder)))
    return [*marks, *pieces, *others]


def with_capitals(words: list[Word], source_text: str, capitals_end: int) -> list[Word]:
    """Put about as many words in capitals as the source has. A copied one, such as a placeholder, keeps its case."""
    count = count_leading_words(words, capitals_end)
    leading = [
        word if find_original(word, source_text) else replace(word, text=word.text.upper()) for word in words[:count]
    ]
    return leading + words[count:]


def anchored_by_place(words: list[Word], drop_cap: DropCap) -> list[Word]:
    """Anchor the first words in the lead-in and the others after it, and link none to the drop cap's letter."""
    _, letter_end = drop_cap.letter
    lead_in_start, lead_in_end = drop_cap.lead_in
    lead_in_words = 0
    if lead_in_start < lead_in_end:
        fewest_words = 2 if GRAPHEME.fullmatch(words[0].text) else 1  # the drop cap may take all of the first
        lead_in_words = max(count_leading_words(words, lead_in_end), fewest_words)

    result = []
    for index, word in enumerate(words):
        if index < lead_in_words:
            anchor = min(max(word.anchor, lead_in_start), lead_in_end - 1)
        else:
            anchor = max(word.anchor, lead_in_end)
        sources = [(max(start, letter_end), end) for start, end in word.sources if end > letter_end]
        result.append(replace(word, sources=tuple(sources), anchor=anchor))
    return result


def count_leading_words(words: list[Word], source_end: int) -> int:
    """Return how many words come from before a position in the source, and at least one."""
    return max(sum(1 for word in words if word.text and word.anchor < source_end), 1)
