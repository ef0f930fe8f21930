"""One output that a run is to bring up to date, and what comes of that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from nmtserve.documents.digest import digest
from nmtserve.documents.document import Results, Segment
from nmtserve.documents.existing_output import is_same_language, other_language
from nmtserve.documents.inbound import NO_INBOUND, Inbound
from nmtserve.documents.job import SourceLanguage
from nmtserve.record.facts import FileLine, Past
from nmtserve.record.record import Record

STANDARD = Path("-")  # standard input or output
COPY = ""  # in place of a format
LISTED_PLACES = 10


class RunOptions(NamedTuple):
    """The command's options that decide what becomes of an output."""

    source_language: str | None = None
    split_lines: bool | None = None
    overwrites: bool = False
    refreshes: bool = False
    adopts: bool = False
    only_checks: bool = False
    encoding: str | None = None  # of the sources


@dataclass
class Task:
    """One source in one language."""

    source: Path
    output: Path
    language: str
    format: str
    source_label: str  # for messages
    output_label: str
    record: Record | None = None
    replaces: bool = False  # whatever is there, as with a single document that no record covers
    inbound: Inbound = NO_INBOUND
    bytes_done: int = 0  # of the source, for the progress bar

    @cached_property
    def name(self) -> str:
        """The output's name in its record."""
        return self.record.name_of(self.output) if self.record else ""

    @property
    def past(self) -> Past:
        """What the record says of the output."""
        return self.record.past_of(self.name) if self.record else Past()

    @cached_property
    def size(self) -> int:
        return self.source.stat().st_size if self.source.is_file() else 0

    @property
    def is_in_place(self) -> bool:
        return self.source == self.output and self.source != STANDARD

    def check_language(self) -> None:
        """Refuse to add to an output that the record has in another language."""
        for line in self.past.files:
            if line.format != COPY and not is_same_language(line.language, self.language):
                raise other_language(line.language, self.language)

    def file_line(self, source_digest: str = "") -> FileLine:
        """Return the start of the record's line for a new output."""
        source = self.record.name_of(self.source) if self.record and self.source != STANDARD else str(STANDARD)
        if self.inbound != NO_INBOUND:  # the output depends on these links too
            source_digest = digest(f"{source_digest} {tuple(self.inbound)}")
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
    """What is to become of a task's output. Nothing has been written yet."""

    state: OutputState
    remark: str = ""
    reviews: list[str] = field(default_factory=list)
    notes: Sequence[str] = ()  # the reader's remarks, which need no review and so are told only once
    past: Past | None = None  # what the record is to say from now on
    write: Callable[[IO[bytes]], object] | None = None
    replaced_digest: str | None = None  # of the output that `write` replaces
    entries: EntryCounts | None = None  # of a catalogue


class FileTranslator(Protocol):
    def translate(self, segments: Sequence[Segment], task: Task, language: SourceLanguage) -> Results:
        """Return the results by their segment's text."""

    def stream(self, task: Task, output: IO[bytes], warn: Callable[[str], object] | None, encoding: str | None) -> None:
        """Translate plain text in constant memory. Without `warn`, its warnings are printed as they come."""


def shortened(places: list[str]) -> str:
    """List the first few places, and count the others."""
    more = f" and {len(places) - LISTED_PLACES:,} more" if len(places) > LISTED_PLACES else ""
    return ", ".join(places[:LISTED_PLACES]) + more
