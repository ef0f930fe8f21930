"""Finds the paragraphs of a text document, each in a form that the server can translate without the others."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

import pyromark

from nmtserve.contract.errors import NmtserveError
from nmtserve.contract.settings import Format, Settings
from nmtserve.documents.document import Paragraph, Segment
from nmtserve.text.markup.html_and_xml import HtmlOrXml
from nmtserve.text.markup.markdown import OPTIONS, Markdown, name_of
from nmtserve.text.markup.passage import Passage
from nmtserve.text.words import Range
from nmtserve.text.wrapping import passages_of_lines

LINE_WITH_END = re.compile(r"[^\n]*\n|[^\n]+")
TRIMMED_LINE = re.compile(r"\S(?:[^\n]*\S)?")  # a line without the space around it
BRACKETED = re.compile(r"\[([^\[\]]+)\]")  # [label] or [^note]
DOCUMENT_TYPE = re.compile(r"<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", re.S)  # <!DOCTYPE a [<!ENTITY b "c">]>
CDATA_START = "<![CDATA["
CDATA_END = "]]>"
MARKDOWN_TAB_WIDTH = 4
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
    """Yield the values of the front matter, and then each passage of the body."""
    markdown = Markdown(text)
    for value in markdown.values():
        if value.syntax in FRONT_MATTER_FRAMES:
            before, after = FRONT_MATTER_FRAMES[value.syntax]
            yield framed_paragraph(text, (value.start, value.end), "markdown", before=before, after=after)

    defined_labels = reference_labels(text)
    for start, end in trimmed_ranges(markdown.passages()):
        # A reference is only read as one if its label is defined, so each gets a dummy definition.
        labels = dict.fromkeys(map(normalize_label, BRACKETED.findall(text, start, end)))
        definitions = "".join(f"[{label}]: 0\n\n" for label in labels if label in defined_labels)
        before = definitions + opening_markers(text, start, end)
        yield framed_paragraph(text, (start, end), "markdown", before=before)


def reference_labels(text: str) -> set[str]:
    """Return the labels of the links and footnotes that are defined elsewhere in the text."""
    has_definitions = "]:" in text
    if not has_definitions:
        return set()

    labels = set()
    for event in pyromark.events(text, options=OPTIONS):
        kind, detail = name_of(event)
        if kind == "FootnoteReference":
            labels.add(normalize_label(f"^{detail}"))
        elif kind == "Start":
            tag, attributes = name_of(detail)
            if tag in ("Link", "Image"):
                labels.add(normalize_label(attributes["id"]))
    return labels


def normalize_label(label: str) -> str:
    return " ".join(label.casefold().split())


def opening_markers(text: str, start: int, end: int) -> str:
    """Return the Markdown to put before a paragraph, so that it is read alone as it is read in its place."""
    line_start = text.rfind("\n", 0, start) + 1
    markers = text[line_start:start]
    is_one_line = text.find("\n", start, end) < 0
    if is_one_line:
        is_heading_or_cell = "#" in markers or "|" in markers  # where "1." starts no list
        return "# " if is_heading_or_cell else ""

    # Its further lines start with the markers of the quotations and lists around it.
    indentation = re.sub("[^>]", " ", markers.expandtabs(MARKDOWN_TAB_WIDTH))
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
