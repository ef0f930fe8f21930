"""Jupyter notebooks. The source of each Markdown cell is a segment, and all else stays as it is."""

import json
import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyromark

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.json.syntax import check_is_json
from nmtserve.documents.document import Document, Paragraph, Segment, document_of_paragraphs, has_letters
from nmtserve.documents.encoding import decode
from nmtserve.documents.plain import check_length

DECODER = json.JSONDecoder()
BETWEEN_VALUES = re.compile(r"[\s,:\ufeff]*")
LIST_LAYOUT = re.compile(r'\[(?P<opening>\s*)"(?:[^"\\]|\\.)*+"(?P<separator>\s*,\s*)?')  # up to its second string
ESCAPED_CHARACTER = re.compile(r"\\u(?!00[0-7])[0-9a-f]{4}")  # beyond ASCII: \u00e9
LONE_SURROGATE = re.compile("[\ud800-\udfff]")  # which UTF-8 cannot hold
LINE_WITH_END = re.compile(r"[^\n]*\n|[^\n]+")

# Jupyter takes formulas out before it reads the Markdown, so any line of one may look like a list or a heading.
FORMULA = re.compile(
    r"""(?<!`)\$\$(?:(?!\$\$|`).)++\$\$
      | \\begin\{(?P<name>\w+\*?)\}(?:(?!\\(?:begin|end)\{(?P=name)\}|`).)*+\\end\{(?P=name)\}
      | \$formula\d+\$""",
    re.S | re.VERBOSE,
)
FORMULA_STAND_IN = re.compile(r"\$formula(\d+)\$")
MOST_ENVIRONMENTS = 1000  # in a cell. Each that is never closed is searched to the cell's end.
FRAGMENT = re.compile(r"""(?:\]\(|\]: *|href=["'])#((?:[^\s"'()]|\([^\s()]*\))++)""")  # [text](#The-title)


class Value(NamedTuple):
    """A value of JSON, and where it is written."""

    start: int
    end: int
    content: Any


class NotebookCell(NamedTuple):
    start: int
    end: int
    source: Value
    is_markdown: bool

    @property
    def text(self) -> str:
        """Return the source, which is saved as a string or as a list of lines."""
        return "".join(self.source.content)


class Notebook(NamedTuple):
    cells_start: int  # after the bracket that opens their list
    cells: list[NotebookCell]
    paragraphs: dict[int, Paragraph]  # by the index of their cell


def read_notebook(data: bytes) -> Document:
    text = decode(data)
    return document_of_paragraphs(data, text, list(parse_notebook(text).paragraphs.values()))


def parse_notebook(text: str, inbound_fragments: Iterable[str] = ()) -> Notebook:
    """Return the cells. The fragments are those that other files link to."""
    check_is_json(text.encode())
    cell_list = members_of(text, skip_to_value(text, 0)).get("cells")
    if not cell_list or not isinstance(cell_list.content, list):
        raise InvalidInput("It is not a notebook of version 4, which has a list of cells.")
    cells = [read_cell(text, value, number) for number, value in enumerate(values_in(text, cell_list.start), 1)]

    prose = {index: cell for index, cell in enumerate(cells) if cell.is_markdown and has_letters(cell.text)}
    fragments = {unquote(fragment) for cell in prose.values() for fragment in FRAGMENT.findall(cell.text)}
    fragments.update(inbound_fragments)
    is_escaped = text.removeprefix("\ufeff").isascii() and bool(ESCAPED_CHARACTER.search(text))
    paragraphs = {index: paragraph_of(text, cell, index + 1, fragments, is_escaped) for index, cell in prose.items()}
    return Notebook(cell_list.start + 1, cells, paragraphs)


def read_cell(text: str, value: Value, number: int) -> NotebookCell:
    source = members_of(text, value.start).get("source")
    lines = source.content if source and isinstance(source.content, list) else [source and source.content]
    if not source or not all(isinstance(line, str) for line in lines):
        raise InvalidInput(f"Cell {number} has no text as its source.")
    return NotebookCell(value.start, value.end, source, is_markdown=value.content.get("cell_type") == "markdown")


def skip_to_value(text: str, position: int) -> int:
    gap = BETWEEN_VALUES.match(text, position)
    assert gap  # the pattern matches the empty string
    return gap.end()


def values_in(text: str, start: int) -> Iterator[Value]:
    """Yield the items of the list that starts there, or the keys and values of the object. The JSON is valid."""
    position = skip_to_value(text, start + 1)
    while text[position] not in "]}":
        content, end = DECODER.raw_decode(text, position)
        yield Value(position, end, content)
        position = skip_to_value(text, end)


def members_of(text: str, start: int) -> dict[str, Value]:
    """Return the members of the value that starts there. Only an object has any."""
    values = list(values_in(text, start)) if text[start] == "{" else []
    return {key.content: value for key, value in zip(values[::2], values[1::2], strict=True)}


def paragraph_of(text: str, cell: NotebookCell, number: int, fragments: set[str], is_escaped: bool) -> Paragraph:
    place = f"cell {number}"
    check_length(cell.text, place.capitalize())
    if cell.text.count("\\begin{") > MOST_ENVIRONMENTS:
        raise InvalidInput(f"Cell {number} has more than {MOST_ENVIRONMENTS:,} LaTeX environments.")
    written = text[cell.source.start : cell.source.end]
    markdown, formulas = without_formulas(cell.text)
    markdown, anchors = with_anchors(markdown, fragments)

    def write(translation: str) -> list[str]:
        if translation == markdown:
            return [written]
        restored = FORMULA_STAND_IN.sub(lambda stand_in: formulas[int(stand_in[1])], translation)
        return [as_json(restored, written, is_escaped)]

    segment = Segment(markdown, "markdown", place, first_line=1)
    return Paragraph(segment, [(cell.source.start, cell.source.end)], write, context=" ".join(anchors))


def without_formulas(markdown: str) -> tuple[str, list[str]]:
    """Return the text with a short formula in place of each displayed one, and those."""
    formulas: list[str] = []

    def stand_in(formula: re.Match[str]) -> str:
        formulas.append(formula[0])
        return f"$formula{len(formulas) - 1}$"

    return FORMULA.sub(stand_in, markdown), formulas


def with_anchors(markdown: str, fragments: set[str]) -> tuple[str, list[str]]:
    """Put an anchor before each heading that a link in any cell leads to. Return the text, and the anchors' names."""
    if not fragments:
        return markdown, []
    data = markdown.encode(errors="surrogatepass")
    parts = []
    anchors = []
    position = 0
    for start, heading in headings_of(markdown):
        # Jupyter keeps a heading's case and punctuation. Jupyter Book, Quarto and VS Code do not.
        names = heading.replace(" ", "-"), re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        linked = [name for name in dict.fromkeys(names) if name in fragments]
        starts_line = data[start - 1 : start] in (b"", b"\n")
        if linked and starts_line:
            tags = "".join(f'<a id="{escape(name)}"></a>' for name in linked)
            blank_line = b"\n" if start and not data.endswith(b"\n\n", 0, start) else b""
            parts += [data[position:start], blank_line, f"{tags}\n\n".encode()]
            anchors += linked
            position = start
    parts.append(data[position:])
    return b"".join(parts).decode(errors="surrogatepass"), anchors


def headings_of(markdown: str) -> Iterator[tuple[int, str]]:
    """Yield the byte at which each heading starts, and its text."""
    start = 0
    words: list[str] = []
    for event, place in pyromark.events_with_range(markdown):
        match event:
            case {"Start": {"Heading": _}}:
                start = place["start"]
                words = []
            case {"Text": str(word)} | {"Code": str(word)}:
                words.append(word)
            case {"End": {"Heading": _}}:
                yield start, "".join(words).strip()


def as_json(source: str, written: str, is_escaped: bool) -> str:
    """Return a cell's new source, laid out as its old one was written."""
    is_escaped = is_escaped or bool(LONE_SURROGATE.search(source))
    layout = LIST_LAYOUT.match(written)
    if not layout:
        return json.dumps(source, ensure_ascii=is_escaped)
    lines = (json.dumps(line, ensure_ascii=is_escaped) for line in LINE_WITH_END.findall(source))
    separator = layout["separator"] or f",{layout['opening']}"
    closing = written[written.rindex('"') + 1 :]
    return f"[{layout['opening']}{separator.join(lines)}{closing}"
