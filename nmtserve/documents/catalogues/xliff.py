"""XLIFF 1.2 and 2."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import Catalogue, Edit, Entry, Piece, read_output, space_before, spliced
from nmtserve.documents.catalogues.elements import Codes, insertions, keyed, namespaces_for, tags_of, with_attribute
from nmtserve.documents.catalogues.message import Message, Syntax
from nmtserve.documents.catalogues.xliff_inline import text_of, with_unique_ids
from nmtserve.documents.part import Element, Part, escaped

UNITS, CONTAINERS = ("trans-unit", "unit"), ("file", "body", "group")
UNTRANSLATED = "new", "needs-translation", "initial"  # tools give such a target a copy of its source


def read_xliff(catalogue: Catalogue, data: bytes, existing: bytes | None) -> None:
    source = Xliff(catalogue, data)
    catalogue.source = catalogue.source or next(filter(None, source.languages("source-language", "srcLang")), None)
    base = read_output(partial(Xliff, catalogue), existing) if existing else source
    if base.is_second != source.is_second:
        raise InvalidInput("The output has another version of XLIFF. --overwrite replaces it.")
    if not catalogue.renews and any(each.name == "target" and each.content for each in base.root.walk()):
        for language in base.languages("target-language", "trgLang"):
            catalogue.check_language(language)
    edits = [*(source.updates(source.root, base, base.root) if existing else source.fill(source.root))]
    if edits or not existing:
        edits += [namespaces_for(source, base), *base.language_edits(base.root)]
    catalogue.pieces = spliced(base.data, edits)


def key_of(element: Element) -> Hashable:
    if element.name not in (*UNITS, *CONTAINERS):
        return None
    return element.name, element.attributes.get("id") or element.attributes.get("original")


def child(parent: Element, name: str) -> Element | None:
    return next((each for each in parent.children if each.name == name), None)


def is_wanted(element: Element, inherited: bool) -> bool:
    return element.attributes.get("translate", "yes" if inherited else "no") != "no"


class Xliff(Part):
    def __init__(self, catalogue: Catalogue, data: bytes) -> None:
        super().__init__("It", data)
        self._catalogue = catalogue
        if self.root.name != "xliff":
            raise InvalidInput(f"Its root is <{self.root.name}>, not <xliff>.")
        self.is_second = self.root.attributes.get("version", "").startswith("2")

    def languages(self, first_name: str, second_name: str) -> list[str | None]:
        if self.is_second:
            return [self.root.attributes.get(second_name)]
        return [file.attributes.get(first_name) for file in self.root.children]

    def language_edits(self, element: Element) -> Iterator[Edit]:
        name, holder = ("trgLang", "xliff") if self.is_second else ("target-language", "file")
        for each in element.children if element.name == "xliff" and not self.is_second else [element]:
            if each.name == holder and not self._catalogue.is_target(each.attributes.get(name, "")):
                end = each.content_start - 1 - (each.end == each.content_start)
                start = each.start + 1 + len(self.prefix(each)) + len(holder)
                tag = with_attribute(self.data[start:end] + b">", name, self._catalogue.target)
                yield Edit(start, end, [tag[:-1]])

    def fill(self, element: Element, inherited: bool = True) -> Iterator[Edit]:
        wanted = is_wanted(element, inherited)
        if element.name in UNITS and wanted:
            yield from self._fill_unit(element)
        for each in element.children if element.name not in UNITS else ():
            yield from self.fill(each, wanted) if key_of(each) else ()

    def updates(self, parent: Element, old: "Xliff", own: Element, inherited: bool = True) -> Iterator[Edit]:
        wanted, present, inherited = keyed(parent, key_of), keyed(own, key_of), is_wanted(parent, inherited)
        if parent is self.root and len(wanted) == len(present) == 1:  # tools rename a file
            present = dict(zip(wanted, present.values(), strict=True))
        missing = {key: None if key in present else self._fresh(each, inherited) for key, each in wanted.items()}
        for key, each in wanted.items():
            if not (other := present.get(key)):
                continue
            if each.name not in UNITS:
                yield from self.updates(each, old, other, inherited)
            elif self._sources(each) != old._sources(other):
                yield Edit(other.start, other.end, self._fresh(each, inherited))
            else:
                yield from old.fill(other, is_wanted(each, inherited))
        gap = next((space_before(self.data, each.start) for each in wanted.values()), b"")
        yield from insertions(old, own, present, missing, gap)

    def _fresh(self, element: Element, inherited: bool) -> list[Piece]:
        edits = [*self.language_edits(element), *self.fill(element, inherited)]
        return spliced(self.data, edits, element.start, element.end)

    def _segments(self, unit: Element) -> Iterator[tuple[Element, Element]]:
        """Each with its source."""
        for segment in [each for each in unit.children if each.name == "segment"] if self.is_second else [unit]:
            if source := child(segment, "seg-source") or child(segment, "source"):
                yield segment, source

    def _sources(self, unit: Element) -> list[object]:
        """However a tool has spelt them."""
        sources = (source for _, source in self._segments(unit))
        return [
            (
                each.name,
                each.attributes.get("id"),
                "".join(t if isinstance(t, str) else "\0" for t in each.content).split(),
            )
            for source in sources
            for each in source.walk()
        ]

    def _fill_unit(self, unit: Element) -> Iterator[Edit]:
        entry, copy = Entry(unit.attributes.get("id", "")), with_unique_ids() if self.is_second else bytes
        for segment, source in self._segments(unit):
            target, codes = child(segment, "target"), Codes()
            text = text_of(self, source, codes)
            if not text.strip() or (target and self._is_translated(segment, target, text)):
                continue
            # Apple's strings are printf's.
            message = self._catalogue.add(entry, text, Syntax(may_number="%@" in text, is_icu=True))
            name = self.prefix(source) + b"target"
            space = b' xml:space="preserve"' * (source.attributes.get("space") == "preserve")
            opening = tags_of(self, target)[0] if target else b"<" + name + space + b">"
            if self.is_second:
                tag = with_attribute(self.data[segment.start : segment.content_start], "state", "translated")
                yield Edit(
                    segment.start, segment.content_start, [with_attribute(tag, "subState", "nmtserve:needs-review")]
                )
            else:
                opening = with_attribute(opening, "state", "needs-review-translation")
            pieces: list[Piece] = [opening, partial(written, codes, message, copy), b"</" + name + b">"]
            if target:
                yield Edit(target.start, target.end, pieces)
            else:
                yield Edit(source.end, source.end, [space_before(self.data, source.start), *pieces])
        if not entry.messages:
            self._catalogue.keep(*(source.text for _, source in self._segments(unit)))
            return
        self._catalogue.entries.append(entry)
        yield self._note(unit, entry)

    def _is_translated(self, segment: Element, target: Element, source: str) -> bool:
        state = (segment if self.is_second else target).attributes.get("state")
        text = text_of(self, target, Codes())
        return bool(text.strip()) and not self._catalogue.renews and not (state in UNTRANSLATED and text == source)

    def _note(self, unit: Element, entry: Entry) -> Edit:
        prefix, notes = self.prefix(unit).decode(), child(unit, "notes")
        tag = f'<{prefix}note {"category" if self.is_second else "from"}="nmtserve">{{}}</{prefix}note>'
        if self.is_second and not notes:
            after = next(each for each in unit.children if each.name in ("originalData", "segment", "ignorable"))
            tag = f"<{prefix}notes>{tag}</{prefix}notes>" + space_before(self.data, after.start).decode()
            place = after.start
        else:
            holder = notes if notes and notes.children else unit
            own = [each for each in holder.children if each.name in ("source", "seg-source", "target", "note")][-1]
            tag, place = space_before(self.data, own.start).decode() + tag, own.end
        return Edit(place, place, [lambda: tag.format(entry.warnings).encode() if entry.warnings else b""])


def written(codes: Codes, message: Message, copy: Callable[[bytes], bytes]) -> bytes:
    return codes.written(message.text, escaped, copy)
