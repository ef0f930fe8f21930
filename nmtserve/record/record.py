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

FOLDER, FILE = ".nmtserve", "record.txt"
FORMAT_VERSION = 1
HEADING = f"# The record of nmtserve translate, format {FORMAT_VERSION}. Commit it with the translations."
FORMAT = re.compile(r"^# The record .*?format (\d+)", re.M)
NO_FACT = "#", "<<<<<<<", "|||||||", "=======", ">>>>>>>"  # in a conflict, both sides hold
GIT_ATTRIBUTES = f"{FILE} merge=union\n"


class Record:
    def __init__(self, root: Path) -> None:
        """Read the record that lies in that folder, if there is one."""
        self.root = root
        self.file = root / FOLDER / FILE
        self._is_untidy = False
        self.pasts = self._read()
        self._changed: set[str] = set()

    def name_of(self, path: Path) -> str:
        name = str(path).removeprefix(f"{self.root}{os.sep}")  # which is much quicker, where it will do
        return os.path.relpath(path, self.root) if name.startswith(os.sep) else name

    def past_of(self, output: str) -> Past:
        return self.pasts.get(output) or Past()

    def announce(self, output: str, past: Past) -> None:
        """Add the lines of a version that is about to be written."""
        known = dict.fromkeys(self.past_of(output).lines)
        new_lines = [line for line in past.lines if line not in known]
        self._append(new_lines)
        self._changed.add(output)
        self.pasts[output] = Past.of([*known, *new_lines])

    def settle(self, output: str, past: Past) -> None:
        """Make this all that the record says of the output."""
        old_lines, new_lines = set(self.past_of(output).lines), set(past.lines)
        if output in self._changed and old_lines - new_lines:
            retraction = Retraction(output, tuple(digest(spelled(line)) for line in old_lines - new_lines))
            self._append([*(new_lines - old_lines), retraction])
        if old_lines != new_lines:
            self._changed.add(output)
        self.pasts[output] = past

    def save(self) -> None:
        if not self._changed and not self._is_untidy:
            return
        with self._locked():
            pasts = self._read()  # another run may have written other outputs meanwhile
            pasts |= {output: self.past_of(output) for output in self._changed}
            lines = [HEADING]
            for output in sorted(pasts):
                lines += sorted({spelled(line) for line in pasts[output].lines})
            draft = self.file.with_suffix(".draft")
            draft.write_bytes(encoded(lines))
            draft.replace(self.file)
        self._changed.clear()
        self._is_untidy = False

    def _append(self, lines: Iterable[RecordLine]) -> None:
        with self._locked(), self.file.open("ab", buffering=0) as file:
            size = file.tell()
            data = encoded(["" if size else HEADING, *map(spelled, lines)])  # an editor may drop the last line's end
            if file.write(data) < len(data):
                file.truncate(size)
                raise OSError(f"The disk is too full for {self.file}.")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        folder = self.file.parent
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / ".gitattributes").write_text(GIT_ATTRIBUTES)
        with locked_folder(folder):
            yield

    def _read(self) -> dict[str, Past]:
        text = self.file.read_bytes().decode("utf-8-sig", "replace") if self.file.exists() else ""
        if any(int(version) > FORMAT_VERSION for version in FORMAT.findall(text)):
            raise InvalidInput(f"{self.file} was written by a later nmtserve. Upgrade this one.")
        lines: dict[str, dict[AnyLine, None]] = defaultdict(dict)  # each once, in order
        for number, row in enumerate(map(str.strip, text.split("\n")), 1):
            if not row or row.startswith(NO_FACT):
                continue
            try:
                line = msgspec.convert(json.loads(row), AnyLine | Retraction)
            except (ValueError, RecursionError):
                raise InvalidInput(f"Line {number} of {self.file} is damaged. Restore it, or delete it.") from None
            if isinstance(line, Retraction):
                self._is_untidy, names = True, set(line.names)
                lines[line.output] = {fact: None for fact in lines[line.output] if digest(spelled(fact)) not in names}
            else:
                lines[line.output][line] = None
        return {output: Past.of([*facts]) for output, facts in lines.items()}


def spelled(line: RecordLine) -> str:
    return json.dumps(shortened(msgspec.to_builtins(line)), ensure_ascii=False, separators=(",", ":"))


def shortened(value: object) -> object:
    """Drop the empty fields at the end of each list, as those are the defaults."""
    if not isinstance(value, list | tuple):
        return value
    fields = [shortened(field) for field in value]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def encoded(lines: Iterable[str]) -> bytes:
    """Half of a surrogate pair, as in a file name that is not UTF-8, becomes JSON's escape for it."""
    return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")
