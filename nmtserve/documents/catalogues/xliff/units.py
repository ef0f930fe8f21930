"""Gives a unit the targets that it lacks, or has outdated."""

from collections.abc import Iterator

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import Catalogue, Entry
from nmtserve.documents.catalogues.edits import Chunk, Edit, insertion, space_before, spliced
from nmtserve.documents.catalogues.elements import bytes_of, content_of, markup_of, removal, tags_of, with_attribute
from nmtserve.documents.catalogues.history import History, Place, Verdict
from nmtserve.documents.catalogues.message import Syntax
from nmtserve.documents.catalogues.stand_ins import spelt
from nmtserve.documents.catalogues.xliff.file import XliffFile, XliffSegment
from nmtserve.documents.catalogues.xliff.inline import UniqueIds, pieces_of
from nmtserve.documents.catalogues.xliff.notes import EarlierVersion, UnitNotes, notes_lacking
from nmtserve.documents.part import Element, escape_text

CONTENT = "source", "seg-source", "target", "originalData", "segment", "ignorable"  # of a unit, as against its notes


class UnitTranslation:
    """One unit of a file, and the entry that it becomes."""

    def __init__(self, catalogue: Catalogue, file: XliffFile, unit: Element, place: Place) -> None:
        self._catalogue = catalogue
        self._file = file
        self._unit = unit
        self._place = place
        self._segments = file.segments_of(unit)
        self._entry = Entry(place.label)
        self._earlier: list[EarlierVersion] = []
        self._copy_code = UniqueIds().copy if file.is_version_2 else bytes

    def edits_in_place(self, history: History) -> Iterator[Edit]:
        """Yield the edits to the unit's own file."""
        for number, segment in enumerate(self._segments):
            verdict = self._judge(history, self._file, segment, self._place_of(number), segment.signature)
            if verdict is Verdict.OUTDATED_AND_PERSONS:
                self._earlier.append(EarlierVersion(None, segment.target))
            if verdict is not Verdict.CURRENT:
                yield from self._new_target(number)
        self._count()
        if self._entry.messages:
            yield from UnitNotes(self._file, self._unit, self._entry, self._earlier).edits()

    def edits_to_replace(self, output: XliffFile, old_unit: Element, is_wanted: bool) -> Iterator[Edit]:
        """Yield the edits that give the output's unit, whose source was another, this one's content. Its notes stay."""
        content_edits = list(self._edits_with_old_targets(output, old_unit, is_wanted))
        self._count()

        new_content = content_elements(self._unit)
        old_content = content_elements(old_unit)
        if not (new_content and old_content):
            raise InvalidInput(f"The unit {self._place.label!r} has no source in one of the two files.")
        chunks = spliced(self._file.data, content_edits, new_content[0].start, new_content[-1].end)
        yield Edit(old_content[0].start, old_content[0].end, chunks)
        yield from (removal(output, element) for element in old_content[1:])

        copied_notes = [bytes_of(self._file, note) for note in notes_lacking(self._unit, old_unit)]
        yield from UnitNotes(output, old_unit, self._entry, self._earlier, copied_notes).edits()

    def _edits_with_old_targets(self, output: XliffFile, old_unit: Element, is_wanted: bool) -> Iterator[Edit]:
        """Yield edits to this unit: a segment is taken from the output if that has its source, and else translated."""
        unpaired = dict(enumerate(output.segments_of(old_unit)))
        old_numbers = {segment.signature: old_number for old_number, segment in unpaired.items()}
        renewed = []
        for number, segment in enumerate(self._segments):
            old_number = old_numbers.pop(segment.signature, None)
            if old_number is not None:
                old_segment = unpaired.pop(old_number)
                if self._judge_old(output, old_segment, old_number, number, has_changed=False) is Verdict.CURRENT:
                    yield Edit(segment.element.start, segment.element.end, [bytes_of(output, old_segment.element)])
                    continue
            renewed.append(number)
            if is_wanted and not self._is_translated(self._file, segment):
                yield from self._new_target(number)

        # The wording of a segment that is gone passes to one that has taken its place.
        for old_number, old_segment in unpaired.items():
            heir = old_number if old_number in renewed else next(iter(renewed), 0)
            self._judge_old(output, old_segment, old_number, heir, has_changed=True)

    def _judge_old(
        self, output: XliffFile, old_segment: XliffSegment, old_number: int, number: int, has_changed: bool
    ) -> Verdict:
        """Judge a segment of the output as the translation of this unit's segment with that number."""
        place = self._place_of(number)._replace(former_key=self._place_of(old_number).former_key)
        signature = self._segments[number].signature if self._segments else ""
        verdict = self._judge(self._catalogue.history, output, old_segment, place, signature, has_changed=has_changed)
        if verdict is Verdict.OUTDATED_AND_PERSONS:
            self._earlier.append(EarlierVersion(old_segment.source, old_segment.target))
        return verdict

    def _judge(
        self,
        history: History,
        file: XliffFile,
        segment: XliffSegment,
        place: Place,
        signature: str,
        *,
        has_changed: bool = False,
    ) -> Verdict:
        """Judge a segment's target. One that is missing counts as outdated."""
        if not (segment.target and self._is_translated(file, segment)):
            return Verdict.OUTDATED
        return history.judge(place, signature, content_of(file, segment.target), file.state_of(segment), has_changed)

    def _is_translated(self, file: XliffFile, segment: XliffSegment) -> bool:
        return not self._catalogue.renews and file.is_translated(segment)

    def _new_target(self, number: int) -> Iterator[Edit]:
        """Yield the edits that give a segment a translation, marked as in need of review."""
        file = self._file
        element, source, target = self._segments[number]
        pieces = pieces_of(file, source)
        text = spelt(pieces)
        if not text.strip():
            return
        syntax = Syntax(may_number="%@" in text, is_icu=True)  # Apple's strings are printf's
        message = self._catalogue.add(self._entry, self._place_of(number), pieces, syntax)

        name = file.prefix(source) + b"target"
        space = b' xml:space="preserve"' if source.attributes.get("space") == "preserve" else b""
        opening = tags_of(file, target)[0] if target else b"<" + name + space + b">"
        if file.is_version_2:
            tag = with_attribute(file.data[element.start : element.content_start], "state", "translated")
            yield Edit(element.start, element.content_start, [with_attribute(tag, "subState", "nmtserve:needs-review")])
        else:
            opening = with_attribute(opening, "state", "needs-review-translation")

        chunks: list[Chunk] = [
            opening,
            lambda: markup_of(message.pieces, escape_text, self._copy_code),
            b"</" + name + b">",
        ]
        if target:
            yield Edit(target.start, target.end, chunks)
        else:
            yield insertion(source.end, space_before(file.data, source.start), *chunks)

    def _place_of(self, number: int) -> Place:
        return self._place.member(str(number), label="")

    def _count(self) -> None:
        self._catalogue.count(self._entry, *(segment.source.text for segment in self._segments))


def content_elements(unit: Element) -> list[Element]:
    return [element for element in unit.children if element.name in CONTENT]
