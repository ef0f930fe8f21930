"""Cuts a text document into blocks, which together are all of it. Sources and outputs are cut alike."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from nmtserve.documents.digest import digest
from nmtserve.documents.document import Paragraph
from nmtserve.documents.encoding import declared_as_utf8, decode
from nmtserve.documents.formats import checked_utf8, read_document
from nmtserve.documents.inbound import NO_INBOUND, Inbound
from nmtserve.documents.notebook import parse_notebook
from nmtserve.documents.rst.reader import read_page
from nmtserve.record.paragraphs import CDATA_END, TRIMMED_LINE, markdown_paragraphs, markup_paragraphs, text_paragraphs
from nmtserve.text.words import Range

SOFT_BREAK = re.compile(r" ?\r?\n[ \t]*")
ONLY_MARKERS = re.compile(r"[\d>\s]+")  # a cue's number, or an empty line in a quotation
# A line such as "date: 2020", "[label]: /page" or "00:00:01,000 --> 00:00:02,000".
STANDS_ALONE = re.compile(r"[^\s:=][^:=]{0,80}[:=]")
END_TAG = re.compile(r"\s*</[^<>]*>")
END_TAGS = re.compile(r"(?:\s*</[^<>]*>)*")
LAST_START_TAG = re.compile(r"<[^<>/!?][^<>]*>(?:\s*<!\[CDATA\[)?\s*\Z")  # "<p>" or "<text><![CDATA[", at the end
# Each cell of a notebook starts with a comma, so that it can stand anywhere. This shows which one is too many.
START_OF_CELLS = "\0"
END_OF_CELLS = "\1"


class FileBlock(NamedTuple):
    """A paragraph or a line of one, or else something that is never translated, such as code."""

    head: str  # the space and markup before its body
    body: str
    tail: str  # the end tag, or the rest of the line, after its body
    source_digest: str  # of all that its translation depends on
    line: int
    paragraph: int | None = None  # an index into the file's paragraphs, unless it is never translated
    part: int = 0  # an index into that paragraph's ranges
    starts_file: bool = False  # if so, its head does not separate it from a block that is put before it

    @property
    def frame_digest(self) -> str:
        """Return the digest of the markup around the body."""
        return digest(f"{self.head}\0{self.tail}")

    @property
    def text(self) -> str:
        return self.head + self.body + self.tail


class BlockFile(NamedTuple):
    """A text document that has been cut into blocks."""

    blocks: list[FileBlock]  # the last has no body, and holds what ends the file
    paragraphs: list[Paragraph]
    byte_order_mark: str
    newline: str
    finish: Callable[[str], str] = str  # makes the file from its joined blocks
    remarks: Sequence[str] = ()  # the reader's


class Body(NamedTuple):
    """Where the body of a block lies in the text. The other fields are those of its `FileBlock`."""

    start: int
    end: int
    source_digest: str
    paragraph: int | None = None
    part: int = 0


def read_blocks(
    data: bytes, file_format: str, split_lines: bool | None = None, inbound: Inbound | None = NO_INBOUND
) -> BlockFile:
    """Cut a document in UTF-8 into blocks. `inbound` is None for an output, which has all its labels already."""
    content = checked_utf8(data.removeprefix(codecs.BOM_UTF8), file_format)
    file = BlockFile(
        blocks=[],
        paragraphs=[],
        byte_order_mark="\ufeff" if data.startswith(codecs.BOM_UTF8) else "",
        newline="\r\n" if b"\r\n" in data else "\n",
    )
    if file_format == "ipynb":
        blocks, paragraphs = cut_cells(decode(content), inbound or NO_INBOUND)
        return file._replace(blocks=blocks, paragraphs=paragraphs, finish=without_first_comma)
    if file_format == "rst":
        text, paragraphs, remarks = read_page(decode(content), inbound)
        file = file._replace(remarks=remarks)
    else:
        text, paragraphs = read_paragraphs(content, file_format, split_lines)
    blocks = cut_blocks(text, paragraphs, has_tags=file_format in ("html", "xml"))
    return file._replace(blocks=blocks, paragraphs=paragraphs)


def cut_cells(text: str, inbound: Inbound) -> tuple[list[FileBlock], list[Paragraph]]:
    """Return a block for each cell of a notebook, with its source as the body, between two that have no body."""
    notebook = parse_notebook(text, inbound.fragments)
    position = notebook.cells_start
    line = 1 + text.count("\n", 0, position)
    blocks = [FileBlock(text[:position] + START_OF_CELLS, "", "", digest(START_OF_CELLS), line)]
    paragraphs: list[Paragraph] = []
    for index, cell in enumerate(notebook.cells):
        head = "," + text[position : cell.start].replace(",", "") + text[cell.start : cell.source.start]
        body = text[cell.source.start : cell.source.end]
        tail = text[cell.source.end : cell.end]
        block = FileBlock(head, body, tail, digest(cell.text), line + head.count("\n"))
        if paragraph := notebook.paragraphs.get(index):
            source_digest = digest(f"{cell.text}\0{paragraph.context}")
            block = block._replace(source_digest=source_digest, paragraph=len(paragraphs))
            paragraphs.append(paragraph)
        blocks.append(block)
        line += block.text.count("\n")
        position = cell.end
    blocks.append(FileBlock(text[position:], "", "", digest(END_OF_CELLS), line))
    return blocks, paragraphs


def without_first_comma(text: str) -> str:
    before, _, cells = text.partition(START_OF_CELLS)
    return before + cells.removeprefix(",")


def read_paragraphs(data: bytes, file_format: str, split_lines: bool | None) -> tuple[str, list[Paragraph]]:
    """Return the document's text, and the paragraphs in it."""
    document = read_document(data, file_format)
    match file_format:
        case "html" | "xml":
            text = declared_as_utf8(document.segments[0].text.encode()).decode()
            return text, list(markup_paragraphs(text, file_format))
        case "markdown":
            text = decode(data)
            return text, list(markdown_paragraphs(text))
        case "text":
            text = decode(data)
            return text, list(text_paragraphs(text, split_lines))
        case _:  # subtitles
            return decode(data), list(document.paragraphs)


def cut_blocks(text: str, paragraphs: list[Paragraph], has_tags: bool) -> list[FileBlock]:
    """Return a block for each body. What lies between two bodies is the tail of one and the head of the next."""
    bodies = list(all_bodies(text, paragraphs, has_tags))
    next_starts = [body.start for body in bodies[1:]] + [len(text)]

    blocks: list[FileBlock] = []
    position = 0
    line = 1
    for body, next_start in zip(bodies, next_starts, strict=True):
        gap = text[body.end : next_start]
        is_element = has_tags and body.paragraph is not None
        head = text[position : body.start]
        line += head.count("\n")
        block = FileBlock(
            head=head,
            body=text[body.start : body.end],
            tail=leading_end_tag(gap) if is_element else rest_of_line(gap),
            source_digest=body.source_digest,
            line=line,
            paragraph=body.paragraph,
            part=body.part,
            starts_file=not blocks,
        )
        blocks.append(block)
        line += block.body.count("\n") + block.tail.count("\n")
        position = body.end + len(block.tail)
    return blocks


def all_bodies(text: str, paragraphs: list[Paragraph], has_tags: bool) -> Iterator[Body]:
    """Yield the translated bodies, the untranslated ones between them, and an empty one at the end of the text."""
    ranges_between = markup_between if has_tags else lines_between
    end_of_text = Body(start=len(text), end=len(text), source_digest=digest(""))
    position = 0
    for body in [*translated_bodies(text, paragraphs), end_of_text]:
        for start, end in ranges_between(text, position, body.start):
            yield Body(start, end, digest(text[start:end]))
        yield body
        position = body.end


def translated_bodies(text: str, paragraphs: list[Paragraph]) -> Iterator[Body]:
    """Yield each part of each paragraph.

    The digests of a paragraph's parts change together, and not when a part's lines are only wrapped anew.
    """
    for index, paragraph in enumerate(paragraphs):
        unwrapped_parts = (SOFT_BREAK.sub(" ", text[start:end]) for start, end in paragraph.ranges)
        paragraph_digest = digest("\0".join(unwrapped_parts) + paragraph.context)
        for part, (start, end) in enumerate(paragraph.ranges):
            yield Body(start, end, digest(f"{paragraph_digest} {part}"), paragraph=index, part=part)


def lines_between(text: str, start: int, end: int) -> list[Range]:
    """Return the runs of whole lines between two paragraphs. The lines that those are on belong to them."""
    if start > 0:
        first_newline = text.find("\n", start, end)
        start = first_newline + 1 if first_newline >= 0 else end
    if end < len(text):
        last_newline = text.rfind("\n", start, end)
        end = max(last_newline, start)

    runs: list[Range] = []
    for line in TRIMMED_LINE.finditer(text, start, end):
        if ONLY_MARKERS.fullmatch(line[0]):
            continue
        is_unindented = text[line.start() - 1] == "\n"
        stands_alone = is_unindented and STANDS_ALONE.match(line[0])
        if runs and not stands_alone:
            run_start, run_end = runs[-1]
            is_next_line = text.count("\n", run_end, line.start()) == 1
            if is_next_line:
                runs[-1] = run_start, line.end()
                continue
        runs.append(line.span())
    return runs


def markup_between(text: str, start: int, end: int) -> list[Range]:
    """Return the end tags between two paragraphs, and what follows them. Each paragraph keeps its innermost tags."""
    if start > 0:
        start += len(leading_end_tag(text[start:end]))
    if end < len(text):
        start_tag = LAST_START_TAG.search(text, start, end)
        if start_tag:
            end = start_tag.start()
    end_tags = END_TAGS.match(text, start, end)
    assert end_tags  # the pattern matches the empty string

    ranges = []
    for part_start, part_end in ((start, end_tags.end()), (end_tags.end(), end)):
        content = text[part_start:part_end]
        if content.strip():
            ranges.append((part_end - len(content.lstrip()), part_start + len(content.rstrip())))
    return ranges


def leading_end_tag(gap: str) -> str:
    """Return the end tag that the gap starts with, including the end of a CDATA section before it."""
    start = len(CDATA_END) if gap.startswith(CDATA_END) else 0
    end_tag = END_TAG.match(gap, start)
    return gap[: end_tag.end()] if end_tag else ""


def rest_of_line(gap: str) -> str:
    """Return the gap up to its first line break, or nothing if it has none."""
    rest, newline, _ = gap.partition("\n")
    return rest.removesuffix("\r") if newline else ""
