"""XLIFF 1.2 and 2."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import Catalogue, Edit, Entry, Piece, read_output, space_before, spliced
from nmtserve.documents.catalogues.elements import (
    Codes,
    child,
    content_of,
    insertions,
    keyed,
    namespaces_for,
    removal,
    tags_of,
    with_attribute,
)
from nmtserve.documents.catalogues.history import History, Place, Verdict
from nmtserve.documents.catalogues.message import CatalogueMessage, Syntax
from nmtserve.documents.catalogues.xliff_inline import text_of, with_unique_ids
from nmtserve.documents.catalogues.xliff_notes import Earlier, annotations, notes_lacking
from nmtserve.documents.digest import digest
from nmtserve.documents.part import Element, Part, escaped

UNITS, CONTAINERS = ("trans-unit", "unit"), ("file", "body", "group")
CONTENT = "source", "seg-source", "target", "originalData", "segment", "ignorable"  # of a unit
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
    if existing:
        edits = [*source.updates(source.root, base, base.root, Place(), inherited=True)]
    else:
        edits = [*source.fill(source.root, Place())]
    if edits or not existing:
        edits += [namespaces_for(source, base), *base.language_edits(base.root)]
    catalogue.pieces = spliced(base.data, edits)


def key_of(element: Element) -> Hashable:
    if element.name not in (*UNITS, *CONTAINERS):
        return None
    return element.name, element.attributes.get("id") or element.attributes.get("original")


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

    def fill(self, element: Element, place: Place, inherited: bool = True) -> Iterator[Edit]:
        """Yield the changes that give targets to an element of the source."""
        wanted = is_wanted(element, inherited)
        if element.name in UNITS:
            yield from self._fill_unit(element, place, History()) if wanted else ()
            return
        for key, member in keyed(element, key_of).items():
            yield from self.fill(member, self._member_place(member, key, place), wanted)

    def updates(
        self, parent: Element, old: "Xliff", counterpart: Element, place: Place, inherited: bool
    ) -> Iterator[Edit]:
        """Yield the changes to an element that the output has too."""
        wanted, present, inherited = keyed(parent, key_of), keyed(counterpart, key_of), is_wanted(parent, inherited)
        if parent is self.root and len(wanted) == len(present) == 1:  # tools rename a file
            present = dict(zip(wanted, present.values(), strict=True))
        missing: dict[Hashable, list[Piece] | None] = dict.fromkeys(wanted)
        for key, member in wanted.items():
            member_place = self._member_place(member, key, place)
            if not (other := present.get(key)):
                edits = [*self.language_edits(member), *self.fill(member, member_place, inherited)]
                missing[key] = spliced(self.data, edits, member.start, member.end)
            elif member.name not in UNITS:
                yield from self.updates(member, old, other, member_place, inherited)
            elif self._sources(member) != old._sources(other):
                yield from self._renew_unit(member, old, other, member_place, is_wanted(member, inherited))
            elif is_wanted(other, is_wanted(member, inherited)):
                yield from old._fill_unit(other, member_place, self._catalogue.history)
        gap = next((space_before(self.data, member.start) for member in wanted.values()), b"")
        yield from insertions(old, counterpart, present, missing, gap)

    def _member_place(self, element: Element, key: Hashable, parent: Place) -> Place:
        if element.name == "body" or (element.name == "file" and len(self.root.children) == 1):
            return parent
        return parent.member(digest(repr(key)), label=element.attributes.get("id", "") if element.name in UNITS else "")

    def _segments(self, unit: Element) -> Iterator[tuple[Element, Element]]:
        """Each with its source."""
        for segment in [each for each in unit.children if each.name == "segment"] if self.is_second else [unit]:
            if source := child(segment, "seg-source") or child(segment, "source"):
                yield segment, source

    def _sources(self, unit: Element) -> list[str]:
        return [signature_of(source) for _, source in self._segments(unit)]

    def _fill_unit(self, unit: Element, place: Place, history: History) -> Iterator[Edit]:
        entry, copy = Entry(place.label), with_unique_ids() if self.is_second else bytes
        earlier = []
        for number, (segment, source) in enumerate(self._segments(unit)):
            segment_place = place.member(str(number), label="")
            verdict = self._judge(history, segment_place, segment, signature_of(source))
            if verdict is Verdict.OUTDATED_AND_PERSONS:
                earlier.append(Earlier(None, child(segment, "target")))
            if verdict is not Verdict.CURRENT:
                yield from self._fill_segment(entry, segment_place, segment, source, copy)
        if self._count(entry, unit):
            yield from annotations(self, self.is_second, unit, entry, earlier, [])

    def _renew_unit(self, unit: Element, old: "Xliff", other: Element, place: Place, wanted: bool) -> Iterator[Edit]:
        """Give the output's unit the new source. Its notes stay, and so does each segment whose source is the same."""
        history, entry = self._catalogue.history, Entry(place.label)
        copy = with_unique_ids() if self.is_second else bytes
        unpaired, sources = dict(enumerate(old._segments(other))), self._sources(unit)
        numbers = {signature: number for number, signature in enumerate(old._sources(other))}
        formers = [numbers.pop(signature, None) for signature in sources]
        edits, earlier = list[Edit](), []

        def judge(former: int, number: int, has_changed: bool) -> tuple[Element, Verdict]:
            old_segment, old_source = unpaired.pop(former)
            former_key = place.member(str(former)).former_key
            segment_place = place.member(str(number), label="")._replace(former_key=former_key)
            verdict = old._judge(history, segment_place, old_segment, sources[number] if sources else "", has_changed)
            if verdict is Verdict.OUTDATED_AND_PERSONS:
                earlier.append(Earlier(old_source, child(old_segment, "target")))
            return old_segment, verdict

        renewed = []
        for number, (segment, source) in enumerate(self._segments(unit)):
            if (former := formers[number]) is not None:
                old_segment, verdict = judge(former, number, has_changed=False)
                if verdict is Verdict.CURRENT:
                    edits.append(Edit(segment.start, segment.end, [old.data[old_segment.start : old_segment.end]]))
                    continue
            renewed.append(number)
            if wanted and not self._is_translated(segment):
                edits += self._fill_segment(entry, place.member(str(number), label=""), segment, source, copy)
        for former in [*unpaired]:
            judge(former, former if former in renewed else next(iter(renewed), 0), has_changed=True)

        self._count(entry, unit)
        new_content, old_content = content_elements(unit), content_elements(other)
        if not (new_content and old_content):
            raise InvalidInput(f"The unit {place.label!r} has no source in one of the two files.")
        pieces = spliced(self.data, edits, new_content[0].start, new_content[-1].end)
        yield Edit(old_content[0].start, old_content[0].end, pieces)
        yield from (removal(old, element) for element in old_content[1:])
        new_notes = [self.data[note.start : note.end] for note in notes_lacking(unit, other)]
        yield from annotations(old, self.is_second, other, entry, earlier, new_notes)

    def _count(self, entry: Entry, unit: Element) -> bool:
        """Count the unit as translated or as kept, and return whether it is the former."""
        if entry.messages:
            self._catalogue.entries.append(entry)
        else:
            self._catalogue.keep(*(source.text for _, source in self._segments(unit)))
        return bool(entry.messages)

    def _fill_segment(
        self, entry: Entry, place: Place, segment: Element, source: Element, copy: Callable[[bytes], bytes]
    ) -> Iterator[Edit]:
        target, codes = child(segment, "target"), Codes()
        if not (text := text_of(self, source, codes)).strip():
            return
        # Apple's strings are printf's.
        message = self._catalogue.add(entry, place, text, Syntax(may_number="%@" in text, is_icu=True))
        name = self.prefix(source) + b"target"
        space = b' xml:space="preserve"' * (source.attributes.get("space") == "preserve")
        opening = tags_of(self, target)[0] if target else b"<" + name + space + b">"
        if self.is_second:
            tag = with_attribute(self.data[segment.start : segment.content_start], "state", "translated")
            yield Edit(segment.start, segment.content_start, [with_attribute(tag, "subState", "nmtserve:needs-review")])
        else:
            opening = with_attribute(opening, "state", "needs-review-translation")
        pieces: list[Piece] = [opening, partial(written, codes, message, copy), b"</" + name + b">"]
        if target:
            yield Edit(target.start, target.end, pieces)
        else:
            yield Edit(source.end, source.end, [space_before(self.data, source.start), *pieces])

    def _judge(
        self, history: History, place: Place, segment: Element, source: str, has_changed: bool = False
    ) -> Verdict:
        """A segment that has no translation counts as outdated."""
        target = child(segment, "target")
        if not (target and self._is_translated(segment)):
            return Verdict.OUTDATED
        holder = segment if self.is_second else target
        states = holder.attributes.get("state"), holder.attributes.get("subState"), segment.attributes.get("approved")
        return history.judge(place, source, content_of(self, target), " ".join(filter(None, states)), has_changed)

    def _is_translated(self, segment: Element) -> bool:
        source, target = child(segment, "seg-source") or child(segment, "source"), child(segment, "target")
        if not (source and target) or self._catalogue.renews:
            return False
        state = (segment if self.is_second else target).attributes.get("state")
        text = text_of(self, target, Codes())
        return bool(text.strip()) and not (state in UNTRANSLATED and text == text_of(self, source, Codes()))


def signature_of(source: Element) -> str:
    """Return what a source says, however a tool has spelt it."""
    parts = []
    for element in source.walk():
        text = "".join(part if isinstance(part, str) else "\0" for part in element.content)
        parts.append((element.name, element.attributes.get("id"), text.split()))
    return repr(parts)


def content_elements(unit: Element) -> list[Element]:
    return [element for element in unit.children if element.name in CONTENT]


def written(codes: Codes, message: CatalogueMessage, copy: Callable[[bytes], bytes]) -> bytes:
    return codes.written(message.text, escaped, copy)
