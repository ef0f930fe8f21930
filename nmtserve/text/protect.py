"""Finds the spans of a text that must come back exactly."""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from nmtserve.messages.placeholders import PLACEHOLDER_IN_PROSE
from nmtserve.text.verbatim import HIDDEN, HIDDEN_CLUE, NEIGHBOUR, NEIGHBOURING_LETTERS, WATCHED, WATCHED_CLUE
from nmtserve.text.words import WORD

LONGEST_WORD = 64
# Tokenizers flatten characters of these Unicode categories (m² to m2, ™ to TM) or drop them, without an unknown token.
FLATTENED_CATEGORIES = frozenset(("No", "Nl", "So", "Sm", "Sk", "Co"))


class Term(NamedTuple):
    """The translation that a glossary demands."""

    text: str  # in the case that suits the source
    listed: str = ""  # as the glossary has it
    is_inflected: bool = False  # in the source, so that the translation may inflect it too


class Span(NamedTuple):
    """A range of a text that is not the model's to translate."""

    start: int
    end: int
    term: Term | None = None  # stands in the translation instead of the text itself


def hidden_spans(text: str) -> list[Span]:
    """Return what a model must never see: placeholders, addresses, code and emoji."""
    if not HIDDEN_CLUE.search(text):
        return []
    spans = [Span(*match.span()) for match in HIDDEN.finditer(with_neighbours_masked(text))]
    return with_whole_placeholders(text, spans) if spans else spans


def with_whole_placeholders(text: str, spans: list[Span]) -> list[Span]:
    """Widen and join the spans until none ends inside a placeholder, as the path would in /home/%(user)s."""
    placeholders = [Span(*match.span()) for match in PLACEHOLDER_IN_PROSE.finditer(text)]
    if not placeholders:
        return spans
    joined: list[Span] = []
    for span in sorted(spans + placeholders):
        if joined and span.start < joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined


def watched_spans(text: str) -> list[Span]:
    """Return measures, versions and names such as iPhone. They are hidden only after a model has changed them."""
    if not WATCHED_CLUE.search(text):
        return []
    return [Span(*match.span()) for match in WATCHED.finditer(with_neighbours_masked(text))]


def with_neighbours_masked(text: str) -> str:
    """Replace the letters of scripts that join their words to a name or an address, so that it stands apart."""
    if text.isascii():
        return text
    return NEIGHBOURING_LETTERS.sub(lambda letters: NEIGHBOUR * len(letters[0]), text)


def is_plain(text: str) -> bool:
    """Return whether the text has no overlong word, and no character that a tokenizer would flatten."""
    if not unicodedata.is_normalized("NFKC", text) and any(map(is_flattened, set(text))):
        return False
    return len(text) <= LONGEST_WORD or max(map(len, text.split()), default=0) <= LONGEST_WORD


def is_flattened(character: str) -> bool:
    return unicodedata.category(character) in FLATTENED_CATEGORIES and not unicodedata.is_normalized("NFKC", character)


def unreadable_spans(text: str, hidden: Sequence[Span], can_read: Callable[[str], bool]) -> Iterator[Span]:
    """Yield the words that would not survive the model's tokenizer, unless they are hidden already."""
    covered = cover(len(text), hidden)
    for word in WORD.finditer(text):
        is_exposed = covered.find(0, *word.span()) >= 0
        if is_exposed and not (is_plain(word[0]) and can_read(word[0])):
            yield Span(*word.span())


def cover(length: int, spans: Iterable[Span], inset: int = 0) -> bytearray:
    """Return a mask with 1 for each character of a span. With an `inset` of 1, it marks the cuts that split one."""
    mask = bytearray(length + inset)
    for start, end, _ in spans:
        mask[start + inset : end] = b"\1" * (end - start - inset)
    return mask


def blank_out(text: str, spans: Sequence[Span]) -> str:
    """Return the text with spaces in place of the spans."""
    if not spans:
        return text
    pieces = []
    position = 0
    for start, end, _ in spans:
        pieces += [text[position:start], " " * (end - start)]
        position = end
    pieces.append(text[position:])
    return "".join(pieces)


def spans_in(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    """Return the spans that start in a range, counted from its start and cut at its end."""
    inside = spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]
    return [Span(span.start - start, min(span.end, end) - start, span.term) for span in inside]


def merge_spans(length: int, *groups: Iterable[Span]) -> list[Span]:
    """Return disjoint spans in order. A span gets what the spans of earlier groups have left of it."""
    taken = bytearray(length)
    merged = []
    for group in groups:
        for span in group:
            start = taken.find(0, span.start, span.end)
            while start >= 0:
                next_taken = taken.find(1, start, span.end)
                end = span.end if next_taken < 0 else next_taken
                merged.append(Span(start, end, span.term))
                taken[start:end] = b"\1" * (end - start)
                start = taken.find(0, end, span.end)
    return sorted(merged, key=lambda span: span.start)
