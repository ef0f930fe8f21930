"""Turns a page's passages into segments."""

import re
from collections.abc import Iterator

from nmtserve.contract.errors import NmtserveError
from nmtserve.documents.document import Document, Paragraph, Segment, document_of_paragraphs
from nmtserve.documents.encoding import decode
from nmtserve.documents.inbound import NO_INBOUND, Inbound
from nmtserve.documents.plain import check_length
from nmtserve.documents.rst.lines import newline_of
from nmtserve.documents.rst.passages import RstPassage
from nmtserve.documents.rst.scanner import RstScanner
from nmtserve.documents.rst.targets import Targets, name_of
from nmtserve.documents.rst.writing import GLUE, RstLinks, write_inline

TABLE_TEXT = re.compile(r"<p>(.*?)</p>", re.S)


def read_rst(data: bytes) -> Document:
    labelled_page, paragraphs, remarks = read_page(decode(data))
    return document_of_paragraphs(data, labelled_page, paragraphs)._replace(remarks=remarks)


def read_page(page: str, inbound: Inbound | None = NO_INBOUND) -> tuple[str, list[Paragraph], list[str]]:
    """Return the page with the labels that its translation needs, the paragraphs in that, and remarks for the user.

    `inbound` is None for a page that is a translation already, which gets no labels.
    """
    check_length(page)
    scanner = RstScanner(page)
    passages = scanner.passages()
    remarks = [f"line {line}: the table cannot be read, and stays as it is" for line in scanner.unread_tables]
    first_lines = list(line_numbers(page, passages))
    newline = newline_of(page)

    targets = Targets(page, passages, inbound or NO_INBOUND)
    if targets.edits and inbound is not None:
        page = targets.edited_page()
        passages = RstScanner(page).passages()
    paragraphs = [
        paragraph_of(page, passage, first_lines[index], targets.links_in(index), newline)
        for index, passage in enumerate(passages)
    ]
    return page, paragraphs, remarks


def section_names(page: str) -> set[str]:
    check_length(page)
    return {name_of(passage.texts[0]) for passage in RstScanner(page).passages() if passage.is_title}


def line_numbers(page: str, passages: list[RstPassage]) -> Iterator[int]:
    line = 1
    position = 0
    for passage in passages:
        line += page.count("\n", position, passage.start)
        position = passage.start
        yield line


def paragraph_of(page: str, passage: RstPassage, line: int, links: RstLinks, newline: str) -> Paragraph:
    """Return the passage as one segment, in which each of a table's texts is a block."""
    texts = passage.texts
    is_single = len(texts) == 1
    xml = texts[0].inline.xml if is_single else "".join(f"<p>{text.inline.xml}</p>" for text in texts)
    addresses = list(filter(None, map(links.changes_to, passage.markups)))
    fixed_names = [markup.defines for markup in passage.markups if markup.defines in links.fixed_names]

    def write(translation: str) -> list[str]:
        if translation == xml and not addresses:
            return [page[passage.start : passage.end]]
        parts = [translation] if is_single else TABLE_TEXT.findall(translation)
        if len(parts) != len(texts):
            raise NmtserveError(f"The server has changed the cells of the table at line {line}.")
        written = passage.write(write_inline(text, part, links) for text, part in zip(texts, parts, strict=True))
        return [written.replace(GLUE, " ").replace("\n", newline)]

    segment = Segment(xml, "xml", "", first_line=line)
    context = " ".join([str(passage.indent), *addresses, *fixed_names])
    return Paragraph(segment, [(passage.start, passage.end)], write, context)
