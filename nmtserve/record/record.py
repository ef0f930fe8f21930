"""The record on disk.

New lines are appended before their output is replaced, and old ones are retracted afterwards. So wherever a run is
killed, the record describes what is there. The run's end sorts the file, and drops what no longer holds.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.locks import locked_folder
from nmtserve.documents.digest import digest
from nmtserve.record.facts import AnyLine, Past, RecordLine, Retraction

FOLDER_NAME = ".nmtserve"
FILE_NAME = "record.txt"
GIT_ATTRIBUTES = f"{FILE_NAME} merge=union\n"

FORMAT_VERSION = 1
HEADING = f"# The record of nmtserve translate, format {FORMAT_VERSION}. Commit it with the translations."
VERSION_IN_HEADING = re.compile(r"^# The record .*?format (\d+)", re.M)
# Comments, and git's conflict markers: both sides of a conflict hold.
IGNORED_PREFIXES = "#", "<<<<<<<", "|||||||", "=======", ">>>>>>>"


class Record:
    """One `.nmtserve/record.txt`, with what it says of each output."""

    def __init__(self, root: Path) -> None:
        """Read the record that lies in that folder, if there is one."""
        self.root = root
        self.file = root / FOLDER_NAME / FILE_NAME
        self._has_retractions = False  # that a killed run has left in the file
        self.pasts = self._read()  # by the name of the output
        self._changed_outputs: set[str] = set()

    def name_of(self, path: Path) -> str:
        """Return the path relative to the root, which is how the record names a file."""
        name = str(path).removeprefix(f"{self.root}{os.sep}")  # much quicker than relpath, where it will do
        is_outside_root = name.startswith(os.sep)
        return os.path.relpath(path, self.root) if is_outside_root else name

    def past_of(self, output: str) -> Past:
        return self.pasts.get(output) or Past()

    def announce(self, output: str, past: Past) -> None:
        """Add the lines of a version that is about to be written."""
        known_lines = dict.fromkeys(self.past_of(output).lines)
        new_lines = [line for line in past.lines if line not in known_lines]
        self._append(new_lines)
        self._changed_outputs.add(output)
        self.pasts[output] = Past.from_lines([*known_lines, *new_lines])

    def settle(self, output: str, past: Past) -> None:
        """Make this all that the record says of the output."""
        old_lines = set(self.past_of(output).lines)
        new_lines = set(past.lines)
        obsolete_lines = old_lines - new_lines
        if obsolete_lines and output in self._changed_outputs:
            retraction = Retraction(output, tuple(map(line_digest, obsolete_lines)))
            self._append([*(new_lines - old_lines), retraction])
        if old_lines != new_lines:
            self._changed_outputs.add(output)
        self.pasts[output] = past

    def save(self) -> None:
        """Write the file afresh, sorted and without retractions, if anything in it has changed."""
        if not self._changed_outputs and not self._has_retractions:
            return
        with self._locked():
            pasts = self._read()  # another run may have written other outputs meanwhile
            pasts |= {output: self.past_of(output) for output in self._changed_outputs}
            rows = [HEADING]
            for output in sorted(pasts):
                rows += sorted({to_json(line) for line in pasts[output].lines})

            draft = self.file.with_suffix(".draft")
            draft.write_bytes(encode_rows(rows))
            draft.replace(self.file)
        self._changed_outputs.clear()
        self._has_retractions = False

    def _append(self, lines: Iterable[RecordLine]) -> None:
        """Add the lines to the file: all of them, or none."""
        with self._locked(), self.file.open("ab", buffering=0) as file:
            size = file.tell()
            first_row = "" if size else HEADING  # an editor may have dropped the last line's end
            data = encode_rows([first_row, *map(to_json, lines)])
            if file.write(data) < len(data):
                file.truncate(size)
                raise OSError(f"The disk is too full for {self.file}.")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Make the record's folder if need be, and keep other runs out of it."""
        folder = self.file.parent
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitattributes").write_text(GIT_ATTRIBUTES)
        with locked_folder(folder):
            yield

    def _read(self) -> dict[str, Past]:
        """Return what the file says of each output, leaving out the lines that were retracted."""
        lines_by_output: dict[str, dict[AnyLine, None]] = defaultdict(dict)  # each line once, in order
        for line in self._parse():
            if isinstance(line, Retraction):
                self._has_retractions = True
                retracted = set(line.line_digests)
                remaining = (fact for fact in lines_by_output[line.output] if line_digest(fact) not in retracted)
                lines_by_output[line.output] = dict.fromkeys(remaining)
            else:
                lines_by_output[line.output][line] = None
        return {output: Past.from_lines(list(lines)) for output, lines in lines_by_output.items()}

    def _parse(self) -> Iterator[AnyLine | Retraction]:
        """Yield the file's lines. Refuse a file that is damaged, or of a later format."""
        if not self.file.exists():
            return
        text = self.file.read_bytes().decode("utf-8-sig", "replace")
        if any(int(version) > FORMAT_VERSION for version in VERSION_IN_HEADING.findall(text)):
            raise InvalidInput(f"{self.file} was written by a later nmtserve. Upgrade this one.")

        for number, row in enumerate(map(str.strip, text.split("\n")), 1):
            if not row or row.startswith(IGNORED_PREFIXES):
                continue
            try:
                line = msgspec.convert(json.loads(row), AnyLine | Retraction)
            except (ValueError, RecursionError):
                raise InvalidInput(f"Line {number} of {self.file} is damaged. Restore it, or delete it.") from None
            yield line


def line_digest(line: RecordLine) -> str:
    """Return the digest by which a retraction refers to the line."""
    return digest(to_json(line))


def to_json(line: RecordLine) -> str:
    fields = without_trailing_defaults(msgspec.to_builtins(line))
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))


def without_trailing_defaults(value: object) -> object:
    """Drop the empty fields at the end of each list, at any depth, as those are the defaults."""
    if not isinstance(value, list | tuple):
        return value
    fields = [without_trailing_defaults(field) for field in value]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def encode_rows(rows: Iterable[str]) -> bytes:
    """Return the rows as lines of UTF-8.

    Half of a surrogate pair, as in a file name that is not UTF-8, becomes JSON's escape for it.
    """
    return "".join(f"{row}\n" for row in rows).encode(errors="backslashreplace")
