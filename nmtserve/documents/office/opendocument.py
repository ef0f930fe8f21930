"""odt, odp and ods."""

import re
from collections.abc import Sequence
from functools import partial

import langcodes

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Document
from nmtserve.documents.inline import Code, Piece, flattened, plain, with_ranges
from nmtserve.documents.office.formulas import texts_in
from nmtserve.documents.package import ENCRYPTED, Package
from nmtserve.documents.part import Element, Part, escaped

MEMBERS = re.compile(r"(?:[^/]+/)?(?:content|styles)\.xml|meta\.xml")  # a chart has a folder of its own
PARAGRAPHS = frozenset(("text:p", "text:h"))
PLAIN_TEXT = frozenset(("svg:title", "svg:desc", "dc:title"))
CHARACTERS = {"text:tab": "\t", "text:line-break": "\n"}
RANGE = re.compile(r"(.+)-(start|end)|(office:annotation)")
MARK = re.compile(r"text:(.*mark|change|number)|draw:.*|office:.*")
SPECIAL = re.compile(r"(\t|\n|^ +|(?<= ) +)")
WHITESPACE = re.compile(r"[ \t\r\n]+")


def read_opendocument(package: Package) -> Document:
    if b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise InvalidInput(ENCRYPTED)
    parts = package.parts([name for name in package.names if MEMBERS.fullmatch(name)])
    for part in parts:
        OpenDocumentReader(part).add_all()
    return package.document(parts)


def is_untouched(element: Element) -> bool:
    """Deleted text, and how a number or a formula's result is shown."""
    own = element.attributes
    is_value = "formula" in own or own.get("value-type", "string") != "string" or "string-value" in own
    return element.name == "text:deletion" or (element.name.endswith("table-cell") and is_value)


class OpenDocumentReader:
    def __init__(self, part: Part) -> None:
        self._part = part
        self._raised, self._fixed = set[str](), set[str]()
        for element in part.root.walk():
            own = element.attributes
            self._fixed |= (
                texts_in(own.get("formula", "") + own.get("condition", ""))
                if element.name.startswith("table:")
                else set()
            )
            positions = (child.attributes.get("text-position", "0%") for child in element.children)
            if element.name == "style:style" and not all(each.startswith("0") for each in positions):
                self._raised.add(own.get("name", ""))

    def add_all(self) -> None:
        part = self._part
        notes = [
            each
            for cell in part.root.walk()
            if is_untouched(cell)
            for each in cell.children
            if each.name == "office:annotation"
        ]
        for element in (each for root in (part.root, *notes) for each in root.walk(skips=is_untouched)):
            if element.name in PARAGRAPHS:
                if plain(pieces := self._pieces(element)).strip().casefold() not in self._fixed:
                    write = partial(self._write, prefix=part.prefix(element))
                    part.add_inline(element.content_start, element.content_end, pieces, write)
            elif element.name in PLAIN_TEXT:
                part.add_text(element)
            elif element.name == "dc:language":
                part.set_language(element, None, str)
            elif element.name == "style:text-properties" and element.attributes.get("language") not in ("zxx", "none"):
                part.set_language(element, "language", lambda code: langcodes.get(code).language)
                part.set_language(element, "country", lambda code: langcodes.get(code).maximize().territory)

    def _pieces(self, parent: Element) -> list[Piece]:
        pieces: list[Piece] = []
        for child in parent.content:
            if isinstance(child, str):
                pieces.append(WHITESPACE.sub(" ", child))
            elif child.name == "text:s":
                count = child.attributes.get("c", "1")
                pieces.append(" " * int(count) if count.isdecimal() and len(count) < 4 else Code("mark", child))
            elif child.name in CHARACTERS:
                pieces.append(CHARACTERS[child.name])
            elif child.name in ("text:span", "text:a") and child.content:
                last, inner = pieces[-1] if pieces else None, self._pieces(child)
                if (
                    isinstance(last, Code)
                    and last.children
                    and (last.opening.name, last.opening.attributes) == (child.name, child.attributes)
                ):
                    last.children += inner
                else:
                    is_raised = child.attributes.get("style-name") in self._raised
                    pieces.append(Code("sup" if is_raised else "g", child, None, inner))
            elif child.name != "text:soft-page-break":
                pieces.append(code_of(child))
        return with_ranges(pieces)

    def _write(self, pieces: Sequence[Piece], prefix: bytes) -> bytes:
        parts, data = [], self._part.data
        for piece in flattened(pieces):
            if isinstance(piece, str):
                parts += [spelled(text, index % 2 == 1, prefix) for index, text in enumerate(SPECIAL.split(piece))]
            elif piece.kind in ("g", "sup"):
                element, inside = piece.opening, self._write(piece.children, prefix)
                parts += [data[element.start : element.content_start], inside, data[element.content_end : element.end]]
            else:
                parts.append(self._part.whole(piece.opening))
        return b"".join(parts)


def code_of(element: Element) -> Code:
    own = element.attributes
    if edge := RANGE.fullmatch(element.name):
        key = edge[1] or edge[3], own.get("name") or own.get("change-id") or own.get("id")
        return Code("mark", element, ends=key) if edge[2] == "end" else Code("mark", element, starts=key)
    is_word = own.get("anchor-type") == "as-char" or not (MARK.fullmatch(element.name) or element.name == "text:span")
    return Code("x" if is_word else "mark", element)


def spelled(text: str, is_special: bool, prefix: bytes) -> bytes:
    """Spaces collapse, also across the start of an element."""
    if not is_special:
        return escaped(text)
    if text[0] == " ":
        return b'<%bs %bc="%d"/>' % (prefix, prefix, len(text))
    return b"<%b%b/>" % (prefix, b"tab" if text == "\t" else b"line-break")
