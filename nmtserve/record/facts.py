"""The lines of the record. Each is true by itself, so that two records can be merged by joining their lines."""

import base64
import json
import zlib
from dataclasses import dataclass, field
from heapq import nsmallest

from msgspec import Struct

from nmtserve.documents.digest import digest

SKETCH_BYTES = 6
SHINGLE_CHARACTERS = 4
SKETCHED_CHARACTERS = 1000


class Mark(Struct, frozen=True, array_like=True, gc=False):
    """One entry, item or block of an output, as the last run left it."""

    source: str  # a digest
    text: str = ""  # likewise, or empty if a person has removed it
    sketch: str = ""  # finds the text again after an edit
    frame: str = ""  # the digest of the source's markup around a block
    is_persons: bool = False
    warnings: tuple[str, ...] = ()
    wordings: tuple[str, ...] = ()  # the names of a person's texts that this one has replaced
    tangle: str = ""  # a name that it shares with the texts that it must be replaced together with


class RecordLine(Struct, frozen=True, array_like=True):
    output: str  # a path, relative to the folder that holds the record's


class FileLine(RecordLine, frozen=True, tag="file"):
    source: str  # likewise
    language: str
    format: str = ""  # empty for a copy
    source_digest: str = ""  # a catalogue has neither, so that branches that add entries change no line in common
    output_digest: str = ""
    is_persons: bool = False  # whether people have ever edited it
    reviews: tuple[str, ...] = ()  # as they are listed while the output is unchanged
    marks: tuple[Mark, ...] = ()  # of a text document's blocks
    replaces: str = ""  # only while it is being written: the digest of the output before, or a dash


class EntryLine(RecordLine, frozen=True, tag="entry"):
    key: str
    mark: Mark


class ListLine(RecordLine, frozen=True, tag="list"):
    key: str = ""
    marks: tuple[Mark, ...] = ()


class Wording(RecordLine, frozen=True, tag="wording"):
    """A person's text whose source has changed. No run ever removes it."""

    place: str = ""
    text: str = ""

    @property
    def name(self) -> str:
        return digest(self.text)


class Retraction(RecordLine, frozen=True, tag="replaced"):
    """The output has been written, so these lines no longer hold. It is left only by a run that was killed."""

    names: tuple[str, ...] = ()  # the digests of those lines


AnyLine = FileLine | EntryLine | ListLine | Wording


@dataclass
class Past:
    """All that is known of one output. A merge or an interruption can leave several lines for one thing."""

    files: list[FileLine] = field(default_factory=list)
    entries: list[EntryLine] = field(default_factory=list)
    lists: list[ListLine] = field(default_factory=list)
    wordings: list[Wording] = field(default_factory=list)

    @classmethod
    def of(cls, lines: list[AnyLine]) -> "Past":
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
        return exact or [line for line in self.files if line.replaces != output_digest] or self.files


def sketch(text: str) -> str:
    """Return a sample of the text's runs of characters. Texts that are alike share much of their sample."""
    text = " ".join(text[:SKETCHED_CHARACTERS].split())
    starts = range(max(len(text) - SHINGLE_CHARACTERS, 0) + 1)
    shingles = {text[start : start + SHINGLE_CHARACTERS] for start in starts}
    hashes = nsmallest(SKETCH_BYTES, (zlib.crc32(shingle.encode(errors="replace")) for shingle in shingles))
    return base64.urlsafe_b64encode(bytes(value & 0xFF for value in hashes)).decode()


def bytes_of(text_sketch: str) -> frozenset[int]:
    return frozenset(base64.urlsafe_b64decode(text_sketch))


def review_of(mark: Mark, wordings: dict[str, str]) -> str:
    """Return why a person should look at the text, or nothing."""
    earlier = [quoted(wordings[name]) for name in mark.wordings if name in wordings]
    reasons = [", ".join(mark.warnings)] if mark.warnings else []
    if earlier:
        reasons.append(f"its source changed, and it was {' and '.join(earlier)}")
    return "; ".join(reasons)


def review_of_removed(wording: Wording) -> str:
    return f"{wording.place}: its source is gone, and it was {quoted(wording.text)}"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
