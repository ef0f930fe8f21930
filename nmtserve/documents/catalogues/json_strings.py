"""JSON as i18next and its like have it, and Flutter's ARB."""

import re
from collections.abc import Iterator
from itertools import pairwise

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import (
    Catalogue,
    Edit,
    Piece,
    read_output,
    space_before,
    spliced,
    with_neighbours,
)
from nmtserve.documents.catalogues.history import Place
from nmtserve.documents.catalogues.json_plurals import Member, target_members
from nmtserve.documents.catalogues.json_syntax import JsonValue, content_of, quoted, read_values, text_at, value_at
from nmtserve.documents.catalogues.message import Syntax

LOCALE = "@@locale"
# Browser extensions and FormatJS describe each message in an object, of which only this is shown.
SHOWN, DESCRIBING = {"message", "defaultMessage", "string"}, {"description", "placeholders", "id", "developer_comment"}
ALTERNATIVES = re.compile(r"( \| )")  # vue-i18n's plurals


def read_json(catalogue: Catalogue, data: bytes, existing: bytes | None, is_arb: bool = False) -> None:
    root = read_values(data)
    catalogue.source = catalogue.source or text_at(root, LOCALE)
    reader = JsonReader(catalogue, data, root, is_arb)
    if existing:
        old = read_output(read_values, existing)
        catalogue.check_language(text_at(old, LOCALE))
        if existing[old.start] != data[root.start]:
            raise InvalidInput("One of the source and the output is a list, and the other an object.")
        reader.indent_as(existing, old)
        catalogue.pieces = spliced(existing, reader.updates(Member(root), existing, old, Place()))
    else:
        catalogue.pieces = [data[: root.start], *reader.fresh(Member(root), Place()), data[root.end :]]


def is_metadata(key: str | int) -> bool:
    return str(key).startswith(("@", "$schema"))


class JsonReader:
    def __init__(self, catalogue: Catalogue, data: bytes, root: JsonValue, is_arb: bool) -> None:
        self._catalogue, self._data, self._root, self._is_arb = catalogue, data, root, is_arb
        self._indents = b"", b""
        # A `message` and a `description` side by side are both shown, unless the whole file is like that.
        records = [(each.children or {}).keys() for key, each in (root.children or {}).items() if not is_metadata(key)]
        self._has_records = all(len(keys & SHOWN) == 1 and keys <= SHOWN | DESCRIBING for keys in records)

    def indent_as(self, existing: bytes, old: JsonValue) -> None:
        self._indents = first_gap(self._data, self._root), first_gap(existing, old)

    def fresh(self, member: Member, place: Place) -> list[Piece]:
        value = member.value
        if value.text:
            return self._translated(value.text, member, place)
        if not value.children:
            return [self._copy(value.start, value.end)]
        children, pieces = [*value.children.values()], list[Piece]()
        # What lies before each member is kept, with the blank lines that group them.
        ends = {id(child): before.end for before, child in pairwise(children)}
        separator = b"," + space_before(self._data, children[-1].head)
        for key, own in self._members(value).items():
            start = ends.pop(id(own.value), None)
            gap = self._data[start : own.value.head] if start else separator
            is_plain = gap.strip() == b","  # it is not beside a key that comes twice
            pieces += self._indented(gap if is_plain else separator), *self._member(key, own, value, place)
        opening = (
            self._data[value.start : value.start + 1]
            + self._data[value.start + 1 : children[0].head].partition(b'"')[0]
        )
        last = max(child.end for child in children)
        return [self._indented(opening), *pieces[1:], self._copy(last, value.end)]

    def updates(self, member: Member, existing: bytes, old: JsonValue, place: Place) -> Iterator[Edit]:
        """Yield the changes to a value that the output has already."""
        source = member.value
        is_same_kind = old.children is not None and existing[old.start] == self._data[source.start]
        if is_same_kind and existing[old.start] == ord("["):
            yield from self._list_updates(source, existing, old, place)
        elif is_same_kind:
            yield from self._object_updates(source, existing, old, place)
        elif self._is_outdated(source, existing, old, place):
            yield Edit(old.start, old.end, self.fresh(member, place))
        elif source.text:
            self._catalogue.keep(source.text)

    def _is_outdated(self, source: JsonValue, existing: bytes, old: JsonValue, place: Place) -> bool:
        if source.text and (old.text == "" or existing[old.start : old.end] == b"null"):
            return True
        return not self._catalogue.history.is_current(place, content_of(self._data, source), content_of(existing, old))

    def _object_updates(self, source: JsonValue, existing: bytes, old: JsonValue, place: Place) -> Iterator[Edit]:
        assert old.children is not None
        members, added = self._members(source), set[str | int]()
        first = next(iter(old.children.values()), None)
        gap = first_gap(existing, old) if first else self._indented(first_gap(self._data, source))
        for key, before in with_neighbours(members, old.children):
            member, present = members[key], old.children.get(key)
            if present is None and (not is_metadata(key) or str(key)[1:] in added):
                pieces = self._member(key, member, source, place)
                if before:
                    yield Edit(before.end, before.end, [b"," + gap, *pieces])
                elif first:
                    yield Edit(first.head, first.head, [*pieces, b"," + gap])
                else:
                    yield Edit(old.start + 1, old.start + 1, [b"," * bool(added) + gap, *pieces])
                added.add(key)
            elif present is None or self._is_hidden(key, source):
                continue
            elif (noted := value_at(old, f"@{key}", "source_text")) and noted.text not in (None, member.value.text):
                yield from self._renewal(member, existing, present, noted, place.member(str(key)))
            else:
                yield from self.updates(member, existing, present, place.member(str(key)))
        if added and not first:
            yield Edit(old.start + 1, old.end - 1, [self._indented(space_before(self._data, source.end - 1))])

    def _renewal(
        self, member: Member, existing: bytes, old: JsonValue, noted: JsonValue, place: Place
    ) -> Iterator[Edit]:
        """Yield the changes to an entry of ARB whose `source_text` is no longer its source."""
        source = content_of(self._data, member.value)
        self._catalogue.history.judge(place, source, content_of(existing, old), has_changed=True)
        yield Edit(old.start, old.end, self.fresh(member, place))
        yield Edit(noted.start, noted.end, [quoted(source)])

    def _list_updates(self, source: JsonValue, existing: bytes, old: JsonValue, place: Place) -> Iterator[Edit]:
        sources, present = [*(source.children or {}).values()], [*(old.children or {}).values()]
        items, further = self._catalogue.history.arrange(
            place,
            [content_of(self._data, value) for value in sources],
            [content_of(existing, value) for value in present],
        )
        if [*(item.position for item in items), *further] == [*range(len(present))]:
            for value, old_value, item in zip(sources, present, items, strict=False):
                yield from self.updates(Member(value), existing, old_value, item.place)
            return

        arranged = []
        for value, item in zip(sources, items, strict=True):
            if item.position is None:
                arranged.append(self.fresh(Member(value), item.place))
            else:
                old_value = present[item.position]
                edits = self.updates(Member(value), existing, old_value, item.place)
                arranged.append(spliced(existing, edits, old_value.start, old_value.end))
        arranged += [[existing[present[index].start : present[index].end]] for index in further]
        opening, separator, closing = (
            list_layout(existing, old) if present else map(self._indented, list_layout(self._data, source))
        )
        pieces = [piece for value_pieces in arranged for piece in (separator, *value_pieces)]
        yield Edit(old.start, old.end, [opening, *pieces[1:], closing] if pieces else [b"[]"])

    def _members(self, parent: JsonValue) -> dict[str | int, Member]:
        children = parent.children or {}
        if not self._is_arb:
            return target_members(self._catalogue, children)
        members = {key: Member(value) for key, value in children.items()}
        if parent is self._root and LOCALE not in members and members:
            return {LOCALE: next(iter(members.values())), **members}
        return members

    def _member(self, key: str | int, member: Member, parent: JsonValue, parent_place: Place) -> list[Piece]:
        value = member.value
        is_own = (parent.children or {}).get(key) is value
        name = self._data[value.head : value.key_end] if is_own else quoted(str(key))
        head = name + self._copy(value.key_end, value.start)
        if key == LOCALE:
            return [head, quoted(self._catalogue.target.replace("-", "_"))]
        if self._is_hidden(key, parent):
            return [head, self._copy(value.start, value.end)]
        if isinstance(key, int):
            return [head, *self.fresh(member, parent_place.item(key, content_of(self._data, value)))]
        return [head, *self.fresh(member, parent_place.member(key))]

    def _is_hidden(self, key: str | int, parent: JsonValue) -> bool:
        return is_metadata(key) or (self._has_records and parent is not self._root and key in DESCRIBING)

    def _translated(self, text: str, member: Member, place: Place) -> list[Piece]:
        entry, syntax = self._catalogue.entry(place.label), Syntax(is_icu=True)
        parts = [text] if self._is_arb or "plural," in text or "select," in text else ALTERNATIVES.split(text)
        messages = [self._catalogue.add(entry, place, part, syntax, member.samples) for part in parts]

        def written() -> bytes:
            new = "".join(message.text for message in messages)
            return self._data[member.value.start : member.value.end] if new == text else quoted(new)

        return [written]

    def _copy(self, start: int, end: int) -> bytes:
        return self._indented(self._data[start:end])

    def _indented(self, space: bytes) -> bytes:
        """As the existing file is."""
        theirs, ours = self._indents
        unit, new_unit = theirs.lstrip(b"\r\n"), ours.lstrip(b"\r\n")
        if theirs == ours or not (b"\n" in theirs and b"\n" in ours and unit):
            return space
        newline = ours.removesuffix(new_unit)
        return re.sub(rb"\r?\n([ \t]*)", lambda found: newline + new_unit * (len(found[1]) // len(unit)), space)


def first_gap(data: bytes, parent: JsonValue) -> bytes:
    return next((space_before(data, child.head) for child in (parent.children or {}).values()), b"")


def list_layout(data: bytes, parent: JsonValue) -> tuple[bytes, bytes, bytes]:
    """Return what stands before, between and after the items of a list that has some."""
    items = [*(parent.children or {}).values()]
    separator = b"," + (space_before(data, items[-1].start) or b" " * (len(items) == 1))
    return data[parent.start : items[0].start], separator, data[items[-1].end : parent.end]
