"""Writes a translation so that its markup is recognised, and nothing else is taken for markup."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from nmtserve.documents.inline import Code, Piece, plain_text
from nmtserve.documents.rst.inline import (
    AFTER,
    ANONYMOUS,
    BEFORE,
    MAY_FOLLOW,
    MAY_PRECEDE,
    InlineText,
    Markup,
    normalize_name,
)

GLUE = "\0"  # a space at which no line may break
SEPARATOR = f"\\{GLUE}"  # an escaped space, which leaves no trace in the built page
CAN_PRECEDE = regex.compile(MAY_PRECEDE, regex.V1)
CAN_FOLLOW = regex.compile(MAY_FOLLOW, regex.V1)
LIKE_MARKUP = regex.compile(rf"[\\`]|{BEFORE}[*|](?! )|(?<=[^\W_]|\])_(?=_?{AFTER})", regex.V1)  # *a, or a_
SPACES = regex.compile(r"[ \t\r\n]+")


class RstLinks(NamedTuple):
    """What becomes of a page's references once the names of their targets have been translated."""

    addresses: Mapping[str, str]  # to be given in place of these names
    fixed_names: set[str]  # those that are used where they cannot be replaced
    labels: Mapping[str, str]  # to be given in a :ref: in place of these names

    def changes_to(self, markup: Markup) -> str:
        """Return what the markup is written with besides its words, or "" if it can stay as it is."""
        return self.addresses.get(markup.refers_to) or self.labels.get(markup.section, "")


class WrittenSpan(NamedTuple):
    written: str
    is_markup: bool = False


def write_inline(text: InlineText, translation: str, links: RstLinks) -> str:
    """Return the translation, which is XML, as one line. Spaces in its markup are GLUE."""
    pieces = text.inline.decode(translation)
    if text.is_plain:
        return SPACES.sub(" ", plain_text(pieces)).strip()

    parts = []
    previous = WrittenSpan(" ")
    for span in spans_of(pieces, links):
        if not span.written:
            continue
        hides_start = span.is_markup and not CAN_PRECEDE.match(previous.written[-1])
        hides_end = previous.is_markup and not CAN_FOLLOW.match(span.written)
        if hides_start or hides_end:
            parts.append(SEPARATOR)
        parts.append(span.written.replace(" ", GLUE) if span.is_markup else span.written)
        previous = span
    return SPACES.sub(" ", "".join(parts)).strip()


def spans_of(pieces: Sequence[Piece], links: RstLinks) -> Iterator[WrittenSpan]:
    for piece in pieces:
        if isinstance(piece, str):
            yield WrittenSpan(LIKE_MARKUP.sub(r"\\\g<0>", piece))
        elif piece.kind == "x":
            yield WrittenSpan(with_markup("", piece.opening, links), is_markup=not piece.opening.is_word)
        else:
            yield from spans_of_element(piece, links)


def spans_of_element(element: Code, links: RstLinks) -> Iterator[WrittenSpan]:
    """Yield emphasis or a link. Markup cannot nest, so if other markup has moved in, it keeps its longest stretch."""
    runs = [list(run) for _, run in groupby(element.children, is_text)]
    longest = max(filter(lambda run: is_text(run[0]), runs), key=lambda run: len(plain_text(run).strip()), default=None)
    if longest is None:
        longest = []
        runs.append(longest)

    for run in runs:
        if run is not longest:
            yield from spans_of(run, links)
            continue
        words = "".join(escaped_inside(piece, element.opening) for piece in run)
        yield WrittenSpan(" " if words[:1].isspace() else "")
        yield WrittenSpan(with_markup(" ".join(words.split()), element.opening, links), is_markup=True)
        yield WrittenSpan(" " if words[-1:].isspace() else "")


def is_text(piece: Piece) -> bool:
    return isinstance(piece, str) or piece.opening.is_word


def escaped_inside(piece: Piece, markup: Markup) -> str:
    """Return text without a character that would end the markup around it."""
    if isinstance(piece, Code):
        return str(piece.opening.written)
    specials = "\\*" if markup.before.startswith("*") else "\\`<"
    return "".join(f"\\{character}" if character in specials else character for character in piece)


def with_markup(words: str, markup: Markup, links: RstLinks) -> str:
    if markup.defines in links.fixed_names:
        return markup.written
    if address := links.addresses.get(markup.refers_to):
        return f"`{words or markup.refers_to.removeprefix(ANONYMOUS)} <{address}>`__"
    if label := links.labels.get(markup.section):
        return f":ref:`{words} <{label}>`" if words else f":ref:`{label}`"
    keeps_its_name = normalize_name(words) == markup.defines or f"{words}_" == markup.address
    if not words or keeps_its_name:
        return markup.written
    return markup.before + words + markup.after
