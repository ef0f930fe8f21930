"""What an XLIFF unit says about its new translation: the warnings, and the wording that a person had before."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nmtserve.documents.catalogues.catalogue import Entry
from nmtserve.documents.catalogues.edits import Edit, insertion, space_before
from nmtserve.documents.catalogues.elements import bytes_of, child_named, content_of, removal, tags_of, with_attribute
from nmtserve.documents.catalogues.xliff.file import XliffFile
from nmtserve.documents.part import Element, escape_text

WARNING, PREVIOUS = "nmtserve", "nmtserve:previous"  # who a note is from, or its category
AFTER_NOTES = "originalData", "segment", "ignorable"  # in a unit of version 2


class EarlierVersion(NamedTuple):
    """A person's translation that is being replaced."""

    source: Element | None  # if the file still has the one that it was made from
    target: Element | None


def notes_of(unit: Element) -> list[Element]:
    holder = child_named(unit, "notes") or unit
    return [element for element in holder.children if element.name == "note"]


def notes_lacking(source_unit: Element, output_unit: Element) -> list[Element]:
    """Return the source's notes that the output does not have."""
    present = {note.text.strip() for note in notes_of(output_unit)}
    return [note for note in notes_of(source_unit) if note.text.strip() not in present]


class UnitNotes:
    """The notes of a unit that gets a new target."""

    def __init__(
        self,
        file: XliffFile,
        unit: Element,
        entry: Entry,
        earlier: Sequence[EarlierVersion],
        copied_notes: Sequence[bytes] = (),
    ) -> None:
        self._file = file
        self._unit = unit
        self._entry = entry
        self._earlier = earlier
        self._copied_notes = copied_notes
        self._prefix = file.prefix(unit).decode()
        self._author_attribute = "category" if file.is_version_2 else "from"
        self._old_warnings = [note for note in notes_of(unit) if note.attributes.get(self._author_attribute) == WARNING]
        self._gap = space_before(file.data, unit.children[0].start)

    def edits(self) -> Iterator[Edit]:
        return self._edits_for_version_2() if self._file.is_version_2 else self._edits_for_version_1()

    def _edits_for_version_1(self) -> Iterator[Edit]:
        unit = self._unit
        yield from (removal(self._file, note) for note in self._old_warnings)
        before_alternatives = max(element.end for element in unit.children if element.name != "alt-trans")
        yield insertion(before_alternatives, lambda: self._new_notes(self._gap))
        yield insertion(unit.children[-1].end, *(self._gap + self._alternative(version) for version in self._earlier))
        if unit.attributes.get("approved") == "yes":
            opening, _ = tags_of(self._file, unit)
            yield Edit(unit.start, unit.content_start, [with_attribute(opening, "approved", "no")])

    def _edits_for_version_2(self) -> Iterator[Edit]:
        notes = child_named(self._unit, "notes")
        if notes and len(notes.children) > len(self._old_warnings):
            yield from (removal(self._file, note) for note in self._old_warnings)
            last = notes.children[-1]
            yield insertion(last.end, lambda: self._new_notes(space_before(self._file.data, last.start)))
            return

        # The schema allows no empty <notes>, so that is written only if it gets some.
        if notes:
            yield removal(self._file, notes)
        start = next(element.start for element in self._unit.children if element.name in AFTER_NOTES)
        yield insertion(start, self._new_notes_element)

    def _new_notes_element(self) -> bytes:
        notes = self._new_notes(gap=b"")
        return self._element("notes", notes) + self._gap if notes else b""

    def _new_notes(self, gap: bytes) -> bytes:
        notes = list(self._copied_notes)
        if self._file.is_version_2:  # which has no element for an earlier version
            notes += [self._note(PREVIOUS, self._in_words(version)) for version in self._earlier]
        if self._entry.warnings:
            notes.append(self._note(WARNING, self._entry.warnings))
        return b"".join(gap + note for note in notes)

    def _note(self, author: str, text: str) -> bytes:
        return self._element("note", escape_text(text), f' {self._author_attribute}="{author}"')

    def _alternative(self, version: EarlierVersion) -> bytes:
        elements = [element for element in version if element and element.name != "seg-source"]
        content = b"".join(bytes_of(self._file, element) for element in elements)
        return self._element("alt-trans", content, ' alttranstype="previous-version"')

    def _element(self, name: str, content: bytes, attributes: str = "") -> bytes:
        return f"<{self._prefix}{name}{attributes}>".encode() + content + f"</{self._prefix}{name}>".encode()

    def _in_words(self, version: EarlierVersion) -> str:
        """Return the source and the target as text for a note, with any inline codes spelt out."""
        elements = [element for element in version if element]
        return " → ".join(content_of(self._file, element) if element.children else element.text for element in elements)
