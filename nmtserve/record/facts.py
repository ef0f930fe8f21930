"""The lines of the record. Each is true by itself, so that two records can be merged by joining their lines.

A line is stored as a JSON list, so the order of these fields is the file's format.
"""

from dataclasses import dataclass, field

from msgspec import Struct

from nmtserve.documents.digest import digest

# These stand in a mark in place of a source's digest.
UNKNOWN_SOURCE = "unknown"  # it equals no digest, so the text counts as outdated
NO_SOURCE = ""  # a person has added the text


class Mark(Struct, frozen=True, array_like=True, gc=False):
    """The fingerprint of one entry, list item or block of an output, as the last run left it."""

    source_digest: str
    text_digest: str = ""  # empty if a person has removed the text
    sketch: str = ""  # finds the text again after an edit
    frame_digest: str = ""  # of the source's markup around a block
    is_by_person: bool = False
    warnings: tuple[str, ...] = ()
    wordings: tuple[str, ...] = ()  # the names of a person's texts that this one has replaced
    group: str = ""  # a name that it shares with the texts that it must be replaced together with


class RecordLine(Struct, frozen=True, array_like=True):
    """One fact about one output."""

    output: str  # a path, relative to the folder that holds the record's folder


class FileLine(RecordLine, frozen=True, tag="file"):
    """One version of an output: what it was made from, and what it held."""

    source: str  # a path, like `output`
    language: str
    format: str = ""  # empty for a copy
    # A catalogue has neither digest, so that branches that add entries change no line in common.
    source_digest: str = ""
    output_digest: str = ""
    was_edited: bool = False  # whether people have ever edited it
    reviews: tuple[str, ...] = ()  # as they are listed while the output is unchanged
    marks: tuple[Mark, ...] = ()  # of a text document's blocks
    replaces: str = ""  # only while it is being written: the digest of the output before, or a dash


class EntryLine(RecordLine, frozen=True, tag="entry"):
    """One translation in a catalogue."""

    key: str
    mark: Mark


class ListLine(RecordLine, frozen=True, tag="list"):
    """The items of one list in a catalogue, in their order."""

    key: str = ""
    marks: tuple[Mark, ...] = ()


class Wording(RecordLine, frozen=True, tag="wording"):
    """A person's text whose source has changed. No run ever removes it."""

    place: str = ""
    text: str = ""

    @property
    def name(self) -> str:
        """Return the name by which a mark refers to it."""
        return digest(self.text)


class Retraction(RecordLine, frozen=True, tag="replaced"):
    """A notice that earlier lines no longer hold, as the output has been written. Only a killed run leaves one."""

    line_digests: tuple[str, ...] = ()


AnyLine = FileLine | EntryLine | ListLine | Wording


@dataclass
class Past:
    """All that the record says of one output. A merge or an interruption can leave several lines for one thing."""

    files: list[FileLine] = field(default_factory=list)
    entries: list[EntryLine] = field(default_factory=list)
    lists: list[ListLine] = field(default_factory=list)
    wordings: list[Wording] = field(default_factory=list)

    @classmethod
    def from_lines(cls, lines: list[AnyLine]) -> "Past":
        past = cls()
        for line in lines:
            past.add(line)
        return past

    @property
    def lines(self) -> list[AnyLine]:
        return [*self.files, *self.entries, *self.lists, *self.wordings]

    def add(self, line: AnyLine) -> None:
        match line:
            case FileLine():
                self.files.append(line)
            case EntryLine():
                self.entries.append(line)
            case ListLine():
                self.lists.append(line)
            case Wording():
                self.wordings.append(line)

    def versions(self, output_digest: str) -> list[FileLine]:
        """Return the lines that describe the output exactly, or else all that may describe it."""
        exact = [line for line in self.files if line.output_digest == output_digest]
        if exact:
            return exact
        # If the output that a version was to replace is still there, that version was never written.
        possible = [line for line in self.files if line.replaces != output_digest]
        return possible or self.files
