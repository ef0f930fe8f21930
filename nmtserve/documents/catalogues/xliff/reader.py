"""Walks the files, groups and units of the source, beside those of an existing output."""

from collections.abc import Hashable, Iterator

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.edits import Chunk, Edit, space_before, spliced
from nmtserve.documents.catalogues.elements import children_by_key, insertions, namespace_additions
from nmtserve.documents.catalogues.history import History, Place
from nmtserve.documents.catalogues.xliff.file import XliffFile
from nmtserve.documents.catalogues.xliff.units import UnitTranslation
from nmtserve.documents.digest import digest
from nmtserve.documents.existing_output import read_output
from nmtserve.documents.part import Element

UNITS = "trans-unit", "unit"
CONTAINERS = "file", "body", "group"


def read_xliff(catalogue: Catalogue, data: bytes, existing: bytes | None) -> None:
    source = XliffFile(data)
    catalogue.source = catalogue.source or source.source_language
    output = read_output(XliffFile, existing) if existing else source
    if output.is_version_2 != source.is_version_2:
        raise InvalidInput("The output has another version of XLIFF. --overwrite replaces it.")
    if not catalogue.renews and output.has_targets:
        for language in output.target_languages:
            catalogue.check_language(language)

    walk = XliffWalk(catalogue, source, output)
    if existing:
        edits = list(walk.output_edits(source.root, output.root, Place(), is_in_wanted=True))
    else:
        edits = list(walk.source_edits(source.root, Place(), is_in_wanted=True))
    if edits or not existing:
        edits.append(namespace_additions(source, output))
        edits += output.language_edits(output.root, catalogue.target)
    catalogue.chunks = spliced(output.data, edits)


def key_of(element: Element) -> Hashable:
    if element.name not in (*UNITS, *CONTAINERS):
        return None
    return element.name, element.attributes.get("id") or element.attributes.get("original")


def is_wanted(element: Element, is_in_wanted: bool) -> bool:
    """Return whether an element is to be translated. Without a `translate` of its own, it is if its parent is."""
    translate = element.attributes.get("translate")
    return is_in_wanted if translate is None else translate != "no"


class XliffWalk:
    def __init__(self, catalogue: Catalogue, source: XliffFile, output: XliffFile) -> None:
        self._catalogue = catalogue
        self._source = source
        self._output = output
        self._has_one_file = len(source.root.children) == 1

    def source_edits(self, element: Element, place: Place, is_in_wanted: bool) -> Iterator[Edit]:
        """Yield the edits to the source that give an element its targets."""
        wanted = is_wanted(element, is_in_wanted)
        if element.name not in UNITS:
            for key, child in children_by_key(element, key_of).items():
                yield from self.source_edits(child, self._place_of(child, key, place), wanted)
        elif wanted:
            yield from UnitTranslation(self._catalogue, self._source, element, place).edits_in_place(History())

    def output_edits(
        self, container: Element, counterpart: Element, place: Place, is_in_wanted: bool
    ) -> Iterator[Edit]:
        """Yield the edits to the output that bring its counterpart of a container up to date."""
        wanted = is_wanted(container, is_in_wanted)
        children = children_by_key(container, key_of)
        present = children_by_key(counterpart, key_of)
        if container is self._source.root and len(children) == len(present) == 1:  # tools rename a file
            present = dict(zip(children, present.values(), strict=True))

        missing: dict[Hashable, list[Chunk] | None] = dict.fromkeys(children)
        for key, child in children.items():
            child_place = self._place_of(child, key, place)
            if key not in present:
                missing[key] = self._translated_copy(child, child_place, wanted)
            elif child.name in UNITS:
                yield from self._unit_edits(child, present[key], child_place, is_wanted(child, wanted))
            else:
                yield from self.output_edits(child, present[key], child_place, wanted)
        gap = next((space_before(self._source.data, child.start) for child in children.values()), b"")
        yield from insertions(self._output, counterpart, present, missing, gap)

    def _translated_copy(self, element: Element, place: Place, is_in_wanted: bool) -> list[Chunk]:
        edits = list(self._source.language_edits(element, self._catalogue.target))
        edits += self.source_edits(element, place, is_in_wanted)
        return spliced(self._source.data, edits, element.start, element.end)

    def _unit_edits(self, unit: Element, old_unit: Element, place: Place, wanted: bool) -> Iterator[Edit]:
        signatures = [segment.signature for segment in self._source.segments_of(unit)]
        old_signatures = [segment.signature for segment in self._output.segments_of(old_unit)]
        if signatures != old_signatures:
            translation = UnitTranslation(self._catalogue, self._source, unit, place)
            yield from translation.edits_to_replace(self._output, old_unit, wanted)
        elif is_wanted(old_unit, wanted):
            translation = UnitTranslation(self._catalogue, self._output, old_unit, place)
            yield from translation.edits_in_place(self._catalogue.history)

    def _place_of(self, element: Element, key: Hashable, parent: Place) -> Place:
        if element.name == "body" or (element.name == "file" and self._has_one_file):
            return parent
        label = element.attributes.get("id", "") if element.name in UNITS else ""
        return parent.member(digest(repr(key)), label=label)
