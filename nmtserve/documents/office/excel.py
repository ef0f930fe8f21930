"""xlsx: the text in cells, comments, page headers, tables and charts."""

import html
import re
from functools import partial

from nmtserve.documents.document import Document, Translations
from nmtserve.documents.inline import Code, InlineXml, Piece, plain_text
from nmtserve.documents.office.drawing import add_drawings, parts_of
from nmtserve.documents.office.formulas import comparison_key, texts_in
from nmtserve.documents.office.runs import RunWriter, Style, StyledText, style_of, text_element, to_pieces
from nmtserve.documents.package import Package
from nmtserve.documents.part import Element, Part, escape_text

# A sheet can be huge, and mostly has no text of its own. So its bytes are searched, and it is parsed only if it has.
PARTS_WITH_FORMULAS = "xl/worksheets/", "xl/tables/", "xl/workbook"
FORMULA_ELEMENT = rb"f|formula\d?|definedName|calculatedColumnFormula|totalsRowFormula"
FORMULA = re.compile(rb"<(?:\w+:)?(?P<element>%b)(?: [^<>]*)?>(?P<formula>[^<]+)<" % FORMULA_ELEMENT)  # <f>A1+1</f>
STRING_OR_COLUMN = re.compile(rb'["\[]|&quot')
TEXT_IN_SHEET = re.compile(rb"<(?:\w+:)?(?:is|(?:odd|even|first)(?:Header|Footer))>")  # <is>, <oddHeader>

STRING_ELEMENTS = frozenset(("s:si", "s:is", "s:text"))  # shared, in a cell, and in a comment
ESCAPED_WHITESPACE = re.compile(r"_x000([9AD])_", re.I)
WHITESPACE_OF_DIGIT = {"9": "\t", "A": "\n", "D": ""}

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
    parts = parts_of(package, "xl/")
    formula_texts: set[str] = set()
    for name in package.names:
        if name.startswith(PARTS_WITH_FORMULAS) and name.endswith(".xml"):
            data = package.read(name)
            formula_texts |= texts_in_formulas(data)
            if "/worksheets/" in name and TEXT_IN_SHEET.search(data):
                parts.append(package.part(name))

    tables = []
    for part in parts:
        add_drawings(part)
        add_texts(part, formula_texts)
        tables.append(add_table_columns(part, formula_texts))
    document = package.document(parts)

    def merge(translations: Translations, language: str) -> bytes:
        return document.merge(with_distinct_columns(translations, tables), language)

    return Document(document.segments, merge)


def texts_in_formulas(data: bytes) -> set[str]:
    """Return the comparison keys of the texts that the formulas in a part depend on."""
    texts: set[str] = set()
    for match in FORMULA.finditer(data):
        if STRING_OR_COLUMN.search(match["formula"]):
            formula = html.unescape(match["formula"].decode(errors="replace"))
            texts |= texts_in(formula, is_list=match["element"] == b"formula1")
    return texts


def add_texts(part: Part, formula_texts: set[str]) -> None:
    for element in part.root.walk():
        if element.name in STRING_ELEMENTS:
            add_string(part, element, formula_texts)
        elif element.name == "text":  # of a threaded comment
            part.add_text(element)
        elif HEADER_OR_FOOTER.fullmatch(element.name):
            add_header_or_footer(part, element)


def add_table_columns(part: Part, formula_texts: set[str]) -> list[str]:
    """Add the names of a table's columns, and return them as the texts of their segments.

    Excel calls a file damaged if those names differ from the table's cells.
    """
    names = []
    for element in part.root.walk():
        if element.name != "s:tableColumn":
            continue
        names.append(InlineXml([element.attributes.get("name", "")]).xml)
        for attribute in ("name", "totalsRowLabel"):
            if comparison_key(element.attributes.get(attribute, "")) not in formula_texts:
                part.add_attribute(element, attribute)
    return names


def with_distinct_columns(translations: Translations, tables: list[list[str]]) -> Translations:
    """Return the translations with a number added where two columns of a table would have one name."""
    result = dict(translations)
    for column_names in tables:
        taken: set[str] = set()
        for name in column_names:
            translation = result.get(name, name)
            while translation.casefold() in taken:
                translation += " 2"
                result[name] = translation
            taken.add(translation.casefold())
    return result


def add_string(part: Part, string: Element, formula_texts: set[str]) -> None:
    """Add the text of a cell or a comment, unless a formula depends on it."""
    # A phonetic reading of Japanese (rPh), which follows the runs, is of the old text and goes.
    content = [child for child in string.children if child.name in ("s:t", "s:r", "s:rPh")]
    style, pieces = to_pieces([styled_text_of(child) for child in content if child.name != "s:rPh"])
    if not content or comparison_key(plain_text(pieces)) in formula_texts:
        return

    def write_plain(translation: list[Piece]) -> bytes:
        return text_element(plain_text(translation), part.prefix(string))

    is_rich = any(child.name == "s:r" for child in content)
    write = partial(RunWriter(part, string).write, style=style) if is_rich else write_plain
    part.add_inline(content[0].start, content[-1].end, pieces, write)


def styled_text_of(element: Element) -> StyledText:
    """Return the text of a run, or of a <t> that is in none."""
    if element.name == "s:t":
        return StyledText(unescape_whitespace(element.text), Style())
    text = "".join(child.text for child in element.children if child.name == "s:t")
    return StyledText(unescape_whitespace(text), style_of(element))


def unescape_whitespace(text: str) -> str:
    return ESCAPED_WHITESPACE.sub(lambda escape: WHITESPACE_OF_DIGIT[escape[1].upper()], text)


def add_header_or_footer(part: Part, element: Element) -> None:
    """Add a text such as "&LSales&RPage &P". A tab before each section has that translated by itself."""
    text = element.text.replace("&&", LITERAL_AMPERSAND).replace("\t", " ")
    pieces: list[Piece] = []
    for token in HEADER_CODE.split(text):
        if token in SECTION_CODES:
            pieces += ["\t", Code("mark", token)]
        elif token in FIELD_CODES:
            pieces.append(Code("x", token))
        elif HEADER_CODE.fullmatch(token):
            pieces.append(Code("mark", token))
        else:
            pieces.append(token.replace(LITERAL_AMPERSAND, "&"))
    part.add_inline(element.content_start, element.content_end, pieces, write_header_or_footer)


def write_header_or_footer(pieces: list[Piece]) -> bytes:
    tokens = []
    for piece in pieces:
        if isinstance(piece, str):
            tokens.append(piece.replace("&", "&&").replace("\t", ""))
        else:
            tokens.append(piece.opening)
    return escape_text("".join(tokens))
