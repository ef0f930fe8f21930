"""The kinds of passage, each of which lays out its own translation."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from nmtserve.documents.rst import lines as markers
from nmtserve.documents.rst.inline import InlineText, Markup
from nmtserve.documents.rst.lines import RstLine
from nmtserve.documents.rst.writing import GLUE
from nmtserve.documents.subtitles.lines import columns

SHORTEST_ADORNMENT = 3  # a shorter one may be a bullet or a comment
PLACE_TO_WRAP = re.compile(r" (?=\W{0,3}\w)(?!:[^ `]*:(?: |$))")  # before a word, unless it looks like an :option:
LITERAL_MARKER = re.compile(r"(?<!\\)::$")
BLOCK_MARKERS = (
    markers.BULLET,
    markers.FIELD,
    markers.VERSE,
    markers.COMMENT_OR_TARGET,
    markers.DOCTEST,
    markers.ATTRIBUTION,
    markers.ADORNMENT,
)


class RstPassage(NamedTuple):
    """A stretch of the page that is written anew as a whole, such as a paragraph or a table."""

    start: int
    end: int
    texts: list[InlineText]
    write: Callable[[Iterator[str]], str]  # takes the translation of each text, and ends its lines with "\n"
    indent: int = 0  # of its lines after the first
    is_title: bool = False

    @property
    def markups(self) -> list[Markup]:
        return [markup for text in self.texts for markup in text.markups]


def spliced(page: str, passages: Sequence[RstPassage], translations: Iterator[str]) -> str:
    """Return the page with each passage replaced by what it writes."""
    parts = []
    position = 0
    for passage in passages:
        parts += [page[position : passage.start], passage.write(translations)]
        position = passage.end
    parts.append(page[position:])
    return "".join(parts)


def paragraph(lines: Sequence[RstLine], hangs: bool) -> RstPassage:
    """Return a paragraph. If it ends in "::", so does its translation.

    One that hangs starts after a marker such as ".. note::", and only its second line shows how deep it is indented.
    """
    source = joined(lines)
    marker = ""
    if LITERAL_MARKER.search(source):
        shows_colon = bool(source[-3:-2].strip())
        marker = "::" if shows_colon else " ::"
        source = source.removesuffix(":" if shows_colon else "::").rstrip()

    def write(translations: Iterator[str]) -> str:
        translation = as_paragraph(next(translations))
        written = wrapped(with_literal_marker(translation, marker), lines)
        if hangs and marker and "\n" not in written:
            return f"{translation}\n{' ' * lines[1].indent}::"
        return written

    return RstPassage(lines[0].start, lines[-1].end, [InlineText(source)], write, lines[-1].indent)


def term(line: RstLine) -> RstPassage:
    """Return the term of a definition list, without the classifiers that follow " : "."""
    name = line.text.partition(" : ")[0]

    def write(translations: Iterator[str]) -> str:
        translation = as_paragraph(next(translations))
        return translation.replace(" : ", " \\: ")

    return RstPassage(line.start, line.start + len(name), [InlineText(name)], write)


def phrase(lines: Sequence[RstLine], is_plain: bool = False) -> RstPassage:
    """Return text in which no block can start, such as a directive's argument."""

    def write(translations: Iterator[str]) -> str:
        return wrapped(next(translations), lines)

    return RstPassage(lines[0].start, lines[-1].end, [InlineText(joined(lines), is_plain)], write, lines[-1].indent)


def title(overline: RstLine | None, line: RstLine, underline: RstLine) -> RstPassage:
    """Return a section's title with its adornment, which is as wide as the title."""
    margin = " " * underline.indent
    inset = max(line.indent - underline.indent, 0)

    def write(translations: Iterator[str]) -> str:
        translation = without_block_marker(next(translations), BLOCK_MARKERS)
        adornment = underline.text[0] * max(columns(translation) + 2 * inset, SHORTEST_ADORNMENT)
        above = [adornment] if overline else []
        return f"\n{margin}".join([*above, " " * inset + translation, adornment])

    start = (overline or line).start
    return RstPassage(start, underline.end, [InlineText(line.text)], write, underline.indent, is_title=True)


def joined(lines: Sequence[RstLine]) -> str:
    return " ".join(line.text for line in lines)


def as_paragraph(text: str) -> str:
    return without_block_marker(text, (*BLOCK_MARKERS, markers.ENUMERATOR))


def without_block_marker(text: str, patterns: Sequence[re.Pattern[str]]) -> str:
    """Escape a start that would turn the text into something else, as "1. Mai" would make it a list."""
    is_misread = any(pattern.match(text) for pattern in patterns)
    return f"\\{text}" if is_misread else text


def with_literal_marker(text: str, marker: str) -> str:
    if marker == "::" and text.endswith((":", "：")):
        return text.rstrip(":： \xa0\u202f") + "::"
    if marker:
        return f"{text}{GLUE}::"  # which shows no colon
    return LITERAL_MARKER.sub(r":\\:", text)


def wrapped(text: str, lines: Sequence[RstLine]) -> str:
    """Wrap the text as wide as these lines are. One line stays one."""
    if len(lines) == 1:
        return text
    width = max(line.indent + columns(line.text) for line in lines)
    indent = lines[1].indent

    first_word, *words = PLACE_TO_WRAP.split(text)
    parts = [first_word]
    column = lines[0].indent + columns(first_word)
    for word in words:
        column += 1 + columns(word)
        if column <= width:
            parts.append(f" {word}")
        else:
            parts.append("\n" + " " * indent + word)
            column = indent + columns(word)
    return "".join(parts)
