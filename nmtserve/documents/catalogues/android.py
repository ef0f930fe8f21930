"""Android's string resources."""

import re
from collections.abc import Hashable, Iterator
from functools import partial

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import Catalogue, Edit, Entry, Piece, read_output, space_before, spliced
from nmtserve.documents.catalogues.elements import (
    Codes,
    checked,
    content_of,
    insertions,
    keyed,
    namespaces_for,
    removal,
    tags_of,
    with_attribute,
)
from nmtserve.documents.catalogues.history import Place
from nmtserve.documents.catalogues.message import Syntax
from nmtserve.documents.part import Element, Part, escaped
from nmtserve.messages.placeholders import PRINTF

KINDS = "string", "string-array", "plurals"
REFERENCE = re.compile(r"\s*[@?][\w*+.:/]+\s*")
TOKEN = re.compile(r'\\u([0-9a-fA-F]{4})|\\(.)|(")|([ \t\r\n]+)', re.S)
NEEDS_ESCAPE = re.compile(r"""[\\'"]|[\x00-\x1f]|(?<= ) """)
ESCAPES = {"\n": r"\n", "\t": r"\t", "\\": r"\\", "'": r"\'", '"': r"\""}


def read_android(catalogue: Catalogue, data: bytes, existing: bytes | None) -> None:
    source = Resources(catalogue, data)
    wanted = keyed(source.root, key_of)
    if not existing:
        edits = []
        for child in source.root.children:
            if key_of(child) is not None:
                edits.append(Edit(child.start, child.end, source.fresh(child)))
            else:  # a copy would override later changes to the default
                edits.append(removal(source, child))
        catalogue.pieces = spliced(data, edits)
        return
    old = read_output(partial(Resources, catalogue), existing)
    present, edits = keyed(old.root, lambda element: key_of(element, is_source=False)), []
    missing = {key: None if key in present else source.fresh(element) for key, element in wanted.items()}
    for key in wanted:
        edits += source.updates(wanted[key], old, present[key]) if key in present else ()
    gap = next((space_before(data, element.start) for element in wanted.values()), b"")
    edits += insertions(old, old.root, present, missing, gap)
    has_changes = bool(catalogue.entries)
    catalogue.pieces = spliced(existing, [namespaces_for(source, old), *edits] if has_changes else edits)


def key_of(element: Element, is_source: bool = True) -> Hashable:
    if element.name not in KINDS or (is_source and element.attributes.get("translatable") == "false"):
        return None
    return element.name, element.attributes.get("name"), element.attributes.get("product")


def place_of(element: Element) -> Place:
    name, product = element.attributes.get("name", ""), element.attributes.get("product")
    place = Place().member(element.name, label="").member(name)
    return place.member(product) if product else place


class Resources(Part):
    def __init__(self, catalogue: Catalogue, data: bytes) -> None:
        super().__init__("It", data)
        self._catalogue = catalogue
        if self.root.name != "resources":
            raise InvalidInput(f"Its root is <{self.root.name}>, where Android's strings have <resources>.")

    def fresh(self, element: Element) -> list[Piece]:
        place = place_of(element)
        entry = self._catalogue.entry(place.label)
        items, gap = element.children, space_before(self.data, element.start)

        def note() -> bytes:
            return f"<!-- {entry.note} -->".encode() + gap if entry.note else b""

        edits = []
        if element.name == "string":
            return [note, *self._string(entry, place, element)]
        if element.name == "string-array":
            for index, item in enumerate(items):
                item_place = place.item(index, content_of(self, item))
                edits.append(Edit(item.start, item.end, self._string(entry, item_place, item)))
        elif items:
            pieces: list[Piece] = []
            for quantity, item, samples in self._forms(element):
                pieces.append(space_before(self.data, items[0].start))
                pieces += self._string(entry, place.member(quantity), item, samples, quantity)
            edits.append(Edit(items[0].start, items[-1].end, pieces[1:]))
        return [note, *spliced(self.data, edits, element.start, element.end)]

    def updates(self, element: Element, old: Part, present: Element) -> Iterator[Edit]:
        """Yield the changes to an entry that both files have."""
        place = place_of(element)
        entry = Entry(place.label)
        if element.name == "string":
            yield from self._string_updates(entry, place, element, old, present)
        elif element.name == "string-array":
            yield from self._array_updates(entry, place, element, old, present)
        elif element.children:
            yield from self._plural_updates(entry, place, element, old, present)
        if entry.messages:
            self._catalogue.entries.append(entry)
        else:
            self._catalogue.keep(element.text)

    def _string_updates(
        self, entry: Entry, place: Place, element: Element, old: Part, present: Element, samples: tuple[float, ...] = ()
    ) -> Iterator[Edit]:
        source, text = content_of(self, element), content_of(old, present)
        if (source and not text) or not self._catalogue.history.is_current(place, source, text):
            _, content, _ = self._string(entry, place, element, samples)
            opening, closing = tags_of(old, present)
            yield Edit(present.start, present.end, [opening, content, closing])

    def _plural_updates(
        self, entry: Entry, place: Place, element: Element, old: Part, present: Element
    ) -> Iterator[Edit]:
        forms: dict[Hashable, Element] = {item.attributes.get("quantity"): item for item in present.children}
        missing: dict[Hashable, list[Piece] | None] = {}
        for quantity, item, samples in self._forms(element):
            form_place = place.member(quantity)
            if quantity in forms:
                missing[quantity] = None
                yield from self._string_updates(entry, form_place, item, old, forms[quantity], samples)
            else:
                missing[quantity] = self._string(entry, form_place, item, samples, quantity)
        yield from insertions(old, present, forms, missing, space_before(self.data, element.children[0].start))

    def _array_updates(
        self, entry: Entry, place: Place, element: Element, old: Part, present: Element
    ) -> Iterator[Edit]:
        sources, old_items = element.children, present.children
        items, further = self._catalogue.history.arrange(
            place, [content_of(self, item) for item in sources], [content_of(old, item) for item in old_items]
        )
        # An item moves with the comments before it.
        starts = [present.content_start, *(item.end for item in old_items)]
        layout, first = (old, old_items[0]) if old_items else (self, next(iter(sources), element))
        gap = space_before(layout.data, first.start)
        pieces: list[Piece] = []
        for source, item in zip(sources, items, strict=True):
            if item.position is None:
                pieces += gap, *self._string(entry, item.place, source)
            else:
                edits = self._string_updates(entry, item.place, source, old, old_items[item.position])
                pieces += spliced(old.data, edits, starts[item.position], starts[item.position + 1])
        pieces += (old.data[starts[index] : starts[index + 1]] for index in further)
        gone = set(range(len(old_items))) - {item.position for item in items} - set(further)
        pieces += (old.data[starts[index] : old_items[index].start].rstrip() for index in sorted(gone))
        if old_items:
            yield Edit(starts[0], starts[-1], pieces)
        elif pieces:
            yield from insertions(old, present, {}, {"items": pieces[1:]}, gap)

    def _forms(self, plural: Element) -> Iterator[tuple[str, Element, tuple[float, ...]]]:
        """Yield each of the target's quantities, with the item to translate it from and its sample numbers."""
        items = {item.attributes.get("quantity", ""): item for item in plural.children}
        items.setdefault("other", plural.children[-1])
        given = {quantity: self._text(item, Codes()) for quantity, item in items.items()}
        for quantity, source, samples in self._catalogue.forms(given, self._catalogue.categories()):
            yield quantity, items[source], samples

    def _string(
        self, entry: Entry, place: Place, element: Element, samples: tuple[float, ...] = (), quantity: str = ""
    ) -> list[Piece]:
        opening, closing = tags_of(self, element)
        opening = with_attribute(opening, "quantity", quantity) if quantity else opening
        content, codes = self.data[element.content_start : element.content_end], Codes()
        if REFERENCE.fullmatch(element.text) and not element.children:
            return [opening, content, closing]
        text = self._text(element, codes)
        syntax = Syntax(is_printf=bool(re.search(PRINTF, text)), may_number=True)
        message = self._catalogue.add(entry, place, text, syntax, samples)

        def written() -> bytes:
            if message.text == text:
                return content
            is_cdata = b"<![CDATA[" in content and not element.children and "]]>" not in message.text
            new = codes.written(message.text, lambda own: escape(own).encode() if is_cdata else escaped(escape(own)))
            new = re.sub(rb"\A | \Z", rb"\\u0020", re.sub(rb"\A[@?]", rb"\\\g<0>", new))
            return b"<![CDATA[" + new + b"]]>" if is_cdata else new

        return [opening, written, closing]

    def _text(self, string: Element, codes: Codes) -> str:
        """As Android reads it: outside quotes, whitespace collapses."""
        is_quoted, collapsed = False, "\uffff"

        def read(token: re.Match[str]) -> str:
            nonlocal is_quoted
            is_quoted ^= bool(token[3])
            if token[4]:
                return token[4] if is_quoted else collapsed
            return chr(int(token[1], 16)) if token[1] else {"n": "\n", "t": "\t"}.get(token[2], token[2] or "")

        def texts(parent: Element) -> Iterator[str]:
            for child in parent.content:
                if isinstance(child, str):
                    yield checked(TOKEN.sub(read, child))
                elif child.name == "g" or not child.content:
                    yield codes.whole(self.data[child.start : child.end], child.text)
                else:
                    opening, closing = codes.pair(*tags_of(self, child))
                    yield from (opening, *texts(child), closing)

        text = re.sub(f"{collapsed}+", " ", "".join(texts(string)).strip(collapsed))
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # an emoji is two escapes


def escape(text: str) -> str:
    return NEEDS_ESCAPE.sub(lambda found: ESCAPES.get(found[0], f"\\u{ord(found[0]):04X}"), text)
