"""Finds the ICU messages in a page of markup. They are read as they are written there, with their tags."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nmtserve.messages.icu import CHOICE_START, arguments_in, has_choices, read_argument
from nmtserve.messages.message import SentenceFinder, with_syntax_as_letters
from nmtserve.text.markup.passage import Passage
from nmtserve.text.protect import spans_in


class PageMessage(NamedTuple):
    """A range of the page."""

    start: int
    end: int
    has_markup: bool  # which it has not inside CDATA


class Overflow(NamedTuple):
    """A choice that goes on after its passage, as with a <br> in a branch."""

    start: int  # in the passage's text
    page_end: int


def with_messages_apart(
    page: str, passages: Iterable[Passage], find_sentences: SentenceFinder
) -> Iterator[Passage | PageMessage]:
    """Yield the passages. One with choices is cut into its messages, and passages for its other sentences."""
    message_end = 0
    for passage in passages:
        if passage.start >= message_end and not has_choices(passage.text):
            yield passage
            continue
        for part in cut_passage(page, passage, message_end, find_sentences):
            yield part
            if isinstance(part, PageMessage):
                message_end = part.end


def cut_passage(
    page: str, passage: Passage, page_start: int, find_sentences: SentenceFinder
) -> Iterator[Passage | PageMessage]:
    """Yield the parts of a passage, except what lies before `page_start` and so in an earlier message."""
    first = bisect_left(passage.starts, page_start)
    text = " " * first + passage.text[first:]
    overflow = find_overflow(page, passage, text)
    if overflow:
        text = text[: overflow.start].ljust(len(text), "X")

    sentences = find_sentences(with_syntax_as_letters(text, marker=None))
    ranges = [(max(start, first), end) for start, end in passage.with_whole_elements(sentences)]
    ranges = [(start, end) for start, end in ranges if start < end]
    has_markup = passage.syntax != "literal"
    for (start, end), piece in zip(ranges, passage.pieces(ranges), strict=True):
        if overflow and end > overflow.start:
            yield PageMessage(piece.start, overflow.page_end, has_markup)
            return
        if has_choices(piece.text):
            yield PageMessage(piece.start, piece.start + len(piece.source), has_markup)
        else:
            piece.kept = spans_in(passage.kept, start, end)
            yield piece


def find_overflow(page: str, passage: Passage, text: str) -> Overflow | None:
    """Find a choice that is malformed in the passage's text, but whole in the page."""
    for start, _, choice in arguments_in(text):
        opening = None if choice else CHOICE_START.match(page, passage.starts[start])
        in_page = read_argument(opening) if opening else None
        if in_page and in_page.choice and in_page.end > passage.start + len(passage.source):
            return Overflow(start, in_page.end)
    return None
