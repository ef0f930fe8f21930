"""An XML file as elements that know their bytes, and edits to those. All other bytes stay as they are."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from xml.parsers import expat
from xml.sax.saxutils import escape

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Segment, Translations
from nmtserve.documents.encoding import ADVICE
from nmtserve.documents.inline import NOT_IN_XML, Inline, Piece

START_TAG = re.compile(rb"""<[^<>"']*(?:(?:"[^"]*"|'[^']*')[^<>"']*)*>""")
ATTRIBUTE = re.compile(rb"""\s(?:[^\s=:]+:)?([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
IN_ATTRIBUTES = {'"': "&quot;", "'": "&apos;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
# Files choose their own prefixes, and strict OOXML has its own namespaces. Elements are named with these.
NAMESPACES = {
    re.compile(pattern): prefix
    for prefix, pattern in {
        "w": r"/wordprocessingml/(2006/)?main$",
        "a": r"/drawingml/(2006/)?main$",
        "s": r"/spreadsheetml/(2006/)?main$",
        "p": r"/presentationml/(2006/)?main$",
        "m": r"/officeDocument/(2006/)?math$",
        "dc": r"^http://purl.org/dc/elements/",
        **{name: rf"opendocument:xmlns:{name}\b" for name in ("text", "table", "office", "style", "svg", "number")},
        "draw": "opendocument:xmlns:drawing",
    }.items()
}


@dataclass(slots=True)
class Element:
    name: str  # with our prefix, if its namespace is one of those
    attributes: dict[str, str]  # by their names without a prefix
    start: int
    content_start: int
    content_end: int = 0
    end: int = 0
    content: list["Element | str"] = field(default_factory=list)

    @property
    def children(self) -> list["Element"]:
        return [child for child in self.content if isinstance(child, Element)]

    @property
    def text(self) -> str:
        return "".join([child for child in self.content if isinstance(child, str)])

    def walk(self, skips: Callable[["Element"], bool] = lambda _: False) -> Iterator["Element"]:
        waiting = [self]
        while waiting:
            if not skips(element := waiting.pop()):
                yield element
                waiting += reversed(element.children)


Write = Callable[[], bytes | None]  # None leaves the bytes as they are


class Part:
    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data
        self.root = parse(name, data)
        self.segments: list[Segment] = []
        self._edits: list[tuple[int, int, Write]] = []
        self._translations: Translations = {}
        self._language = ""
        self._writing: set[tuple[int, int]] = set()  # an edit can ask for its own bytes

    def add_inline(self, start: int, end: int, pieces: list[Piece], write: Callable[[list[Piece]], bytes]) -> None:
        if (inline := Inline(pieces)).has_words:
            self._add(start, end, Segment(inline.xml, "xml", self.name), lambda new: write(inline.decode(new)))

    def add_text(self, element: Element) -> None:
        self.add_inline(
            element.content_start, element.content_end, [element.text], lambda new: escaped("".join(map(str, new)))
        )

    def add_attribute(self, element: Element, name: str) -> None:
        if name in element.attributes:
            self.add_inline(
                *self._place_of(element, name), [element.attributes[name]], lambda new: quoted("".join(map(str, new)))
            )

    def set_language(self, element: Element, name: str | None, spell: Callable[[str], str | None]) -> None:
        """Of an attribute if it has that, or with no name of its text."""
        if name is None and element.content:
            self._edits.append(
                (element.content_start, element.content_end, lambda: escaped(spell(self._language) or ""))
            )
        elif name in element.attributes:
            self._edits.append(
                (*self._place_of(element, str(name)), lambda: quoted(new) if (new := spell(self._language)) else None)
            )

    def _add(self, start: int, end: int, segment: Segment, write: Callable[[str], bytes]) -> None:
        def written() -> bytes | None:
            new = self._translations.get(segment.text, segment.text)
            return None if new == segment.text else write(new)

        self.segments.append(segment)
        self._edits.append((start, end, written))

    def _place_of(self, element: Element, name: str) -> tuple[int, int]:
        attributes = ATTRIBUTE.finditer(self.data, element.start, element.content_start)
        return [each.span(2) for each in attributes if each[1] == name.encode()][-1]

    def merge(self, translations: Translations, language: str) -> bytes:
        self._translations, self._language = translations, language
        self._edits.sort(key=lambda edit: (edit[0], -edit[1]))
        return self.between(0, len(self.data))

    def between(self, start: int, end: int) -> bytes:
        """Those bytes with their edits. A text box or a note lies inside a paragraph, and moves with its words."""
        parts, index = [], bisect_left(self._edits, start, key=itemgetter(0))
        while index < len(self._edits) and self._edits[index][0] < end:
            first, last, write = self._edits[index]
            if first >= start and last <= end and (first, last) not in self._writing:
                self._writing.add((first, last))
                if (new := write()) is not None:
                    parts += [self.data[start:first], new]
                    start = last
                self._writing.remove((first, last))
            index += 1
        return b"".join([*parts, self.data[start:end]])

    def whole(self, element: Element) -> bytes:
        return self.between(element.start, element.end)

    def prefix(self, element: Element) -> bytes:
        """As the file has it, with its colon."""
        found = re.compile(rb"<([^\s/>:]+:)?").match(self.data, element.start)
        return (found and found[1]) or b""


def escaped(text: str) -> bytes:
    return escape(NOT_IN_XML.sub(" ", text)).encode()


def quoted(text: str) -> bytes:
    return f'"{escape(NOT_IN_XML.sub(" ", text), IN_ATTRIBUTES)}"'.encode()


def parse(name: str, data: bytes) -> Element:
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    stack = [Element("", {}, 0, 0)]
    names: dict[str, str] = {}

    def start(full_name: str, attributes: dict[str, str]) -> None:
        if full_name not in names:
            namespace, _, local = full_name.rpartition(" ")
            prefix = next((f"{own}:" for pattern, own in NAMESPACES.items() if pattern.search(namespace)), "")
            names[full_name] = prefix + local
        tag = START_TAG.match(data, parser.CurrentByteIndex)
        assert tag  # expat has read it
        own = {key.rpartition(" ")[2]: value for key, value in attributes.items()} if attributes else attributes
        stack[-1].content.append(element := Element(names[full_name], own, *tag.span()))
        stack.append(element)
        if len(stack) > limits.DOCUMENT_DEPTH:
            raise InvalidInput(f"{name} is nested more than {limits.DOCUMENT_DEPTH} elements deep.")

    def end(_: str) -> None:
        element = stack.pop()
        if data[element.content_start - 2] == ord("/"):
            element.content_end = element.end = element.content_start
        else:
            element.content_end, element.end = parser.CurrentByteIndex, data.index(b">", parser.CurrentByteIndex) + 1

    def declaration(_version: str, encoding: str | None, _standalone: int) -> None:
        if (encoding or "utf-8").lower() not in ("utf-8", "utf8"):
            raise InvalidInput(f"{name} is in {encoding}, and only UTF-8 is read. {ADVICE}")

    def entity(*_: object) -> None:
        raise InvalidInput(f"{name} declares entities, which are never expanded.")

    if b"\0" in data[:4]:
        declaration("", "UTF-16", 0)
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: stack[-1].content.append(text)
    parser.XmlDeclHandler, parser.EntityDeclHandler = declaration, entity
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise InvalidInput(f"{name} is damaged: {error}.") from None
    return stack[0].children[0]
