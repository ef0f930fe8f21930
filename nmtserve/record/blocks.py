"""Cuts a text document into blocks, which together are all of it. Sources and outputs are cut alike."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from nmtserve.documents.digest import digest
from nmtserve.documents.document import Paragraph
from nmtserve.documents.encoding import declared_as_utf8, decode
from nmtserve.documents.formats import read_document
from nmtserve.record.paragraphs import markdown_paragraphs, markup_paragraphs, text_paragraphs

SOFT_BREAK = re.compile(r" ?\r?\n[ \t]*")
LINE = re.compile(r"\S(?:[^\n]*\S)?")
ONLY_MARKS = re.compile(r"[\d>\s]+")  # a cue's number, or an empty line in a quotation
STANDS_ALONE = re.compile(r"[^\s:=][^:=]{0,80}[:=]")  # a setting, a link's definition, or a cue's times
END_TAG = re.compile(r"\s*</[^<>]*>")
END_TAGS = re.compile(r"(?:\s*</[^<>]*>)*")
LAST_TAG = re.compile(r"<[^<>/!?][^<>]*>(?:\s*<!\[CDATA\[)?\s*\Z")


class FileBlock(NamedTuple):
    """A paragraph or a line of one, or else something that is never translated, such as code."""

    head: str  # the space and markup before its body
    body: str
    tail: str
    identity: str  # the digest of what its translation depends on
    line: int
    paragraph: int | None = None  # its number
    part: int = 0  # of that paragraph
    starts_file: bool = False  # so that its head does not part it from a block before it

    @property
    def frame(self) -> str:
        return digest(f"{self.head}\0{self.tail}")

    @property
    def text(self) -> str:
        return self.head + self.body + self.tail


class BlockFile(NamedTuple):
    blocks: list[FileBlock]  # the last has no body
    paragraphs: list[Paragraph]
    byte_order_mark: str
    newline: str


class Body(NamedTuple):
    start: int
    end: int
    identity: str
    paragraph: int | None = None
    part: int = 0


def read_outline(data: bytes, file_format: str, split_lines: bool | None = None) -> BlockFile:
    text, paragraphs = read_paragraphs(data.removeprefix(codecs.BOM_UTF8), file_format, split_lines)
    byte_order_mark = "\ufeff" if data.startswith(codecs.BOM_UTF8) else ""
    has_tags = file_format in ("html", "xml")
    bodies = [*all_bodies(text, paragraphs, has_tags)]
    blocks: list[FileBlock] = []
    position, line = 0, 1
    for body, following in zip(bodies, [*bodies[1:], bodies[-1]], strict=True):
        head, content = text[position : body.start], text[body.start : body.end]
        tail = tail_of(text[body.end : following.start], has_tags and body.paragraph is not None)
        line += head.count("\n")
        blocks.append(FileBlock(head, content, tail, body.identity, line, body.paragraph, body.part, not blocks))
        line += content.count("\n") + tail.count("\n")
        position = body.end + len(tail)
    return BlockFile(blocks, paragraphs, byte_order_mark, "\r\n" if "\r\n" in text else "\n")


def read_paragraphs(data: bytes, file_format: str, split_lines: bool | None) -> tuple[str, list[Paragraph]]:
    document = read_document(data, file_format)
    match file_format:
        case "html" | "xml":
            text = declared_as_utf8(document.segments[0].text.encode()).decode()
            return text, [*markup_paragraphs(text, file_format)]
        case "markdown":
            return decode(data), [*markdown_paragraphs(decode(data))]
        case "text":
            return decode(data), [*text_paragraphs(decode(data), split_lines)]
    return decode(data), [*document.paragraphs]


def all_bodies(text: str, paragraphs: list[Paragraph], has_tags: bool) -> Iterator[Body]:
    position = 0
    between = markup_between if has_tags else lines_between
    for body in [*translated_bodies(text, paragraphs), Body(len(text), len(text), digest(""))]:
        for start, end in between(text, position, body.start):
            yield Body(start, end, digest(text[start:end]))
        yield body
        position = body.end


def translated_bodies(text: str, paragraphs: list[Paragraph]) -> Iterator[Body]:
    """The parts of a paragraph change together. To wrap a part's lines anew changes nothing."""
    for number, paragraph in enumerate(paragraphs):
        whole = digest("\0".join(SOFT_BREAK.sub(" ", text[start:end]) for start, end in paragraph.ranges))
        for part, (start, end) in enumerate(paragraph.ranges):
            yield Body(start, end, digest(f"{whole} {part}"), number, part)


def lines_between(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the runs of whole lines between two paragraphs."""
    if start:
        start = text.find("\n", start, end) + 1 or end
    if end < len(text):
        end = max(text.rfind("\n", start, end), start)
    run: tuple[int, int] | None = None
    for line in LINE.finditer(text, start, end):
        if ONLY_MARKS.fullmatch(line[0]):
            continue
        stands_alone = text[line.start() - 1] == "\n" and STANDS_ALONE.match(line[0])
        if run and not stands_alone and text.count("\n", run[1], line.start()) == 1:
            run = run[0], line.end()
            continue
        if run:
            yield run
        run = line.span()
    if run:
        yield run


def markup_between(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the end tags between two paragraphs, and what follows them. Each paragraph keeps its innermost tags."""
    if start:
        start += len(tail_of(text[start:end], has_tags=True))
    if end < len(text) and (last_tag := LAST_TAG.search(text, start, end)):
        end = last_tag.start()
    end_tags = END_TAGS.match(text, start, end)
    assert end_tags  # it may be empty
    for first, last in ((start, end_tags.end()), (end_tags.end(), end)):
        content = text[first:last]
        if content.strip():
            yield last - len(content.lstrip()), first + len(content.rstrip())


def tail_of(gap: str, has_tags: bool) -> str:
    """Return the end tag that the gap starts with, or else the rest of the line."""
    if has_tags:
        end_tag = END_TAG.match(gap, len("]]>") if gap.startswith("]]>") else 0)
        return gap[: end_tag.end()] if end_tag else ""
    rest_of_line, newline, _ = gap.partition("\n")
    return rest_of_line.removesuffix("\r") if newline else ""
