"""What every catalogue's module fills in: the entries to translate, and the file around them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import langcodes

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.history import History, Place
from nmtserve.documents.catalogues.markers import Markers
from nmtserve.documents.catalogues.message import CatalogueMessage, Results, Syntax
from nmtserve.documents.document import Segment, warnings_of
from nmtserve.messages.phrase import Count
from nmtserve.messages.placeholders import count_in
from nmtserve.messages.plurals import categories_of, form_for, rule_of

Piece = bytes | Callable[[], bytes]  # the latter is called once the entries are translated


class Edit(NamedTuple):
    start: int
    end: int
    pieces: list[Piece]


@dataclass
class Entry:
    place: str
    messages: list[CatalogueMessage] = field(default_factory=list)

    @property
    def warnings(self) -> str:
        return ", ".join(warnings_of(kind for message in self.messages for kind in message.warnings))

    @property
    def note(self) -> str:
        return f"nmtserve: {self.warnings}" if self.warnings else ""


class Catalogue:
    def __init__(
        self, target: str, source: str | None = None, renews: bool = False, history: History | None = None
    ) -> None:
        self.target, self.source = target, source
        self.renews = renews  # whether the translations in the source file itself are replaced
        self.history = history or History()
        self.entries: list[Entry] = []
        self.messages: dict[str, list[CatalogueMessage]] = {}  # of those entries, by their place's key
        self.kept = 0
        self.markers = Markers()
        self.pieces: list[Piece] = []

    def keep(self, *sources: str) -> None:
        self.kept += 1
        self.markers.texts += sources

    def entry(self, place: str) -> Entry:
        self.entries.append(entry := Entry(place))
        return entry

    def add(
        self, entry: Entry, place: Place, text: str, syntax: Syntax, samples: tuple[float, ...] = ()
    ) -> CatalogueMessage:
        counts = [Count(count, samples)] if samples and (count := count_in(text)) else []
        entry.messages.append(message := CatalogueMessage(text, syntax, counts))
        self.messages.setdefault(place.key, []).append(message)
        self.markers.texts.append(text)
        return message

    def forms[K: Hashable](
        self, given: Mapping[str, str], wanted: Mapping[K, list[float]], ordinal: bool = False
    ) -> Iterator[tuple[K, str, tuple[float, ...]]]:
        """Each wanted form of a plural, with the source's category to translate it from, and its sample numbers."""
        counting = [category for category, text in given.items() if count_in(text)]
        for key, numbers in wanted.items():
            yield key, *form_for(numbers, rule_of(self.source or "en", ordinal), given, counting)

    def categories(self, ordinal: bool = False) -> dict[str, list[float]]:
        return categories_of(self.target, ordinal)

    def is_target(self, language: str) -> bool:
        return is_same_language(language, self.target)

    def check_language(self, language: str | None) -> None:
        """Of the translations that are about to be kept."""
        if language and not self.is_target(language):
            raise other_language(language, self.target)

    def segments(self) -> list[Segment]:
        languages = self.source or "en", self.target
        return [
            Segment(text, "xml" if "<" in text or "&" in text else "text", entry.place)  # which is quicker
            for entry in self.entries
            for message in entry.messages
            for text in message.prepare(languages, self.markers.marker_of(message.source))
        ]

    def merge(self, results: Results) -> bytes:
        for entry in self.entries:
            for message in entry.messages:
                message.finish(results)
        return b"".join([piece if isinstance(piece, bytes) else piece() for piece in self.pieces])


def read_output[T](read: Callable[[bytes], T], existing: bytes) -> T:
    try:
        return read(existing)
    except InvalidInput as error:
        raise InvalidInput(f"The output cannot be read, and is left as it is. {error}") from None


def other_language(language: str, target: str) -> InvalidInput:
    return InvalidInput(f"Its translations are in {language}, not {target}. --overwrite replaces them.")


def is_same_language(one: str, other: str) -> bool:
    one = one.partition("@")[0].partition(".")[0]  # sr@latin, de_DE.UTF-8
    return langcodes.tag_is_valid(one) and langcodes.get(one).language == langcodes.get(other).language


def spliced(data: bytes, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> list[Piece]:
    pieces: list[Piece] = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        pieces += data[start : edit.start], *edit.pieces
        start = edit.end
    return [*pieces, data[start:end]]


def with_neighbours[K: Hashable, T](keys: Iterable[K], present: Mapping[K, T]) -> Iterator[tuple[K, T | None]]:
    """Each key, with the last one before it that is present: a missing entry goes where the source has it."""
    before = None
    for key in keys:
        yield key, before
        before = present.get(key, before)


def line_end(data: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in data else b"\n"


def space_before(data: bytes, position: int) -> bytes:
    """The last line break before a place and the indentation, or else the spaces."""
    start = position
    while start and data[start - 1] in b" \t":
        start -= 1
    return data[start - data.endswith(b"\n", 0, start) - data.endswith(b"\r\n", 0, start) : position]
