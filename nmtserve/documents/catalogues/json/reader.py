"""Finds the values of a JSON catalogue that the output lacks, or has outdated."""

from collections.abc import Iterator

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.edits import Chunk, Edit, insertion, space_before, spliced, with_predecessors
from nmtserve.documents.catalogues.history import Place
from nmtserve.documents.catalogues.json.layout import Indentation, ListLayout, first_gap, list_layout
from nmtserve.documents.catalogues.json.plurals import Member
from nmtserve.documents.catalogues.json.syntax import (
    JsonValue,
    Name,
    content_of,
    quoted,
    read_values,
    text_at,
    value_at,
)
from nmtserve.documents.catalogues.json.translation import LOCALE_KEY, ValueTranslator, is_metadata
from nmtserve.documents.existing_output import read_output


def read_json(catalogue: Catalogue, data: bytes, existing: bytes | None, is_arb: bool = False) -> None:
    root = read_values(data)
    catalogue.source = catalogue.source or text_at(root, LOCALE_KEY)
    translator = ValueTranslator(catalogue, data, root, is_arb)
    if not existing:
        catalogue.chunks = [data[: root.start], *translator.new_value(Member(root), Place()), data[root.end :]]
        return

    old_root = read_output(read_values, existing)
    catalogue.check_language(text_at(old_root, LOCALE_KEY))
    if old_root.kind != root.kind:
        raise InvalidInput("One of the source and the output is a list, and the other an object.")
    translator.indentation = Indentation(first_gap(data, root), first_gap(existing, old_root))
    edits = JsonUpdate(catalogue, translator, existing).edits(Member(root), old_root, Place())
    catalogue.chunks = spliced(existing, edits)


class JsonUpdate:
    """The changes to an existing output."""

    def __init__(self, catalogue: Catalogue, translator: ValueTranslator, output: bytes) -> None:
        self._catalogue = catalogue
        self._translator = translator
        self._source = translator.data
        self._output = output

    def edits(self, member: Member, old: JsonValue, place: Place) -> Iterator[Edit]:
        """Yield the changes to a value that the output has already."""
        source = member.value
        if source.kind == old.kind == "list":
            yield from self._list_edits(source, old, place)
        elif source.kind == old.kind == "object":
            yield from self._object_edits(source, old, place)
        elif self._is_outdated(source, old, place):
            yield Edit(old.start, old.end, self._translator.new_value(member, place))
        elif source.text:
            self._catalogue.keep(source.text)

    def _is_outdated(self, source: JsonValue, old: JsonValue, place: Place) -> bool:
        is_blank = old.text == "" or self._output[old.start : old.end] == b"null"
        if source.text and is_blank:
            return True
        history = self._catalogue.history
        return not history.is_current(place, content_of(self._source, source), content_of(self._output, old))

    def _object_edits(self, source: JsonValue, old: JsonValue, place: Place) -> Iterator[Edit]:
        members = self._translator.target_members(source)
        indented = self._translator.indentation.converted
        first = next(iter(old.members.values()), None)
        gap = first_gap(self._output, old) if first else indented(first_gap(self._source, source))

        added: set[Name] = set()
        for name, predecessor in with_predecessors(members, old.members):
            if name in old.members:
                if not self._translator.is_for_programs(name, source):
                    yield from self._member_edits(str(name), members[name], old, place)
                continue
            if is_metadata(name) and str(name)[1:] not in added:
                continue  # ARB's @name comes only with the message that it describes
            chunks = self._translator.new_member(name, members[name], source, place)
            if predecessor:
                yield insertion(predecessor.end, b",", gap, *chunks)
            elif first:
                yield insertion(first.key_start, *chunks, b",", gap)
            else:
                yield insertion(old.start + 1, b"," if added else b"", gap, *chunks)
            added.add(name)

        if added and not first:  # the closing brace of what was empty goes where the source has it
            yield Edit(old.start + 1, old.end - 1, [indented(space_before(self._source, source.end - 1))])

    def _member_edits(self, key: str, member: Member, old_parent: JsonValue, parent_place: Place) -> Iterator[Edit]:
        old = old_parent.members[key]
        place = parent_place.member(key)
        noted_source = value_at(old_parent, f"@{key}", "source_text")  # in ARB
        if not noted_source or noted_source.text in (None, member.value.text):
            yield from self.edits(member, old, place)
            return
        source = content_of(self._source, member.value)
        self._catalogue.history.judge(place, source, content_of(self._output, old), has_changed=True)
        yield Edit(old.start, old.end, self._translator.new_value(member, place))
        yield Edit(noted_source.start, noted_source.end, [quoted(source)])

    def _list_edits(self, source: JsonValue, old: JsonValue, place: Place) -> Iterator[Edit]:
        values = list(source.members.values())
        old_values = list(old.members.values())
        items, further = self._catalogue.history.arrange(
            place,
            sources=[content_of(self._source, value) for value in values],
            texts=[content_of(self._output, value) for value in old_values],
        )
        positions = [item.position for item in items]
        if [*positions, *further] == list(range(len(old_values))):  # nothing moves
            for value, old_value, item in zip(values, old_values, items, strict=False):
                yield from self.edits(Member(value), old_value, item.place)
            return

        layout = self._layout_of(source, old)
        chunks: list[Chunk] = []
        for value, item in zip(values, items, strict=True):
            chunks.append(layout.separator)
            if item.position is None:
                chunks += self._translator.new_value(Member(value), item.place)
            else:
                old_value = old_values[item.position]
                edits = self.edits(Member(value), old_value, item.place)
                chunks += spliced(self._output, edits, old_value.start, old_value.end)
        for index in further:
            chunks += [layout.separator, self._output[old_values[index].start : old_values[index].end]]
        yield Edit(old.start, old.end, [layout.opening, *chunks[1:], layout.closing] if chunks else [b"[]"])

    def _layout_of(self, source: JsonValue, old: JsonValue) -> ListLayout:
        if old.members:
            return list_layout(self._output, old)
        return ListLayout(*map(self._translator.indentation.converted, list_layout(self._source, source)))
