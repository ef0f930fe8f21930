"""odt, odp and ods, which all keep their text in the same paragraphs."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import langcodes

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Document
from nmtserve.documents.inline import Code, Piece, flattened, plain_text, with_ranges
from nmtserve.documents.office.calculation.ods import CELLS, read_workbook
from nmtserve.documents.office.calculation.texts import CellTexts, guarded
from nmtserve.documents.package import ENCRYPTED, Package
from nmtserve.documents.part import Element, Part, escape_text, quote_attribute

PARTS_WITH_TEXT = re.compile(r"(?:[^/]+/)?(?:content|styles)\.xml|meta\.xml")  # a chart has a folder of its own
MAIN_PART = "content.xml"
PARAGRAPHS = frozenset(("text:p", "text:h"))
PLAIN_TEXT = frozenset(("svg:title", "svg:desc", "dc:title"))
VALIDATION_MESSAGES = frozenset(("table:help-message", "table:error-message"))
NO_LANGUAGE = "zxx", "none"

# text:bookmark-start and text:bookmark-end; a comment starts its range by itself, and office:annotation-end ends that.
RANGE_EDGE = re.compile(r"(?P<kind>.+)-(?P<edge>start|end)|office:annotation")
# What lies between words, and is none itself. A span is one of these only if it is empty.
MARK = re.compile(r"text:(.*mark|change|number|span)|draw:.*|office:.*")

CHARACTER_OF_ELEMENT = {"text:tab": "\t", "text:line-break": "\n"}
ELEMENT_OF_CHARACTER = {"\t": b"tab", "\n": b"line-break"}
MOST_DIGITS_OF_SPACES = 3  # a longer <text:s> is kept as a mark, and not spelled out
# Whitespace collapses, also across the start of an element. So all but one space after a word must be an element.
WHITESPACE = re.compile(r"[ \t\r\n]+")
WOULD_COLLAPSE = re.compile(r"\t|\n|^ +|(?<= ) +")


def read_opendocument(package: Package) -> Document:
    if b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise InvalidInput(ENCRYPTED)
    parts = package.parts([name for name in package.names if PARTS_WITH_TEXT.fullmatch(name)])
    readers = {part.name: OpenDocumentReader(part) for part in parts}

    # The cells of a chart are copies of those of the main part. An embedded spreadsheet has its own.
    texts = {
        name: reader.cell_texts() for name, reader in readers.items() if name == MAIN_PART or reader.is_spreadsheet
    }
    for name, reader in readers.items():
        reader.add_all(texts.get(name) or texts.get(MAIN_PART))

    document = package.document(parts)
    return guarded(document, list(texts.values()))


class OpenDocumentReader:
    """Adds one part's paragraphs, titles and language tags to it, and writes the paragraphs' translations."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._superscript_styles: set[str] = set()  # and subscript
        self.is_spreadsheet = False
        self._is_chart = False
        for element in part.root.walk():
            if element.name == "office:spreadsheet":
                self.is_spreadsheet = True
            elif element.name == "office:chart":
                self._is_chart = True
            elif element.name == "style:style" and leaves_the_baseline(element):
                self._superscript_styles.add(element.attributes.get("name", ""))

    def cell_texts(self) -> CellTexts:
        return CellTexts(read_workbook(self._part.root, self._text_of))

    def add_all(self, texts: CellTexts | None) -> None:
        part = self._part
        staying = self._add_cells(texts) if texts else set()
        for element in translatable_elements(part.root):
            if element.name in PARAGRAPHS:
                if element.start not in staying:
                    self._add_paragraph(element)
            elif element.name in VALIDATION_MESSAGES:
                part.add_attribute(element, "title")
            elif element.name == "svg:desc" and self._is_chart:
                continue  # it has the address of the cells that the chart shows
            elif element.name in PLAIN_TEXT:
                part.add_text(element)
            elif element.name == "dc:language":
                part.add_language_text(element)
            elif element.name == "style:text-properties" and element.attributes.get("language") not in NO_LANGUAGE:
                part.add_language_attribute(element, "language", lambda tag: langcodes.get(tag).language)
                part.add_language_attribute(element, "country", lambda tag: langcodes.get(tag).maximize().territory)

    def _add_paragraph(self, paragraph: Element) -> None:
        write = partial(self._write, prefix=self._part.prefix(paragraph))
        self._part.add_inline(paragraph.content_start, paragraph.content_end, self._pieces_in(paragraph), write)

    def _add_cells(self, texts: CellTexts) -> set[int]:
        """Ask about each cell's text, and return where the paragraphs start that must stay."""
        staying: set[int] = set()
        for cell in self._part.root.walk():
            paragraphs = paragraphs_of(cell) if cell.name in CELLS else []
            if not paragraphs:
                continue
            if "formula" in cell.attributes:
                self._add_saved_result(cell, paragraphs, texts)
            elif not is_left_alone(cell) and not texts.allow(*map(self._pieces_in, paragraphs)):
                staying.update(paragraph.start for paragraph in paragraphs)
        return staying

    def _add_saved_result(self, cell: Element, paragraphs: list[Element], texts: CellTexts) -> None:
        """Have a formula that shows another cell's text show its translation, before anything is calculated."""
        source = cell.attributes.get("string-value")
        if not source or len(paragraphs) > 1:
            return
        [paragraph] = paragraphs

        def write(spell: Callable[[str], bytes]) -> bytes | None:
            result = texts.result_for(source)
            return None if result == source else spell(result)

        as_paragraph = partial(write_text, prefix=self._part.prefix(paragraph))
        self._part.add_edit(*self._part.value_range(cell, "string-value"), partial(write, quote_attribute))
        if paragraph.content:
            self._part.add_edit(paragraph.content_start, paragraph.content_end, partial(write, as_paragraph))

    def _text_of(self, cell: Element) -> str:
        return "\n".join(plain_text(self._pieces_in(paragraph)) for paragraph in paragraphs_of(cell))

    def _pieces_in(self, parent: Element) -> list[Piece]:
        """Return an element's content. Each code's `opening` is the element that it stands for."""
        pieces: list[Piece] = []
        for child in parent.content:
            if isinstance(child, str):
                pieces.append(WHITESPACE.sub(" ", child))
            elif child.name == "text:s":
                pieces.append(spaces_of(child))
            elif child.name in CHARACTER_OF_ELEMENT:
                pieces.append(CHARACTER_OF_ELEMENT[child.name])
            elif child.name in ("text:span", "text:a") and child.content:
                self._add_span(child, pieces)
            elif child.name != "text:soft-page-break":
                pieces.append(code_of(child))
        return with_ranges(pieces)

    def _add_span(self, span: Element, pieces: list[Piece]) -> None:
        """Add a span or a link to the pieces. It joins the one before it if that is just like it."""
        children = self._pieces_in(span)
        previous = pieces[-1] if pieces else None
        if isinstance(previous, Code) and previous.children and has_same_tag(previous.opening, span):
            previous.children += children
        elif span.attributes.get("style-name") in self._superscript_styles:
            pieces.append(Code("sup", opening=span, children=children))
        else:
            pieces.append(Code("g", opening=span, children=children))

    def _write(self, pieces: Sequence[Piece], prefix: bytes) -> bytes:
        chunks = []
        for piece in flattened(pieces):
            if isinstance(piece, str):
                chunks.append(write_text(piece, prefix))
            elif piece.kind in ("g", "sup"):
                chunks.append(self._part.tags_around(piece.opening, self._write(piece.children, prefix)))
            else:
                chunks.append(self._part.whole(piece.opening))
        return b"".join(chunks)


def paragraphs_of(cell: Element) -> list[Element]:
    return [child for child in cell.children if child.name in PARAGRAPHS]


def leaves_the_baseline(style: Element) -> bool:
    """Return whether a style is for superscripts or subscripts, with a position such as "super 58%" or "-33%"."""
    positions = (child.attributes.get("text-position", "0%") for child in style.children)
    return not all(position.startswith("0") for position in positions)


def translatable_elements(root: Element) -> Iterator[Element]:
    """Yield the elements outside those that are left alone, and then the comments on those."""
    yield from root.walk(skips=is_left_alone)
    for element in filter(is_left_alone, root.walk()):
        for child in element.children:
            if child.name == "office:annotation":
                yield from child.walk(skips=is_left_alone)


def is_left_alone(element: Element) -> bool:
    """Return whether it is deleted text, or a cell whose text only shows a value or a formula's result."""
    if not element.name.endswith("table-cell"):
        return element.name == "text:deletion"
    attributes = element.attributes
    return "formula" in attributes or "string-value" in attributes or attributes.get("value-type", "string") != "string"


def has_same_tag(first: Element, second: Element) -> bool:
    return first.name == second.name and first.attributes == second.attributes


def spaces_of(element: Element) -> Piece:
    count = element.attributes.get("c", "1")
    if count.isdecimal() and len(count) <= MOST_DIGITS_OF_SPACES:
        return " " * int(count)
    return Code("mark", element)


def code_of(element: Element) -> Code:
    attributes = element.attributes
    if range_edge := RANGE_EDGE.fullmatch(element.name):
        kind = range_edge["kind"] or element.name
        name = attributes.get("name") or attributes.get("change-id") or attributes.get("id")
        if range_edge["edge"] == "end":
            return Code("mark", element, ends=(kind, name))
        return Code("mark", element, starts=(kind, name))

    is_word = attributes.get("anchor-type") == "as-char" or not MARK.fullmatch(element.name)
    return Code("x" if is_word else "mark", element)


def write_text(text: str, prefix: bytes) -> bytes:
    """Return the text as XML, with an element for any whitespace that would collapse."""
    chunks = []
    position = 0
    for match in WOULD_COLLAPSE.finditer(text):
        chunks.append(escape_text(text[position : match.start()]))
        whitespace = match[0]
        if whitespace in ELEMENT_OF_CHARACTER:
            chunks.append(b"<%b%b/>" % (prefix, ELEMENT_OF_CHARACTER[whitespace]))
        else:
            chunks.append(b'<%bs %bc="%d"/>' % (prefix, prefix, len(whitespace)))
        position = match.end()
    chunks.append(escape_text(text[position:]))
    return b"".join(chunks)
