"""One output that a run is to bring up to date, and what comes of that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from nmtserve.contract.replies import Hypothesis
from nmtserve.documents.catalogues.catalogue import is_same_language, other_language
from nmtserve.documents.document import Segment
from nmtserve.record.facts import FileLine, Past
from nmtserve.record.record import Record

STANDARD = Path("-")
COPY = ""  # in place of a format
LISTED_PLACES = 10


class RunOptions(NamedTuple):
    source_language: str | None = None
    split_lines: bool | None = None
    overwrites: bool = False
    refreshes: bool = False
    adopts: bool = False
    only_checks: bool = False
    encoding: str | None = None  # of the sources


@dataclass
class Task:
    source: Path
    output: Path
    language: str
    format: str
    source_label: str  # for messages
    output_label: str
    record: Record | None = None
    replaces: bool = False  # whatever is there, as with a single document that no record covers
    bytes_done: int = 0  # of the source, for the progress bar

    @cached_property
    def name(self) -> str:
        """Return the output's name in its record."""
        return self.record.name_of(self.output) if self.record else ""

    @property
    def past(self) -> Past:
        return self.record.past_of(self.name) if self.record else Past()

    @cached_property
    def size(self) -> int:
        return self.source.stat().st_size if self.source.is_file() else 0

    @property
    def is_in_place(self) -> bool:
        return self.source == self.output != STANDARD

    def check_language(self) -> None:
        """Refuse to add to an output that the record has in another language."""
        for line in self.past.files:
            if line.format != COPY and not is_same_language(line.language, self.language):
                raise other_language(line.language, self.language)

    def file_line(self, source_digest: str = "") -> FileLine:
        source = self.record.name_of(self.source) if self.record and self.source != STANDARD else "-"
        return FileLine(self.name, source, self.language, self.format, source_digest)


class OutputState(Enum):
    TRANSLATED = "translated"
    COPIED = "copied"
    UNCHANGED = "unchanged"
    LEFT_ALONE = "left alone"
    MISSING = "missing"  # this and the next are what a check finds
    STALE = "stale"
    FAILED = "failed"


class EntryCounts(NamedTuple):
    translated: int
    kept: int


@dataclass
class Outcome:
    state: OutputState
    remark: str = ""
    reviews: list[str] = field(default_factory=list)
    past: Past | None = None  # what the record is to say from now on
    write: Callable[[IO[bytes]], object] | None = None
    seen: str | None = None  # the digest of the output that `write` replaces
    entries: EntryCounts | None = None  # of a catalogue


class FileTranslator(Protocol):
    def translate(self, segments: Sequence[Segment], task: Task, source: str | None) -> Mapping[str, Hypothesis]:
        """Return the results by their segment's text."""

    def stream(self, task: Task, out: IO[bytes], warn: Callable[[str], object] | None, encoding: str | None) -> None:
        """Translate plain text in constant memory. Without `warn`, its warnings are printed as they come."""


def shortened(places: list[str]) -> str:
    more = f" and {len(places) - LISTED_PLACES:,} more" if len(places) > LISTED_PLACES else ""
    return ", ".join(places[:LISTED_PLACES]) + more
