"""xlsx: the text in cells, comments, page headers, tables and charts."""

import html
import re
from functools import partial

from nmtserve.documents.document import Document, Translations
from nmtserve.documents.inline import Code, Inline, Piece, plain
from nmtserve.documents.office.drawing import add_drawings, parts_of
from nmtserve.documents.office.formulas import texts_in
from nmtserve.documents.office.runs import Item, Style, StyledText, Writer, style_of, text_element, to_pieces
from nmtserve.documents.package import Package
from nmtserve.documents.part import Element, Part, escaped

FORMULA = re.compile(
    rb"<(?:\w+:)?(f|formula\d?|definedName|calculatedColumnFormula|totalsRowFormula)(?: [^<>]*)?>([^<]+)<"
)
# A sheet can be huge, and mostly has no text of its own.
HAS_TEXT = re.compile(rb"<(?:\w+:)?(?:is|(?:odd|even|first)(?:Header|Footer))>")
STRINGS = frozenset(("s:si", "s:is", "s:text"))
PAGE_TEXT = re.compile(r"s:(odd|even|first)(Header|Footer)")
PAGE_CODE = re.compile(r'(&"[^"]*"|&K[0-9A-Fa-f+-]{6}|&\d+|&[^&])')
PAGE_WORDS = frozenset("&P &N &D &T &A &F &Z".split())
ESCAPE = re.compile(r"_x000([9AD])_", re.I)


def read_excel(package: Package) -> Document:
    parts, fixed = parts_of(package, "xl/"), set[str]()
    for name in package.names:
        if name.startswith(("xl/worksheets/", "xl/tables/", "xl/workbook")) and name.endswith(".xml"):
            data = package.read(name)
            for kind, formula in (
                each.groups() for each in FORMULA.finditer(data) if re.search(rb'["\[]|&quot', each[2])
            ):
                fixed |= texts_in(html.unescape(formula.decode(errors="replace")), is_list=kind == b"formula1")
            parts += [package.part(name)] if "/worksheets/" in name and HAS_TEXT.search(data) else []
    tables = [[each for each in part.root.walk() if each.name == "s:tableColumn"] for part in parts]
    for part, columns in zip(parts, tables, strict=True):
        add_drawings(part)
        for element in part.root.walk():
            if element.name in STRINGS:
                add_string(part, element, fixed)
            elif element.name == "text":  # of a threaded comment
                part.add_text(element)
            elif PAGE_TEXT.fullmatch(element.name):
                add_page_text(part, element)
        # Excel calls a file damaged if a table's names differ from its cells.
        for column in columns:
            for name in ("name", "totalsRowLabel"):
                if column.attributes.get(name, "").strip().casefold() not in fixed:
                    part.add_attribute(column, name)
    document = package.document(parts)
    headers = [[Inline([each.attributes.get("name", "")]).xml for each in columns] for columns in tables]
    return document._replace(
        merge=lambda translations, language: document.merge(with_distinct(translations, headers), language)
    )


def with_distinct(translations: Translations, headers: list[list[str]]) -> Translations:
    """No two columns of a table may have one name."""
    result = dict(translations)
    for names in headers:
        taken = set[str]()
        for name in names:
            while (new := result.get(name, name)).casefold() in taken:
                result[name] = f"{new} 2"
            taken.add(new.casefold())
    return result


def add_string(part: Part, string: Element, fixed: set[str]) -> None:
    """A reading of Japanese, which follows the runs, is of the old text and goes."""
    content = [child for child in string.children if child.name in ("s:t", "s:r", "s:rPh")]
    items: list[Item] = []
    for child in content:
        if child.name != "s:rPh":
            text = (
                child.text
                if child.name == "s:t"
                else "".join(each.text for each in child.children if each.name == "s:t")
            )
            text = ESCAPE.sub(lambda code: {"9": "\t", "A": "\n", "D": ""}[code[1].upper()], text)
            items.append(StyledText(text, style_of(child) if child.name == "s:r" else Style((), None, None)))
    style, pieces = to_pieces(items)
    if content and plain(pieces).strip().casefold() not in fixed:
        prefix = part.prefix(string)
        write = partial(Writer(part, prefix, text_element).write, style=style)
        is_rich = any(child.name == "s:r" for child in content)
        part.add_inline(
            content[0].start,
            content[-1].end,
            pieces,
            write if is_rich else lambda new: text_element(plain(new), prefix),
        )


def add_page_text(part: Part, element: Element) -> None:
    """&L, &C and &R start its three sections, each of which is translated on a line of its own."""
    pieces: list[Piece] = []
    for index, text in enumerate(PAGE_CODE.split(element.text.replace("&&", "\0").replace("\t", " "))):
        pieces += ["\t"] * (text in ("&L", "&C", "&R"))
        pieces.append(Code("x" if text in PAGE_WORDS else "mark", text) if index % 2 else text.replace("\0", "&"))

    def write(new: list[Piece]) -> bytes:
        parts = (
            piece.replace("&", "&&").replace("\t", "") if isinstance(piece, str) else piece.opening for piece in new
        )
        return escaped("".join(parts))

    part.add_inline(element.content_start, element.content_end, pieces, write)
