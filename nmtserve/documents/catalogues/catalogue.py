"""What every catalogue's reader fills in: the entries to translate, and the file around them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from nmtserve.documents.catalogues.edits import Chunk
from nmtserve.documents.catalogues.history import History, Place
from nmtserve.documents.catalogues.markers import Markers
from nmtserve.documents.catalogues.message import CatalogueMessage, Syntax
from nmtserve.documents.document import Results, Segment, warnings_of
from nmtserve.documents.existing_output import is_same_language, other_language
from nmtserve.documents.inline import Piece
from nmtserve.messages.placeholders import count_in
from nmtserve.messages.plurals import Form, Samples, categories_of, form_for, rule_of

DEFAULT_SOURCE = "en"  # for the plural rule, where neither the user nor the file names the source's language


@dataclass
class Entry:
    """What people count as one entry. A plural or a list has several messages."""

    label: str
    messages: list[CatalogueMessage] = field(default_factory=list)

    @property
    def warnings(self) -> str:
        return ", ".join(warnings_of(kind for message in self.messages for kind in message.warnings))

    @property
    def note(self) -> str:
        """The comment that marks it in the file, or nothing."""
        return f"nmtserve: {self.warnings}" if self.warnings else ""


class Catalogue:
    """A catalogue as a `TranslatableFile`."""

    def __init__(
        self, target: str, source: str | None = None, *, renews: bool = False, history: History | None = None
    ) -> None:
        """With `renews`, the translations in the source file itself are replaced."""
        self.target = target
        self.source = source
        self.renews = renews
        self.history = history or History()
        self.entries: list[Entry] = []  # those that have something to translate
        self.messages: dict[str, list[CatalogueMessage]] = {}  # of those entries, by their place's key
        self.kept = 0  # the number of the other entries
        self.markers = Markers()
        self.chunks: list[Chunk] = []  # of the output

    @property
    def likely_source(self) -> str:
        return self.source or DEFAULT_SOURCE

    def keep(self, *sources: str) -> None:
        """Count an entry whose translation stays."""
        self.kept += 1
        self.markers.texts += sources

    def new_entry(self, label: str) -> Entry:
        entry = Entry(label)
        self.entries.append(entry)
        return entry

    def count(self, entry: Entry, *sources: str) -> None:
        """Count an entry of an existing output as translated if it has got messages, and else as kept."""
        if entry.messages:
            self.entries.append(entry)
        else:
            self.keep(*sources)

    def add(
        self, entry: Entry, place: Place, content: Sequence[Piece], syntax: Syntax, samples: Samples = ()
    ) -> CatalogueMessage:
        """Add a string to translate. It has `samples` if it is the source for a form of a plural."""
        message = CatalogueMessage(content, syntax, samples)
        entry.messages.append(message)
        self.messages.setdefault(place.key, []).append(message)
        self.markers.texts.append(message.source)
        return message

    def forms[K: Hashable](
        self, given: Mapping[str, str], wanted: Mapping[K, list[float]], ordinal: bool = False
    ) -> Iterator[tuple[K, Form]]:
        """Yield the target's forms of a plural. `given` has the source's text by category, `wanted` forms' numbers."""
        source_rule = rule_of(self.likely_source, ordinal)
        with_number = [category for category, text in given.items() if count_in(text)]
        for key, numbers in wanted.items():
            yield key, form_for(numbers, source_rule, given, with_number)

    def categories(self, ordinal: bool = False) -> dict[str, list[float]]:
        return categories_of(self.target, ordinal)

    def is_target(self, language: str) -> bool:
        return is_same_language(language, self.target)

    def check_language(self, language: str | None) -> None:
        """Refuse to keep translations that the file declares to be in another language."""
        if language and not self.is_target(language):
            raise other_language(language, self.target)

    def source_texts(self) -> list[str]:
        return self.markers.texts

    def segments(self) -> list[Segment]:
        """Return what the server is to translate, once the reader has added all entries."""
        languages = self.likely_source, self.target
        segments = []
        for entry in self.entries:
            for message in entry.messages:
                segments += message.prepare(languages, self.markers, entry.label)
        return segments

    def merge(self, results: Results) -> bytes:
        """Return the output, given the translation of each segment."""
        for entry in self.entries:
            for message in entry.messages:
                message.finish(results)
        return b"".join([chunk if isinstance(chunk, bytes) else chunk() for chunk in self.chunks])
