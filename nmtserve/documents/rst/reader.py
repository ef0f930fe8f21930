"""Turns a page's passages into segments."""

import re
from collections.abc import Iterator

from nmtserve.contract.errors import NmtserveError
from nmtserve.documents.document import Document, Paragraph, Segment, document_of_paragraphs
from nmtserve.documents.encoding import decode
from nmtserve.documents.plain import check_length
from nmtserve.documents.rst.lines import newline_of
from nmtserve.documents.rst.passages import Passage
from nmtserve.documents.rst.scanner import Scanner
from nmtserve.documents.rst.targets import plan_links, with_labels
from nmtserve.documents.rst.writing import GLUE, Links, write_inline

TABLE_TEXT = re.compile(r"<p>(.*?)</p>", re.S)


def read_rst(data: bytes) -> Document:
    page = decode(data)
    check_length(page)
    labelled_page, paragraphs, remarks = read_page(page)
    return document_of_paragraphs(data, labelled_page, paragraphs)._replace(remarks=remarks)


def read_page(page: str, adds_labels: bool = True) -> tuple[str, list[Paragraph], list[str]]:
    """Return the page with the labels that its translation needs, the paragraphs in that, and remarks for the user."""
    scanner = Scanner(page)
    passages = scanner.passages()
    remarks = [f"line {line}: the table is not well formed, and stays as it is" for line in scanner.unread_tables]
    first_lines = list(line_numbers(page, passages))
    newline = newline_of(page)

    links, labels = plan_links(page, passages)
    if labels and adds_labels:
        page = with_labels(page, labels, newline)
        passages = Scanner(page).passages()
    numbered = zip(passages, first_lines, strict=True)
    return page, [paragraph_of(page, passage, line, links, newline) for passage, line in numbered], remarks


def line_numbers(page: str, passages: list[Passage]) -> Iterator[int]:
    line = 1
    position = 0
    for passage in passages:
        line += page.count("\n", position, passage.start)
        position = passage.start
        yield line


def paragraph_of(page: str, passage: Passage, line: int, links: Links, newline: str) -> Paragraph:
    """Return the passage as one segment, in which each of a table's texts is a block."""
    texts = passage.texts
    is_single = len(texts) == 1
    xml = texts[0].inline.xml if is_single else "".join(f"<p>{text.inline.xml}</p>" for text in texts)
    markups = [markup for text in texts for markup in text.markups]
    addresses = [links.addresses[markup.refers_to] for markup in markups if markup.refers_to in links.addresses]
    fixed_names = [markup.defines for markup in markups if markup.defines in links.fixed_names]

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
