"""Android's string resources."""

import re
from collections.abc import Hashable, Iterator
from functools import partial

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import Catalogue, Edit, Entry, Piece, read_output, space_before, spliced
from nmtserve.documents.catalogues.elements import (
    Codes,
    checked,
    insertions,
    keyed,
    namespaces_for,
    tags_of,
    with_attribute,
)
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
                edits.append(Edit(child.start - len(space_before(data, child.start)), child.end, []))
        catalogue.pieces = spliced(data, edits)
        return
    old = read_output(partial(Resources, catalogue), existing)
    present, edits = keyed(old.root, lambda element: key_of(element, is_source=False)), []
    missing = {key: None if key in present else source.fresh(element) for key, element in wanted.items()}
    for key in wanted:
        edits += source.updates(wanted[key], old, present[key]) if key in present else ()
    gap = next((space_before(data, element.start) for element in wanted.values()), b"")
    edits += insertions(old, old.root, present, missing, gap)
    catalogue.pieces = spliced(existing, [namespaces_for(source, old), *edits] if edits else [])


def key_of(element: Element, is_source: bool = True) -> Hashable:
    if element.name not in KINDS or (is_source and element.attributes.get("translatable") == "false"):
        return None
    return element.name, element.attributes.get("name"), element.attributes.get("product")


class Resources(Part):
    def __init__(self, catalogue: Catalogue, data: bytes) -> None:
        super().__init__("It", data)
        self._catalogue = catalogue
        if self.root.name != "resources":
            raise InvalidInput(f"Its root is <{self.root.name}>, where Android's strings have <resources>.")

    def fresh(self, element: Element) -> list[Piece]:
        entry = self._catalogue.entry(element.attributes.get("name", ""))
        items, gap = element.children, space_before(self.data, element.start)

        def note() -> bytes:
            return f"<!-- {entry.note} -->".encode() + gap if entry.note else b""

        if element.name == "string":
            return [note, *self._string(entry, element)]
        edits = [Edit(item.start, item.end, self._string(entry, item)) for item in items if element.name != "plurals"]
        if items and element.name == "plurals":
            forms = self._plural(entry, element, set()).values()
            pieces = [piece for form in forms for piece in (space_before(self.data, items[0].start), *(form or ()))]
            edits = [Edit(items[0].start, items[-1].end, pieces[1:])]
        return [note, *spliced(self.data, edits, element.start, element.end)]

    def updates(self, element: Element, old: Part, own: Element) -> Iterator[Edit]:
        """For an entry that both files have. It may lack a quantity or an item."""
        entry, items = Entry(element.attributes.get("name", "")), element.children
        present: dict[Hashable, Element] = dict(enumerate(own.children))
        missing: dict[Hashable, list[Piece] | None] = {}
        if element.name == "plurals" and items:
            present = {item.attributes.get("quantity"): item for item in own.children}
            missing = self._plural(entry, element, set(present))
        elif element.name == "string-array":
            missing = {n: None if n in present else self._string(entry, item) for n, item in enumerate(items)}
        elif element.content and not own.content:
            yield Edit(own.start, own.end, self._string(entry, element))
        yield from insertions(old, own, present, missing, space_before(self.data, items[0].start) if items else b"")
        if entry.messages:
            self._catalogue.entries.append(entry)
        else:
            self._catalogue.keep(element.text)

    def _plural(self, entry: Entry, element: Element, present: set[Hashable]) -> dict[Hashable, list[Piece] | None]:
        items = {item.attributes.get("quantity", ""): item for item in element.children}
        items.setdefault("other", element.children[-1])
        given = {quantity: self._text(item, Codes()) for quantity, item in items.items()}
        return {
            quantity: None if quantity in present else self._string(entry, items[source], samples, quantity)
            for quantity, source, samples in self._catalogue.forms(given, self._catalogue.categories())
        }

    def _string(
        self, entry: Entry, element: Element, samples: tuple[float, ...] = (), quantity: str = ""
    ) -> list[Piece]:
        opening, closing = tags_of(self, element)
        opening = with_attribute(opening, "quantity", quantity) if quantity else opening
        content, codes = self.data[element.content_start : element.content_end], Codes()
        if REFERENCE.fullmatch(element.text) and not element.children:
            return [opening, content, closing]
        text = self._text(element, codes)
        syntax = Syntax(is_printf=bool(re.search(PRINTF, text)), may_number=True)
        message = self._catalogue.add(entry, text, syntax, samples)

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
