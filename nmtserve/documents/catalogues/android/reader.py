"""Finds the strings, arrays and plurals that the output lacks, or has outdated."""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.android.strings import StringReader, is_reference, write_string
from nmtserve.documents.catalogues.catalogue import Catalogue, Entry
from nmtserve.documents.catalogues.edits import Chunk, Edit, space_before, spliced
from nmtserve.documents.catalogues.elements import (
    children_by_key,
    content_of,
    insertions,
    namespace_additions,
    removal,
    tags_of,
    with_attribute,
)
from nmtserve.documents.catalogues.history import Place
from nmtserve.documents.catalogues.message import Syntax
from nmtserve.documents.catalogues.stand_ins import spelt
from nmtserve.documents.existing_output import read_output
from nmtserve.documents.part import Element, Part
from nmtserve.messages.placeholders import PRINTF
from nmtserve.messages.plurals import Samples

KINDS = "string", "string-array", "plurals"


class SourceString(NamedTuple):
    """A <string> or an <item> of the source, as the origin of one in the output."""

    element: Element
    place: Place
    quantity: str = ""  # the target's, in a plural
    samples: Samples = ()


def read_android(catalogue: Catalogue, data: bytes, existing: bytes | None) -> None:
    source = read_resources(data)
    if existing:
        output = read_output(read_resources, existing)
        catalogue.chunks = ResourcesUpdate(catalogue, source, output).chunks()
        return

    translator = EntryTranslator(catalogue, source)
    edits = []
    for element in source.root.children:
        if source_key(element) is None:
            edits.append(removal(source, element))  # a copy would override later changes to the default
        else:
            edits.append(Edit(element.start, element.end, translator.new_entry(element)))
    catalogue.chunks = spliced(data, edits)


def read_resources(data: bytes) -> Part:
    part = Part("It", data)
    if part.root.name != "resources":
        raise InvalidInput(f"Its root is <{part.root.name}>, where Android's strings have <resources>.")
    return part


def output_key(element: Element) -> Hashable:
    if element.name not in KINDS:
        return None
    return element.name, element.attributes.get("name"), element.attributes.get("product")


def source_key(element: Element) -> Hashable:
    return None if element.attributes.get("translatable") == "false" else output_key(element)


def place_of(element: Element) -> Place:
    place = Place().member(element.name, label="").member(element.attributes.get("name", ""))
    product = element.attributes.get("product")
    return place.member(product) if product else place


class EntryTranslator:
    """Makes the target's elements from the source's."""

    def __init__(self, catalogue: Catalogue, source: Part) -> None:
        self._catalogue = catalogue
        self._source = source

    def new_entry(self, element: Element) -> list[Chunk]:
        """Return the translation of a whole entry, after a comment with its warnings."""
        place = place_of(element)
        entry = self._catalogue.new_entry(place.label)
        gap = space_before(self._source.data, element.start)

        def note() -> bytes:
            return f"<!-- {entry.note} -->".encode() + gap if entry.note else b""

        if element.name == "string":
            return [note, *self.new_element(entry, SourceString(element, place))]

        items = element.children
        edits = []
        if element.name == "string-array":
            for index, item in enumerate(items):
                string = SourceString(item, place.item(index, content_of(self._source, item)))
                edits.append(Edit(item.start, item.end, self.new_element(entry, string)))
        elif items:
            item_gap = space_before(self._source.data, items[0].start)
            chunks: list[Chunk] = []
            for form in self.forms(element, place):
                chunks += [item_gap, *self.new_element(entry, form)]
            edits.append(Edit(items[0].start, items[-1].end, chunks[1:]))
        return [note, *spliced(self._source.data, edits, element.start, element.end)]

    def forms(self, plural: Element, place: Place) -> Iterator[SourceString]:
        """Yield the source's item for each of the target's quantities."""
        items = {item.attributes.get("quantity", ""): item for item in plural.children}
        items.setdefault("other", plural.children[-1])
        given = {quantity: spelt(StringReader(self._source).read(item)) for quantity, item in items.items()}
        for quantity, form in self._catalogue.forms(given, self._catalogue.categories()):
            yield SourceString(items[form.source], place.member(quantity), quantity, form.samples)

    def new_element(self, entry: Entry, string: SourceString) -> list[Chunk]:
        opening, closing = tags_of(self._source, string.element)
        if string.quantity:
            opening = with_attribute(opening, "quantity", string.quantity)
        return [opening, self.new_content(entry, string), closing]

    def new_content(self, entry: Entry, string: SourceString) -> Chunk:
        element = string.element
        content = self._source.data[element.content_start : element.content_end]
        if is_reference(element):
            return content
        pieces = StringReader(self._source).read(element)
        syntax = Syntax(is_printf=bool(re.search(PRINTF, spelt(pieces))), may_number=True)
        message = self._catalogue.add(entry, string.place, pieces, syntax, string.samples)

        def written() -> bytes:
            if not message.is_changed:
                return content
            as_cdata = b"<![CDATA[" in content and not element.children and "]]>" not in message.text
            return write_string(message.pieces, as_cdata)

        return written


class ResourcesUpdate:
    """The changes to an existing output."""

    def __init__(self, catalogue: Catalogue, source: Part, output: Part) -> None:
        self._catalogue = catalogue
        self._source = source
        self._output = output
        self._translator = EntryTranslator(catalogue, source)

    def chunks(self) -> list[Chunk]:
        wanted = children_by_key(self._source.root, source_key)
        present = children_by_key(self._output.root, output_key)
        missing = {key: None if key in present else self._translator.new_entry(entry) for key, entry in wanted.items()}
        edits: list[Edit] = []
        for key, element in wanted.items():
            if key in present:
                edits += self._entry_edits(element, present[key])
        gap = next((space_before(self._source.data, element.start) for element in wanted.values()), b"")
        edits += insertions(self._output, self._output.root, present, missing, gap)
        if self._catalogue.entries:
            edits.insert(0, namespace_additions(self._source, self._output))
        return spliced(self._output.data, edits)

    def _entry_edits(self, element: Element, present: Element) -> Iterator[Edit]:
        """Yield the changes to an entry that both files have."""
        place = place_of(element)
        entry = Entry(place.label)
        if element.name == "string":
            yield from self._string_edits(entry, SourceString(element, place), present)
        elif element.name == "string-array":
            yield from self._array_edits(entry, place, element, present)
        elif element.children:
            yield from self._plural_edits(entry, place, element, present)
        self._catalogue.count(entry, element.text)

    def _string_edits(self, entry: Entry, string: SourceString, present: Element) -> Iterator[Edit]:
        source = content_of(self._source, string.element)
        translation = content_of(self._output, present)
        is_blank = source and not translation
        if is_blank or not self._catalogue.history.is_current(string.place, source, translation):
            opening, closing = tags_of(self._output, present)
            yield Edit(present.start, present.end, [opening, self._translator.new_content(entry, string), closing])

    def _plural_edits(self, entry: Entry, place: Place, plural: Element, present: Element) -> Iterator[Edit]:
        items: dict[Hashable, Element] = {item.attributes.get("quantity"): item for item in present.children}
        missing: dict[Hashable, list[Chunk] | None] = {}
        for form in self._translator.forms(plural, place):
            if form.quantity in items:
                missing[form.quantity] = None
                yield from self._string_edits(entry, form, items[form.quantity])
            else:
                missing[form.quantity] = self._translator.new_element(entry, form)
        gap = space_before(self._source.data, plural.children[0].start)
        yield from insertions(self._output, present, items, missing, gap)

    def _array_edits(self, entry: Entry, place: Place, array: Element, present: Element) -> Iterator[Edit]:
        """Yield the edit that puts the output's items in the source's order."""
        data = self._output.data
        source_items = array.children
        output_items = present.children
        items, further = self._catalogue.history.arrange(
            place,
            sources=[content_of(self._source, item) for item in source_items],
            texts=[content_of(self._output, item) for item in output_items],
        )
        # An item moves with the comments before it.
        starts = [present.content_start, *(item.end for item in output_items)]
        if output_items:
            gap = space_before(data, output_items[0].start)
        else:
            gap = space_before(self._source.data, next(iter(source_items), array).start)

        chunks: list[Chunk] = []
        for element, item in zip(source_items, items, strict=True):
            string = SourceString(element, item.place)
            if item.position is None:
                chunks += [gap, *self._translator.new_element(entry, string)]
            else:
                edits = self._string_edits(entry, string, output_items[item.position])
                chunks += spliced(data, edits, starts[item.position], starts[item.position + 1])
        for index in further:
            chunks.append(data[starts[index] : starts[index + 1]])
        removed = set(range(len(output_items))) - {item.position for item in items} - set(further)
        for index in sorted(removed):
            chunks.append(data[starts[index] : output_items[index].start].rstrip())  # its comments stay

        if output_items:
            yield Edit(starts[0], starts[-1], chunks)
        elif chunks:
            yield from insertions(self._output, present, {}, {"items": chunks[1:]}, gap)
