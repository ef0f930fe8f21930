"""The worksheets of an xlsx file. Their rows can be very many, so those are searched as bytes and seldom parsed."""

import html
import re
from collections.abc import Callable, Iterator, Sequence

from nmtserve.contract import limits
from nmtserve.contract.errors import TooLarge
from nmtserve.documents.document import Document, Translations
from nmtserve.documents.office.calculation.areas import Area, area_of, column_number, spread_over
from nmtserve.documents.office.calculation.formulas import Formula
from nmtserve.documents.office.calculation.workbook import Cell
from nmtserve.documents.package import Package
from nmtserve.documents.part import ATTRIBUTE, Element, Part, escape_text

ROWS_START = re.compile(rb"<(?:\w+:)?sheetData\s*>")
ROWS_END = re.compile(rb"</(?:\w+:)?sheetData\s*>")
INLINE_STRING = re.compile(rb"<(?:\w+:)?is>")
# Some libraries write a text as if it were the result of a formula: t="str"><v>paid
BARE_STRING = re.compile(rb"""t=["']str["'][^<>]{0,99}+>\s*+<(?:\w+:)?v(?:\s[^<>]*+)?>([^<]++)""")
TEXT_OR_RULE = re.compile(rb"<(?:\w+:)?(?:headerFooter|dataValidation|conditionalFormatting|filterColumn)\b")

FORMULA = re.compile(rb"<(?:\w+:)?f(?P<attributes>\s[^<>]*+)?>(?P<text>[^<]*+)")  # <f t="shared" si="0">A1+1
ROW_OR_CELL = re.compile(rb"<(?:\w+:)?(?P<name>row|c)(?P<attributes>[\s/][^<>]*+)?>")  # <c r="A1" t="s">
CELL_ADDRESS = re.compile(rb"""\sr=["']([A-Z]{0,3})([0-9]{1,8})""")  # r="A1", and r="1" for a row
SHARED_STRING = re.compile(rb"""\st=["']s["'][^<>]{0,99}+>\s*+<(?:\w+:)?v>([0-9]{1,9})<""")  # t="s"><v>3<
INLINE_TEXT = re.compile(rb"<(?:\w+:)?t(?:\s[^<>]*+)?>([^<]*+)|<(?:\w+:)?rPh\b.*", re.S)  # <t>paid, but no reading
SAVED_TEXT = re.compile(  # t="str"><f>A1</f><v>paid
    rb"""(?P<before>t=["']str["'][^<>]{0,99}+>\s*+<(?:\w+:)?f\b[^<>]*+>(?P<formula>[^<]*+)(?:</[^<>]*+>)?\s*+"""
    rb"<(?:\w+:)?v(?:\s[^<>]*+)?>)(?P<text>[^<]++)"
)
MAKES_NEW_TEXT = re.compile(rb"&amp;|CONCAT|TEXTJOIN|UPPER|LOWER|PROPER|TRIM")  # out of cells that may be translated
MOST_CELLS = limits.DOCUMENT_TAGS // 2

ESCAPED_WHITESPACE = re.compile(r"_x000([9AD])_", re.I)
WHITESPACE_OF_DIGIT = {"9": "\t", "A": "\n", "D": ""}


class Sheet:
    """A worksheet. Its `part` is None if it has no text and no rule, and lacks the rows unless those have text."""

    def __init__(self, package: Package, name: str) -> None:
        self.name = name
        self._package = package
        self.part: Part | None = None
        self.joins_texts = False  # if so, a saved result may be out of date after a merge
        self._has_rows = False

    def parse(self, most_tags: int) -> int:
        """Set `part`, and return how many tags that took beyond those which the package has counted."""
        data = self.read()
        start, end = rows_range(data)
        self.joins_texts = any(MAKES_NEW_TEXT.search(match["formula"]) for match in SAVED_TEXT.finditer(data))
        around_rows = data[:start] + data[end:]
        self._has_rows = bool(INLINE_STRING.search(data, start, end) or BARE_STRING.search(data, start, end))
        if not self._has_rows and not TEXT_OR_RULE.search(around_rows):
            return 0

        tags = around_rows.count(b"<")
        if self._has_rows or tags > most_tags or len(around_rows) > limits.DOCUMENT_XML_BYTES:
            self._has_rows = True
            self.part = self._package.part(self.name)
            return 0
        self.part = Part(self.name, around_rows)
        return tags

    def read(self) -> bytes:
        return self._package.read(self.name)

    def document(self, result_for: Callable[[str], str]) -> Document:
        """Return its document, given what the saved result of a formula becomes."""

        def write_result(match: re.Match[bytes]) -> bytes:
            source = decoded(match["text"])
            result = result_for(source)
            return match[0] if result == source else match["before"] + escape_text(result)

        def merge(translations: Translations, language: str) -> bytes:
            return SAVED_TEXT.sub(write_result, self._merged(translations, language))

        return Document(self.part.segments if self.part else [], merge)

    def _merged(self, translations: Translations, language: str) -> bytes:
        if not self.part:
            return self.read()
        merged = self.part.merge(translations, language)
        if self._has_rows:
            return merged
        data = self.read()
        start, end = rows_range(data)
        gap, _ = rows_range(merged)
        return merged[:gap] + data[start:end] + merged[gap:]


def read_sheets(package: Package) -> list[Sheet]:
    sheets = [Sheet(package, name) for name in package.names if "/worksheets/" in name and name.endswith(".xml")]
    spare_tags = limits.DOCUMENT_TAGS // 8
    for sheet in sheets:
        spare_tags -= sheet.parse(spare_tags)
    return sheets


def rows_range(data: bytes) -> tuple[int, int]:
    start = ROWS_START.search(data)
    end = ROWS_END.search(data, start.end()) if start else None
    return (start.end(), end.start()) if start and end else (0, 0)


def formulas_of(sheets: Sequence[tuple[Sheet, str]]) -> Iterator[Formula]:
    """Yield the formulas of the cells, given each sheet with its name."""
    for sheet, name in sheets:
        data = sheet.read()
        for match in FORMULA.finditer(data, *rows_range(data)):
            if match["text"].strip():
                yield formula_of(match, name)


def formula_of(match: re.Match[bytes], sheet: str) -> Formula:
    formula = Formula(decoded(match["text"]), sheet)
    attributes = attributes_of(match)
    if attributes.get("t") == "shared":
        return formula._replace(spread=spread_over(area_of(attributes.get("ref", ""), sheet)))
    return formula


def attributes_of(match: re.Match[bytes]) -> dict[str, str]:
    return {decoded(name): decoded(value[1:-1]) for name, value in ATTRIBUTE.findall(match["attributes"] or b"")}


def cells_of(sheets: Sequence[tuple[Sheet, str]], strings: Sequence[str]) -> Iterator[Cell]:
    """Yield the cells with a text or a formula, given each sheet with its name, and the shared strings."""
    cells = (cell for sheet, name in sheets for cell in cells_in(sheet.read(), name, strings))
    for count, cell in enumerate(cells):
        if count == MOST_CELLS:
            raise TooLarge(f"Its formulas look at more than the limit of {MOST_CELLS:,} cells with text or formulas.")
        yield cell


def cells_in(data: bytes, sheet: str, strings: Sequence[str]) -> Iterator[Cell]:
    shared_formulas: dict[str | None, Formula] = {}
    for row, column, xml in placed_cells(data):
        area = Area(sheet, row, column, row, column)
        if string := SHARED_STRING.search(xml):
            if int(string[1]) < len(strings):
                yield Cell(area, strings[int(string[1])])
        elif match := FORMULA.search(xml):
            attributes = attributes_of(match)
            if match["text"].strip():
                shared_formulas[attributes.get("si")] = formula_of(match, sheet)
            if attributes.get("t") == "array":
                area = area_of(attributes.get("ref", ""), sheet)
            if formula := shared_formulas.get(attributes.get("si")):
                yield Cell(area, formula)
        elif string := BARE_STRING.search(xml):
            yield Cell(area, decoded(string[1]))
        elif INLINE_STRING.search(xml):
            yield Cell(area, decoded(b"".join(INLINE_TEXT.findall(xml))))


def placed_cells(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Yield the row, the column and the XML of each cell. One without an address follows the one before it."""
    start, end = rows_range(data)
    row = column = 0
    cell_start = None
    for tag in ROW_OR_CELL.finditer(data, start, end):
        if cell_start is not None:
            yield row, column, data[cell_start : tag.start()]
        address = CELL_ADDRESS.search(tag[0])
        if tag["name"] == b"row":
            row = int(address[2]) if address else row + 1
            column = 0
            cell_start = None
        else:
            column = column_number(address[1].decode()) if address else column + 1
            cell_start = tag.start()
    if cell_start is not None:
        yield row, column, data[cell_start:end]


def decoded(xml: bytes) -> str:
    return unescaped(html.unescape(xml.decode(errors="replace").replace("\r\n", "\n")))


def unescaped(text: str) -> str:
    """Return the text with the tabs and line breaks that Excel writes as _x0009_ and _x000a_."""
    return ESCAPED_WHITESPACE.sub(lambda escape: WHITESPACE_OF_DIGIT[escape[1].upper()], text)


def escaped(text: str) -> str:
    """Return the text as Excel writes it in an attribute."""
    return text.replace("\t", "_x0009_").replace("\n", "_x000a_")


def text_of_string(string: Element) -> str:
    """Return the text of a cell's string, without its phonetic reading."""
    elements = string.walk(skips=lambda element: element.name == "s:rPh")
    return "".join(unescaped(element.text) for element in elements if element.name == "s:t")
