"""The lines of a page, and the markers that they may start with."""

import re
from collections.abc import Sequence
from typing import NamedTuple

TAB_WIDTH = 8
LINE = re.compile(r"\ufeff?(?P<margin>[ \t]*)(?P<text>[^\r\n]*)(?:\r\n?|\n|\Z)")
LINE_END = re.compile(r"\r\n?|\n")

NUMBER = r"(?:\d+|[a-zA-Z#]|[ivxlcdm]+|[IVXLCDM]+)"
OPTION = r"(?:[-+]\w(?: ?(?:[a-zA-Z][\w-]*|<[^<>]+>))?|(?:--|/)\w[\w-]*(?:[ =](?:[a-zA-Z][\w-]*|<[^<>]+>))?)"
SPACE = r"(?:[ \t]+|$)"

BULLET = re.compile(rf"[-+*•‣⁃]{SPACE}")
ENUMERATOR = re.compile(rf"(?:{NUMBER}[.)]|\({NUMBER}\)){SPACE}")  # 1. or a) or (iv)
FIELD = re.compile(rf":(?![: ])(?P<name>(?:[^:\\]|\\.|:(?![ \t`]|$))*+)(?<! ):{SPACE}")  # :param size:
OPTIONS = re.compile(rf"{OPTION}(?:, {OPTION})*+(?:  +|\t+|$)")  # -o FILE, --output=FILE
VERSE = re.compile(rf"\|{SPACE}")  # a line of a line block
FOOTNOTE = re.compile(rf"\.\. +\[[^\s\]]+\]{SPACE}")  # .. [#note] or .. [CIT2002]
DIRECTIVE = re.compile(rf"\.\. +(?:\|[^|]+\| +)?(?P<name>\w+(?:[-.+:]\w+)*+) ?::{SPACE}")  # .. |logo| image::
COMMENT_OR_TARGET = re.compile(rf"(?:\.\.|__){SPACE}")
DOCTEST = re.compile(rf">>>{SPACE}")
ATTRIBUTION = re.compile(r"(?:---?|—)(?!-) *(?=\S)")  # -- Mark Twain
ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1*$")  # =====


class RstLine(NamedTuple):
    """A line without the space around it, or what follows a marker in one."""

    start: int
    indent: int  # the column of its start
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def after(self, length: int) -> "RstLine":
        """Return what follows that many characters."""
        offset = self.indent % TAB_WIDTH
        width = len((" " * offset + self.text[:length]).expandtabs(TAB_WIDTH)) - offset
        return RstLine(self.start + length, self.indent + width, self.text[length:])


def lines_of(page: str) -> list[RstLine]:
    """Return the page's lines and two blank ones, so that a reader can always look ahead."""
    lines = [
        RstLine(line.start("text"), len(line["margin"].expandtabs(TAB_WIDTH)), line["text"].rstrip())
        for line in LINE.finditer(page)
    ]
    return lines + 2 * [RstLine(len(page), 0, "")]


def end_of_block(lines: Sequence[RstLine], index: int, indent: int) -> int:
    """Return the index of the first line from `index` on that has text, and is not indented beyond `indent`."""
    while index < len(lines) and (not lines[index].text or lines[index].indent > indent):
        index += 1
    return index


def end_of_run(lines: Sequence[RstLine], index: int, indent: int) -> int:
    """Return the index of the first line from `index` on that is blank, or is not indented beyond `indent`."""
    while lines[index].text and lines[index].indent > indent:
        index += 1
    return index


def next_with_text(lines: Sequence[RstLine], index: int) -> int:
    """Return the index of the first line from `index` on that has text, or else that of the last line."""
    while index < len(lines) - 1 and not lines[index].text:
        index += 1
    return index


def newline_of(page: str) -> str:
    line_end = LINE_END.search(page)
    return line_end[0] if line_end else "\n"
