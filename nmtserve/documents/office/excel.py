"""xlsx: the text in cells, comments, page headers, validation messages, tables and charts."""

import re
from functools import partial

from nmtserve.documents.document import Document
from nmtserve.documents.inline import Code, Piece, plain_text
from nmtserve.documents.office.calculation.texts import CellTexts, guarded
from nmtserve.documents.office.calculation.xlsx import read_workbook
from nmtserve.documents.office.charts import add_chart_labels
from nmtserve.documents.office.drawing import add_drawings, parts_of
from nmtserve.documents.office.runs import RunWriter, Style, StyledText, style_of, text_element, to_pieces
from nmtserve.documents.office.sheets import escaped, read_sheets, unescaped
from nmtserve.documents.package import Package
from nmtserve.documents.part import Element, Part, escape_text, quote_attribute

# Excel calls a file damaged if one of these is longer.
LONGEST_OF_VALIDATION = {"promptTitle": 32, "prompt": 255, "errorTitle": 32, "error": 255}
LONGEST_HEADER_OR_FOOTER = 255  # with its codes

HEADER_OR_FOOTER = re.compile(r"s:(odd|even|first)(Header|Footer)")
HEADER_CODE = re.compile(
    r'(&"[^"]*"'  # a font: &"Arial,Bold"
    r"|&K[0-9A-Fa-f+-]{6}"  # a colour: &KFF0000
    r"|&\d+"  # a size: &12
    r"|&[^&])"  # any other: &P
)
SECTION_CODES = frozenset(("&L", "&C", "&R"))  # left, centre and right
FIELD_CODES = frozenset("&P &N &D &T &A &F &Z".split())  # page, pages, date, time, sheet, file and folder
LITERAL_AMPERSAND = "\0"  # stands for && while the codes are found


def read_excel(package: Package) -> Document:
    reader = ExcelReader(package)
    return guarded(reader.document(), [reader.texts])


class ExcelReader:
    """Adds the texts of a workbook to its parts. `texts` says which of those in cells may change."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._parts = parts_of(package, "xl/")
        self._sheets = read_sheets(package)
        self._joins_texts = any(sheet.joins_texts for sheet in self._sheets)
        self.texts = CellTexts(read_workbook(package, self._parts, self._sheets))

        for part in (*self._parts, *(sheet.part for sheet in self._sheets if sheet.part)):
            add_drawings(part)
            add_chart_labels(part, self.texts.allow)
            self._add_texts(part)

    def document(self) -> Document:
        """Return the document, which must be `guarded` with `texts`."""
        sheets = {sheet.name: sheet.document(self.texts.result_for) for sheet in self._sheets}
        return self._package.document(self._parts, sheets)

    def _add_texts(self, part: Part) -> None:
        for element in part.root.walk():
            if element.name in ("s:si", "s:is", "s:text"):  # shared, in a cell, and in a comment
                self._add_string(part, element)
            elif element.name == "s:c" and element.attributes.get("t") == "str":
                self._add_bare_string(part, element)
            elif element.name == "text":  # of a threaded comment
                part.add_text(element)
            elif element.name == "s:calcPr" and self._joins_texts:
                ask_for_calculation(part, element)
            elif element.name == "s:tableColumns":
                self._add_table_columns(part, element.children)
            elif element.name in ("s:dataValidation", "dataValidation"):
                for attribute, limit in LONGEST_OF_VALIDATION.items():
                    self._add_attribute(part, element, attribute, limit)
            elif HEADER_OR_FOOTER.fullmatch(element.name):
                self._add_header_or_footer(part, element)

    def _add_string(self, part: Part, string: Element) -> None:
        """Add the text of a comment, or that of a cell unless a result depends on it."""
        # A phonetic reading of Japanese (rPh), which follows the runs, is of the old text and goes.
        content = [child for child in string.children if child.name in ("s:t", "s:r", "s:rPh")]
        style, pieces = to_pieces([styled_text_of(child) for child in content if child.name != "s:rPh"])
        is_comment = string.name == "s:text"
        if not content or not (is_comment or self.texts.allow(pieces)):
            return

        def write_plain(translation: list[Piece]) -> bytes:
            return text_element(plain_text(translation), part.prefix(string))

        is_rich = any(child.name == "s:r" for child in content)
        write = partial(RunWriter(part, string).write, style=style) if is_rich else write_plain
        part.add_inline(content[0].start, content[-1].end, pieces, write)

    def _add_bare_string(self, part: Part, cell: Element) -> None:
        """Add the value of a cell that has the type of a formula's result, but no formula."""
        if [child.name for child in cell.children] != ["s:v"]:
            return
        [value] = cell.children
        pieces: list[Piece] = [unescaped(value.text)]
        if self.texts.allow(pieces):
            part.add_inline(value.content_start, value.content_end, pieces, lambda new: escape_text(plain_text(new)))

    def _add_table_columns(self, part: Part, columns: list[Element]) -> None:
        """Add the names and labels of a table's columns, which are copies of its cells."""
        self.texts.add_table([unescaped(column.attributes.get("name", "")) for column in columns])
        for column in columns:
            for attribute in ("name", "totalsRowLabel"):
                if self.texts.allow([unescaped(column.attributes.get(attribute, ""))]):
                    self._add_attribute(part, column, attribute)

    def _add_attribute(self, part: Part, element: Element, name: str, limit: int | None = None) -> None:
        if name not in element.attributes:
            return
        source = unescaped(element.attributes[name])
        start, end = part.value_range(element, name)

        def write(pieces: list[Piece]) -> bytes:
            translation = plain_text(pieces)
            if limit and not self.texts.fits(translation, limit, source):
                return part.data[start:end]
            return quote_attribute(escaped(translation))

        part.add_inline(start, end, [source], write)

    def _add_header_or_footer(self, part: Part, element: Element) -> None:
        source = pieces_of_header(element.text)

        def write(translation: list[Piece]) -> bytes:
            """While the whole is too long, the section that has grown most goes back to its source."""
            old_sections = sections_of_header(source)
            sections = sections_of_header(translation)
            for index in sorted(
                range(len(sections)), key=lambda index: len(old_sections[index]) - len(sections[index])
            ):
                if self.texts.fits("".join(sections), LONGEST_HEADER_OR_FOOTER, old_sections[index]):
                    break
                sections[index] = old_sections[index]
            return escape_text("".join(sections))

        part.add_inline(element.content_start, element.content_end, source, write)


def ask_for_calculation(part: Part, settings: Element) -> None:
    """Have Excel calculate the workbook when it opens it, as the saved results hold texts that have changed."""
    if "fullCalcOnLoad" in settings.attributes:
        part.add_edit(*part.value_range(settings, "fullCalcOnLoad"), lambda: b'"1"')
    else:
        name_end = settings.start + len(b"<%bcalcPr" % part.prefix(settings))
        part.add_edit(name_end, name_end, lambda: b' fullCalcOnLoad="1"')


def styled_text_of(element: Element) -> StyledText:
    """Return the text of a run, or of a <t> that is in none."""
    if element.name == "s:t":
        return StyledText(unescaped(element.text), Style())
    text = "".join(child.text for child in element.children if child.name == "s:t")
    return StyledText(unescaped(text), style_of(element))


def pieces_of_header(text: str) -> list[Piece]:
    """Read a text such as "&LSales&RPage &P". A tab before each section has that translated by itself."""
    pieces: list[Piece] = []
    for token in HEADER_CODE.split(text.replace("&&", LITERAL_AMPERSAND).replace("\t", " ")):
        if token in SECTION_CODES:
            pieces += ["\t", Code("mark", token)]
        elif token in FIELD_CODES:
            pieces.append(Code("x", token))
        elif HEADER_CODE.fullmatch(token):
            pieces.append(Code("mark", token))
        else:
            pieces.append(token.replace(LITERAL_AMPERSAND, "&"))
    return pieces


def sections_of_header(pieces: list[Piece]) -> list[str]:
    """Return the text of each section, with its codes."""
    sections: list[list[str]] = [[]]
    for piece in pieces:
        if isinstance(piece, str):
            sections[-1].append(piece.replace("&", "&&").replace("\t", ""))
        elif piece.opening in SECTION_CODES:
            sections.append([piece.opening])
        else:
            sections[-1].append(piece.opening)
    return ["".join(tokens) for tokens in sections]
