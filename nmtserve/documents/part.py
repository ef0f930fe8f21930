"""An XML file as elements that know their bytes, and edits to those. All other bytes stay as they are."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple
from xml.parsers import expat
from xml.sax.saxutils import escape

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Segment, Translations
from nmtserve.documents.encoding import ADVICE
from nmtserve.documents.inline import NOT_IN_XML, InlineXml, Piece, plain_text
from nmtserve.documents.namespaces import prefixed_name

START_TAG = re.compile(rb"""<[^<>"']*(?:(?:"[^"]*"|'[^']*')[^<>"']*)*>""")
# Its groups are the name without its prefix, and the value with its quotes: val and "en" in w:val="en".
ATTRIBUTE = re.compile(rb"""\s(?:[^\s=:]+:)?([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
PREFIX = re.compile(rb"<([^\s/>:]+:)")  # w: in <w:p>
ATTRIBUTE_ESCAPES = {'"': "&quot;", "'": "&apos;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


@dataclass(slots=True)
class Element:
    """An element of XML, with its offsets in the file's bytes."""

    name: str  # as `prefixed_name` gives it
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
        """The text directly inside it, without that of its children."""
        return "".join([child for child in self.content if isinstance(child, str)])

    def walk(self, skips: Callable[["Element"], bool] = lambda _: False) -> Iterator["Element"]:
        """Yield it and its descendants in order, leaving out those that `skips` picks and all inside them."""
        stack = [self]
        while stack:
            element = stack.pop()
            if not skips(element):
                yield element
                stack += reversed(element.children)


class DeferredEdit(NamedTuple):
    """A range of a part's bytes, and what writes its replacement once the translations are known."""

    start: int
    end: int
    write: Callable[[], bytes | None]  # None leaves the bytes as they are


class Part:
    """One XML file. A format's reader adds the places that have text or name a language, and `merge` rewrites them."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name = name
        self.data = data
        self.root = PartParser(name, data).parse()
        self.segments: list[Segment] = []
        self._edits: list[DeferredEdit] = []
        self._translations: Translations = {}
        self._language = ""
        self._being_written: set[tuple[int, int]] = set()  # as an edit can ask for its own bytes

    def add_inline(self, start: int, end: int, pieces: list[Piece], write: Callable[[list[Piece]], bytes]) -> None:
        """Make a segment of the pieces if they have words. `write` turns its translation into bytes for start:end."""
        inline = InlineXml(pieces)
        if not inline.has_words:
            return

        def write_translation() -> bytes | None:
            translation = self._translations.get(inline.xml, inline.xml)
            return None if translation == inline.xml else write(inline.decode(translation))

        self.segments.append(Segment(inline.xml, "xml", self.name))
        self.add_edit(start, end, write_translation)

    def add_edit(self, start: int, end: int, write: Callable[[], bytes | None]) -> None:
        """Have `write` replace start:end in each merge, unless it returns None."""
        self._edits.append(DeferredEdit(start, end, write))

    def add_text(self, element: Element) -> None:
        """Make a segment of an element that holds only text."""
        start, end = element.content_start, element.content_end
        self.add_inline(start, end, [element.text], lambda pieces: escape_text(plain_text(pieces)))

    def add_attribute(self, element: Element, name: str) -> None:
        """Make a segment of an attribute's value, if the element has that attribute."""
        if name in element.attributes:
            start, end = self.value_range(element, name)
            self.add_inline(start, end, [element.attributes[name]], lambda pieces: quote_attribute(plain_text(pieces)))

    def add_language_text(self, element: Element, spell: Callable[[str], str] = str) -> None:
        """Have an element that is not empty name the target language, as `spell` writes that."""

        def write_language() -> bytes:
            return escape_text(spell(self._language))

        if element.content:
            self.add_edit(element.content_start, element.content_end, write_language)

    def add_language_attribute(self, element: Element, name: str, spell: Callable[[str], str | None] = str) -> None:
        """Have an attribute, if the element has it, name the target language. It stays where `spell` gives None."""

        def write_language() -> bytes | None:
            value = spell(self._language)
            return quote_attribute(value) if value else None

        if name in element.attributes:
            start, end = self.value_range(element, name)
            self.add_edit(start, end, write_language)

    def value_range(self, element: Element, name: str) -> tuple[int, int]:
        """Return where an attribute's value lies, with its quotes. As in `attributes`, the last of a name counts."""
        attributes = ATTRIBUTE.finditer(self.data, element.start, element.content_start)
        ranges = [attribute.span(2) for attribute in attributes if attribute[1] == name.encode()]
        return ranges[-1]

    def merge(self, translations: Translations, language: str) -> bytes:
        """Return the file with the translations and the target language in it."""
        self._translations = translations
        self._language = language
        self._edits.sort(key=lambda edit: (edit.start, -edit.end))  # each before those inside it
        return self.between(0, len(self.data))

    def between(self, start: int, end: int) -> bytes:
        """Return those bytes with their edits made.

        An edit calls this for what lies inside it: a text box or a note lies in a paragraph, and moves with its words.
        """
        chunks = []
        position = start
        first = bisect_left(self._edits, start, key=attrgetter("start"))
        last = bisect_left(self._edits, end, first, key=attrgetter("start"))
        for edit in self._edits[first:last]:
            if edit.start < position or edit.end > end:
                continue
            replacement = self._replacement_for(edit)
            if replacement is not None:
                chunks += [self.data[position : edit.start], replacement]
                position = edit.end
        chunks.append(self.data[position:end])
        return b"".join(chunks)

    def _replacement_for(self, edit: DeferredEdit) -> bytes | None:
        place = edit.start, edit.end
        if place in self._being_written:
            return None
        self._being_written.add(place)
        replacement = edit.write()
        self._being_written.remove(place)
        return replacement

    def whole(self, element: Element) -> bytes:
        """Return the element's bytes with their edits made."""
        return self.between(element.start, element.end)

    def prefix(self, element: Element) -> bytes:
        """Return the prefix that the element has in this file, with its colon."""
        match = PREFIX.match(self.data, element.start)
        return match[1] if match else b""

    def tags_around(self, element: Element, content: bytes) -> bytes:
        """Return new content between the element's own start and end tags."""
        start_tag = self.data[element.start : element.content_start]
        end_tag = self.data[element.content_end : element.end]
        return start_tag + content + end_tag


def escape_text(text: str) -> bytes:
    """Return the text as an element's content."""
    return escape(NOT_IN_XML.sub(" ", text)).encode()


def quote_attribute(text: str) -> bytes:
    """Return the text as an attribute's value, with its quotes."""
    value = escape(NOT_IN_XML.sub(" ", text), ATTRIBUTE_ESCAPES)
    return f'"{value}"'.encode()


class PartParser:
    """Builds a part's elements from expat's events. It refuses entities, deep nesting, and encodings but UTF-8."""

    def __init__(self, name: str, data: bytes) -> None:
        self._name = name
        self._data = data
        self._stack = [Element("", {}, 0, 0)]
        self._element_names: dict[str, str] = {}  # by expat's names, which are "namespace name"
        self._expat = expat.ParserCreate(namespace_separator=" ")
        self._expat.buffer_text = True

    def parse(self) -> Element:
        """Return the root element."""
        if b"\0" in self._data[:4]:
            self._check_encoding("UTF-16")

        self._expat.StartElementHandler = self._start_element
        self._expat.EndElementHandler = self._end_element
        self._expat.CharacterDataHandler = lambda text: self._stack[-1].content.append(text)
        self._expat.XmlDeclHandler = lambda _version, encoding, _standalone: self._check_encoding(encoding)
        self._expat.EntityDeclHandler = self._refuse_entity
        try:
            self._expat.Parse(self._data, True)
        except expat.ExpatError as error:
            raise InvalidInput(f"{self._name} is damaged: {error}.") from None
        return self._stack[0].children[0]

    def _start_element(self, full_name: str, attributes: dict[str, str]) -> None:
        if full_name not in self._element_names:
            namespace, _, local_name = full_name.rpartition(" ")
            self._element_names[full_name] = prefixed_name(namespace, local_name)
        if attributes:
            attributes = {name.rpartition(" ")[2]: value for name, value in attributes.items()}

        tag = START_TAG.match(self._data, self._expat.CurrentByteIndex)
        assert tag  # expat has read it
        element = Element(self._element_names[full_name], attributes, *tag.span())
        self._stack[-1].content.append(element)
        self._stack.append(element)
        if len(self._stack) > limits.DOCUMENT_DEPTH:
            raise InvalidInput(f"{self._name} is nested more than {limits.DOCUMENT_DEPTH} elements deep.")

    def _end_element(self, _full_name: str) -> None:
        element = self._stack.pop()
        if self._data.endswith(b"/>", 0, element.content_start):
            element.content_end = element.end = element.content_start
        else:
            element.content_end = self._expat.CurrentByteIndex
            element.end = self._data.index(b">", element.content_end) + 1

    def _check_encoding(self, encoding: str | None) -> None:
        if encoding and encoding.lower() not in ("utf-8", "utf8"):
            raise InvalidInput(f"{self._name} is in {encoding}, and only UTF-8 is read. {ADVICE}")

    def _refuse_entity(self, *_: object) -> None:
        raise InvalidInput(f"{self._name} declares entities, which are never expanded.")
