"""Makes the target's value from one of the source's."""

import re
from itertools import pairwise

from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.edits import Chunk, space_before
from nmtserve.documents.catalogues.history import Place
from nmtserve.documents.catalogues.json.layout import Indentation
from nmtserve.documents.catalogues.json.plurals import Member, target_members
from nmtserve.documents.catalogues.json.syntax import JsonValue, Name, content_of, quoted
from nmtserve.documents.catalogues.message import Syntax
from nmtserve.messages.icu import has_choices

LOCALE_KEY = "@@locale"
# Browser extensions and FormatJS describe each message in an object, of which users see one member.
SHOWN_KEYS = {"message", "defaultMessage", "string"}
DESCRIBING_KEYS = {"description", "placeholders", "id", "developer_comment"}
PIPE = re.compile(r"( \| )")  # between vue-i18n's plural forms


def is_metadata(name: Name) -> bool:
    return str(name).startswith(("@", "$schema"))


def is_described_message(value: JsonValue) -> bool:
    keys = value.members.keys()
    return len(keys & SHOWN_KEYS) == 1 and keys <= SHOWN_KEYS | DESCRIBING_KEYS


class ValueTranslator:
    """Holds the source file."""

    def __init__(self, catalogue: Catalogue, data: bytes, root: JsonValue, is_arb: bool) -> None:
        self.data = data
        self.indentation = Indentation()
        self._catalogue = catalogue
        self._root = root
        self._is_arb = is_arb
        # A `message` and a `description` side by side are both shown, unless the whole file is like that.
        entries = [value for name, value in root.members.items() if not is_metadata(name)]
        self._has_descriptions = all(map(is_described_message, entries))

    def target_members(self, parent: JsonValue) -> dict[Name, Member]:
        if not self._is_arb:
            return target_members(self._catalogue, parent.members)
        members = {name: Member(value) for name, value in parent.members.items()}
        if parent is self._root and members and LOCALE_KEY not in members:
            first = next(iter(members.values()))  # lends its spacing
            return {LOCALE_KEY: first, **members}
        return members

    def is_for_programs(self, name: Name, parent: JsonValue) -> bool:
        """Return whether a member is one that users never see, and that is therefore copied."""
        is_description = self._has_descriptions and parent is not self._root and name in DESCRIBING_KEYS
        return is_description or is_metadata(name)

    def new_value(self, member: Member, place: Place) -> list[Chunk]:
        value = member.value
        if value.text:
            return [self._new_string(value.text, member, place)]
        if value.members:
            return self._new_container(value, place)
        return [self._copy(value.start, value.end)]

    def new_member(self, name: Name, member: Member, parent: JsonValue, parent_place: Place) -> list[Chunk]:
        """Return a member with its key."""
        value = member.value
        has_source_key = parent.members.get(name) is value
        key = self.data[value.key_start : value.key_end] if has_source_key else quoted(str(name))
        key_and_colon = key + self._copy(value.key_end, value.start)
        if name == LOCALE_KEY:
            return [key_and_colon, quoted(self._catalogue.target.replace("-", "_"))]
        if self.is_for_programs(name, parent):
            return [key_and_colon, self._copy(value.start, value.end)]
        if isinstance(name, int):
            place = parent_place.item(name, content_of(self.data, value))
        else:
            place = parent_place.member(name)
        return [key_and_colon, *self.new_value(member, place)]

    def _new_container(self, container: JsonValue, place: Place) -> list[Chunk]:
        values = list(container.members.values())
        # What lies before each member is kept, with the blank lines that group them.
        gaps = {value.start: self.data[before.end : value.key_start] for before, value in pairwise(values)}
        usual_gap = b"," + space_before(self.data, values[-1].key_start)
        chunks: list[Chunk] = []
        for name, member in self.target_members(container).items():
            gap = gaps.pop(member.value.start, usual_gap)
            if gap.strip() != b",":  # it is beside a key that comes twice
                gap = usual_gap
            chunks += [self.indentation.converted(gap), *self.new_member(name, member, container, place)]

        opening, _, _ = self.data[container.start : values[0].key_start].partition(b'"')
        last_end = max(value.end for value in values)
        return [self.indentation.converted(opening), *chunks[1:], self._copy(last_end, container.end)]

    def _new_string(self, text: str, member: Member, place: Place) -> Chunk:
        entry = self._catalogue.new_entry(place.label)
        parts = [text] if self._is_arb or has_choices(text) else PIPE.split(text)
        messages = [self._catalogue.add(entry, place, [part], Syntax(is_icu=True), member.samples) for part in parts]

        def written() -> bytes:
            if not any(message.is_changed for message in messages):
                return self.data[member.value.start : member.value.end]
            return quoted("".join(message.text for message in messages))

        return written

    def _copy(self, start: int, end: int) -> bytes:
        return self.indentation.converted(self.data[start:end])
