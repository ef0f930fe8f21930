"""JSON as i18next and its like have it, and Flutter's ARB."""

import re
from collections.abc import Iterator
from itertools import pairwise

from nmtserve.documents.catalogues.catalogue import (
    Catalogue,
    Edit,
    Piece,
    read_output,
    space_before,
    spliced,
    with_neighbours,
)
from nmtserve.documents.catalogues.json_plurals import Member, target_members
from nmtserve.documents.catalogues.json_syntax import Value, quoted, read_values
from nmtserve.documents.catalogues.message import Syntax

LOCALE = "@@locale"
# Browser extensions and FormatJS describe each message in an object, of which only this is shown.
SHOWN, DESCRIBING = {"message", "defaultMessage", "string"}, {"description", "placeholders", "id", "developer_comment"}
ALTERNATIVES = re.compile(r"( \| )")  # vue-i18n's plurals


def read_json(catalogue: Catalogue, data: bytes, existing: bytes | None, is_arb: bool = False) -> None:
    root = read_values(data)
    catalogue.source = catalogue.source or text_at(root, LOCALE)
    reader = Reader(catalogue, data, root, is_arb)
    if existing:
        old = read_output(read_values, existing)
        catalogue.check_language(text_at(old, LOCALE))
        reader.indent_as(existing, old)
        catalogue.pieces = spliced(existing, reader.updates(root, existing, old, ""))
    else:
        catalogue.pieces = [data[: root.start], *reader.fresh(Member(root), ""), data[root.end :]]


def text_at(value: Value | None, *keys: str) -> str | None:
    for key in keys:
        value = value.children.get(key) if value and value.children else None
    return value.text if value else None


def is_metadata(key: str | int) -> bool:
    return str(key).startswith(("@", "$schema"))


class Reader:
    def __init__(self, catalogue: Catalogue, data: bytes, root: Value, is_arb: bool) -> None:
        self._catalogue, self._data, self._root, self._is_arb = catalogue, data, root, is_arb
        self._indents = b"", b""
        # A `message` and a `description` side by side are both shown, unless the whole file is like that.
        records = [(each.children or {}).keys() for key, each in (root.children or {}).items() if not is_metadata(key)]
        self._has_records = all(len(keys & SHOWN) == 1 and keys <= SHOWN | DESCRIBING for keys in records)

    def indent_as(self, existing: bytes, old: Value) -> None:
        self._indents = first_gap(self._data, self._root), first_gap(existing, old)

    def fresh(self, member: Member, path: str) -> list[Piece]:
        value = member.value
        if value.text:
            return self._translated(value.text, member, path)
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
            pieces += self._indented(gap if is_plain else separator), *self._member(key, own, value, path)
        opening = (
            self._data[value.start : value.start + 1]
            + self._data[value.start + 1 : children[0].head].partition(b'"')[0]
        )
        last = max(child.end for child in children)
        return [self._indented(opening), *pieces[1:], self._copy(last, value.end)]

    def updates(self, source: Value, existing: bytes, old: Value, path: str) -> Iterator[Edit]:
        assert old.children is not None
        members, added = self._members(source), set[str | int]()
        first = next(iter(old.children.values()), None)
        gap = first_gap(existing, old) if first else self._indented(first_gap(self._data, source))
        for key, before in with_neighbours(members, old.children):
            member, own, place = members[key], old.children.get(key), f"{path}.{key}"
            if own is None and (not is_metadata(key) or str(key)[1:] in added):
                pieces = self._member(key, member, source, path)
                if before:
                    yield Edit(before.end, before.end, [b"," + gap, *pieces])
                elif first:
                    yield Edit(first.head, first.head, [*pieces, b"," + gap])
                else:
                    yield Edit(old.start + 1, old.start + 1, [b"," * bool(added) + gap, *pieces])
                added.add(key)
            elif own is None or self._is_hidden(key, source):
                continue
            elif (
                member.value.children
                and own.children is not None
                and existing[own.start] == self._data[member.value.start]
            ):
                yield from self.updates(member.value, existing, own, place)
            elif text := member.value.text:
                recorded = text_at(old, f"@{key}", "source_text")
                if own.text == "" or existing[own.start : own.end] == b"null" or recorded not in (None, text):
                    yield Edit(own.start, own.end, self.fresh(member, place))
                    if recorded is not None and (record := (old.children[f"@{key}"].children or {})["source_text"]):
                        yield Edit(record.start, record.end, [quoted(text)])
                else:
                    self._catalogue.keep(text)
        if added and not first:
            yield Edit(old.start + 1, old.end - 1, [self._indented(space_before(self._data, source.end - 1))])

    def _members(self, parent: Value) -> dict[str | int, Member]:
        children = parent.children or {}
        if not self._is_arb:
            return target_members(self._catalogue, children)
        members = {key: Member(value) for key, value in children.items()}
        if parent is self._root and LOCALE not in members and members:
            return {LOCALE: next(iter(members.values())), **members}
        return members

    def _member(self, key: str | int, member: Member, parent: Value, path: str) -> list[Piece]:
        value = member.value
        is_own = (parent.children or {}).get(key) is value
        name = self._data[value.head : value.key_end] if is_own else quoted(str(key))
        head = name + self._copy(value.key_end, value.start)
        if key == LOCALE:
            return [head, quoted(self._catalogue.target.replace("-", "_"))]
        if self._is_hidden(key, parent):
            return [head, self._copy(value.start, value.end)]
        return [head, *self.fresh(member, f"{path}.{key}")]

    def _is_hidden(self, key: str | int, parent: Value) -> bool:
        return is_metadata(key) or (self._has_records and parent is not self._root and key in DESCRIBING)

    def _translated(self, text: str, member: Member, path: str) -> list[Piece]:
        entry, syntax = self._catalogue.entry(path[1:]), Syntax(is_icu=True)
        parts = [text] if self._is_arb or "plural," in text or "select," in text else ALTERNATIVES.split(text)
        messages = [self._catalogue.add(entry, part, syntax, member.samples) for part in parts]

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


def first_gap(data: bytes, parent: Value) -> bytes:
    return next((space_before(data, child.head) for child in (parent.children or {}).values()), b"")
