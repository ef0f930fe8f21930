"""Finds the paragraphs of a text document, each in a form that the server can translate without the others."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from nmtserve.contract.errors import NmtserveError
from nmtserve.contract.settings import Format, Settings
from nmtserve.documents.document import Paragraph, Segment
from nmtserve.text.markup.dialects.containers import TAB_WIDTH
from nmtserve.text.markup.dialects.lines import LINE_START
from nmtserve.text.markup.html_and_xml import HtmlOrXml
from nmtserve.text.markup.labels import LABEL, defined_labels, label_key
from nmtserve.text.markup.markdown import Markdown
from nmtserve.text.markup.passage import Passage
from nmtserve.text.words import Range
from nmtserve.text.wrapping import passages_of_lines

LINE_WITH_END = re.compile(r"[^\n]*\n|[^\n]+")
TRIMMED_LINE = re.compile(r"\S(?:[^\n]*\S)?")  # a line without the space around it
DOCUMENT_TYPE = re.compile(r"<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", re.S)  # <!DOCTYPE a [<!ENTITY b "c">]>
CDATA_START = "<![CDATA["
CDATA_END = "]]>"
HEADING = "# "
# What goes before and after a value, so that the server reads it as front matter of that syntax.
FRONT_MATTER_FRAMES = {
    "yaml": ("---\ntitle: ", "\n---\n"),
    "toml": ("+++\ntitle = ", "\n+++\n"),
}


def text_paragraphs(text: str, split_lines: bool | None) -> Iterator[Paragraph]:
    """Yield each line of plain text, or the lines that a sentence runs over."""
    offset = 0
    for _, passage in passages_of_lines(LINE_WITH_END.findall(text), 1, split_lines):
        ranges = [(offset + line.start(), offset + line.end()) for line in TRIMMED_LINE.finditer(passage)]
        if ranges:
            segment = Segment(passage.strip(), "text", "")
            yield Paragraph(segment, ranges, partial(split_into_lines, count=len(ranges)))
        offset += len(passage)


def split_into_lines(translation: str, count: int) -> list[str]:
    """Return exactly that many lines. The last takes any surplus, and missing ones are empty."""
    lines = [line.strip() for line in translation.split("\n", count - 1)]
    return lines + [""] * (count - len(lines))


def markdown_paragraphs(text: str) -> Iterator[Paragraph]:
    """Yield the values of the front matter, and then each passage of the body, and each tag with values outside one."""
    markdown = Markdown(text)
    for value in markdown.values():
        if value.syntax in FRONT_MATTER_FRAMES:
            before, after = FRONT_MATTER_FRAMES[value.syntax]
            yield framed_paragraph(text, (value.start, value.end), "markdown", before=before, after=after)

    passages = list(markdown.passages())
    html_ranges = set(trimmed_ranges(passage for passage in passages if passage.syntax == "markup"))
    tags = [value.context for value in markdown.values() if value.context]
    page_labels = defined_labels(text)
    for start, end in outermost_ranges([*trimmed_ranges(passages), *tags]):
        # A reference is only read as one if its label is defined, so each gets a dummy definition.
        labels = dict.fromkeys(map(label_key, LABEL.findall(text, start, end)))
        definitions = "".join(f"[{label}]: 0\n\n" for label in labels if label in page_labels)
        markers = opening_markers(text, start, end)
        if (start, end) in html_ranges:
            before = f"{definitions}{markers.removeprefix(HEADING)}<p>"
            yield framed_paragraph(text, (start, end), "markdown", before=before, after="</p>")
        else:
            yield framed_paragraph(text, (start, end), "markdown", before=definitions + markers)


def outermost_ranges(ranges: list[Range]) -> Iterator[Range]:
    """Yield in order the ranges that lie inside no other."""
    position = 0
    for start, end in sorted(ranges, key=lambda place: (place[0], -place[1])):
        if start >= position:
            yield start, end
            position = end


def opening_markers(text: str, start: int, end: int) -> str:
    """Return the Markdown to put before a paragraph, so that it is read alone as it is read in its place."""
    markers = LINE_START.match(text, text.rfind("\n", 0, start) + 1, start)
    assert markers  # the pattern matches the empty string
    is_one_line = text.find("\n", start, end) < 0
    if is_one_line:
        starts_line = markers.end() == start
        return "" if starts_line else HEADING  # in a heading, a cell or a title, "1." starts no list

    # Its further lines start with the markers of the quotations and lists around it.
    indentation = re.sub("[^>]", " ", markers[0].expandtabs(TAB_WIDTH))
    return indentation.replace("  ", "- ")


def markup_paragraphs(text: str, text_format: Format) -> Iterator[Paragraph]:
    """Yield each passage of HTML or XML, and each tag whose attributes are translated or name the language."""
    markup = HtmlOrXml(text, Settings(format=text_format))
    ranges = list(trimmed_ranges(markup.passages()))
    ranges += [value.context for value in markup.values() if value.context]
    ranges += [start_tag for start_tag, _ in markup.edits("en")]

    is_xml = text_format == "xml"
    document_type = DOCUMENT_TYPE.search(text) if is_xml else None
    for start, end in join_adjacent(text, sorted(ranges)):
        before = after = ""
        if is_xml and text.endswith(CDATA_START, 0, start):
            before = CDATA_START
            after = CDATA_END
        elif document_type and "&" in text[start:end]:  # an entity needs its declaration
            before = f"{document_type[0]}<_>"
            after = "</_>"
        yield framed_paragraph(text, (start, end), text_format, before=before, after=after)


def join_adjacent(text: str, ranges: list[Range]) -> list[Range]:
    """Join the sorted ranges that no tag separates.

    Where the server separates those depends on their words, so it would differ between a source and its translation.
    """
    joined = ranges[:1]
    for start, end in ranges[1:]:
        last_start, last_end = joined[-1]
        if text[last_end:start].strip():
            joined.append((start, end))
        else:
            joined[-1] = last_start, max(last_end, end)
    return joined


def trimmed_ranges(passages: Iterable[Passage]) -> Iterator[Range]:
    """Yield the range of each passage that is not blank, without the space around it."""
    for passage in passages:
        leading_space = len(passage.source) - len(passage.source.lstrip())
        start = passage.start + leading_space
        end = passage.start + len(passage.source.rstrip())
        if start < end:
            yield start, end


def framed_paragraph(text: str, place: Range, text_format: Format, *, before: str, after: str = "") -> Paragraph:
    """Return a paragraph that is sent inside a frame of markup. The frame has no words, so it comes back unchanged."""
    start, end = place

    def remove_frame(translation: str) -> list[str]:
        if not (translation.startswith(before) and translation.endswith(after)):
            line = text.count("\n", 0, start) + 1
            raise NmtserveError(f"The server has changed the markup around line {line}.")
        return [translation.removeprefix(before).removesuffix(after)]

    segment = Segment(before + text[start:end] + after, text_format, "")
    return Paragraph(segment, [place], remove_frame)
