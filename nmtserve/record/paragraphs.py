"""Finds the paragraphs of a text document, each in a form that the server can translate without the others."""

import re
from collections.abc import Iterator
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

CDATA_START, CDATA_END = "<![CDATA[", "]]>"
BRACKETED = re.compile(r"\[([^\[\]]+)\]")
FRONT_MATTER_FRAMES = {"yaml": ("---\ntitle: ", "\n---\n"), "toml": ("+++\ntitle = ", "\n+++\n")}


def text_paragraphs(text: str, split_lines: bool | None) -> Iterator[Paragraph]:
    """Yield each line, or the lines that a sentence runs over."""
    start = 0
    for _, passage in passages_of_lines(re.findall(r"[^\n]*\n|[^\n]+", text), 1, split_lines):
        lines = re.finditer(r"\S(?:[^\n]*\S)?", passage)
        if ranges := [(start + line.start(), start + line.end()) for line in lines]:
            segment = Segment(text[ranges[0][0] : ranges[-1][1]], "text", "")
            yield Paragraph(segment, ranges, partial(as_lines, count=len(ranges)))
        start += len(passage)


def as_lines(translation: str, count: int) -> list[str]:
    lines = [line.strip() for line in translation.split("\n", count - 1)]
    return lines + [""] * (count - len(lines))


def markdown_paragraphs(text: str) -> Iterator[Paragraph]:
    markdown = Markdown(text)
    labels = used_labels(text)
    for value in markdown.values():
        if value.syntax in FRONT_MATTER_FRAMES:
            yield framed(text, (value.start, value.end), "markdown", *FRONT_MATTER_FRAMES[value.syntax])
    for start, end in filter(None, map(trimmed, markdown.passages())):
        mentioned = dict.fromkeys(map(plain_label, BRACKETED.findall(text, start, end)))
        definitions = "".join(f"[{label}]: 0\n\n" for label in mentioned if label in labels)
        yield framed(text, (start, end), "markdown", definitions + opening_for(text, start, end))


def used_labels(text: str) -> set[str]:
    """Return the labels of the links and footnotes that are defined elsewhere in the text."""
    labels = set()
    for kind, detail in map(name_of, pyromark.events(text, options=OPTIONS) if "]:" in text else ()):
        if kind == "FootnoteReference":
            labels.add(plain_label(f"^{detail}"))
        elif kind == "Start" and name_of(detail)[0] in ("Link", "Image"):
            labels.add(plain_label(name_of(detail)[1]["id"]))
    return labels


def plain_label(label: str) -> str:
    return " ".join(label.casefold().split())


def opening_for(text: str, start: int, end: int) -> str:
    """Return the marks that make a paragraph by itself be read as it is in its place."""
    marks = text[text.rfind("\n", 0, start) + 1 : start]
    if text.find("\n", start, end) < 0:
        return "# " if "#" in marks or "|" in marks else ""  # in a heading or a cell, "1." starts no list
    # Its further lines start with the marks of the quotations and lists around it.
    indentation = re.sub("[^>]", " ", marks.expandtabs(4))
    return indentation.replace("  ", "- ")


def markup_paragraphs(text: str, text_format: Format) -> Iterator[Paragraph]:
    page = HtmlOrXml(text, Settings(format=text_format))
    ranges = [*filter(None, map(trimmed, page.passages()))]
    ranges += [value.context for value in page.values() if value.context]
    ranges += [start_tag for start_tag, _ in page.edits("en")]
    # An entity needs its declaration.
    document_type = re.search(r"<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", text, re.S) if text_format == "xml" else None
    for start, end in joined(text, sorted(ranges)):
        before, after = "", ""
        if text_format == "xml" and text.endswith(CDATA_START, 0, start):
            before, after = CDATA_START, CDATA_END
        elif document_type and "&" in text[start:end]:
            before, after = f"{document_type[0]}<_>", "</_>"
        yield framed(text, (start, end), text_format, before, after)


def joined(text: str, ranges: list[Range]) -> list[Range]:
    """Join those that no tag parts. Where the server parts them depends on their words, and so on the language."""
    result: list[Range] = []
    for start, end in ranges:
        if result and not text[result[-1][1] : start].strip():
            result[-1] = result[-1][0], max(result[-1][1], end)
        else:
            result.append((start, end))
    return result


def trimmed(passage: Passage) -> Range | None:
    start = passage.start + len(passage.source) - len(passage.source.lstrip())
    end = passage.start + len(passage.source.rstrip())
    return (start, end) if start < end else None


def framed(text: str, place: Range, text_format: Format, before: str, after: str = "") -> Paragraph:
    """The frame has no words, so it comes back as it was sent."""

    def write(translation: str) -> list[str]:
        if not (translation.startswith(before) and translation.endswith(after)):
            line = text.count("\n", 0, place[0]) + 1
            raise NmtserveError(f"The server has changed the markup around line {line}.")
        return [translation.removeprefix(before).removesuffix(after)]

    return Paragraph(Segment(before + text[slice(*place)] + after, text_format, ""), [place], write)
