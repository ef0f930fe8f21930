"""Turns a source, an output and a language into tasks, and names what is skipped."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from nmtserve.cli.run.folders import format_by_name, formats_in_folder, walk
from nmtserve.cli.run.task import COPY, STANDARD, Task
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.formats import BILINGUAL, CATALOGUE_READERS
from nmtserve.documents.formats import FORMATS, PACKAGE_READERS, SUFFIXES, output_name
from nmtserve.record.facts import Past
from nmtserve.record.location import Records


class Planner:
    def __init__(self, origin: Path, outputs: dict[str, Path], file_format: str | None, adopts: bool) -> None:
        """`outputs` has the path for each language."""
        self._origin, self._outputs, self._adopts = origin, outputs, adopts
        self._format = SUFFIXES.get(file_format.lower()) if file_format else None
        if file_format and not self._format:
            raise InvalidInput(f"--format may be {', '.join(FORMATS)}.")
        self.records = Records()
        self.remarks: dict[str, None] = {}  # each once, in order
        self._real_folder = cache(Path.resolve)

    def tasks(self) -> list[Task]:
        if not self._origin.is_dir():
            return [self._file_task(language, output) for language, output in self._outputs.items()]
        folder = self._origin.resolve()
        files, links = walk(folder, {output.resolve() for output in self._outputs.values()})
        for link in links:
            self._remark(f"Link skipped: {self._origin / link.relative_to(folder)}")
        formats = dict(
            formats_in_folder(folder, [path for path in files if self._is_source(path, folder)], self._format)
        )
        return [task for language in self._outputs for task in self._folder_tasks(folder, formats, language)]

    def _file_task(self, language: str, output: Path) -> Task:
        origin = self._origin
        file_format = self._format or format_by_name(origin)
        if output == STANDARD and file_format in PACKAGE_READERS and sys.stdout.isatty():
            raise InvalidInput(f"A file of type {file_format} needs a file to go to: give -o.")
        if output.is_dir() and origin != STANDARD:
            output /= output_name(Path(origin.name))
        source = origin.resolve() if origin.is_file() else origin
        task = Task(
            source, output, language, file_format, self._label(origin.name, language), str(output), replaces=True
        )
        if origin == STANDARD:
            task.source_label = ""
        if output == STANDARD or (output.exists() and not output.is_file()):
            return task

        task.output = output.resolve()
        if task.is_in_place and not is_same_name(output, origin):
            raise InvalidInput(f"{output} is the source, by way of a link. It is left as it is.")
        if task.is_in_place and file_format not in BILINGUAL:
            return task
        task.record = self.records.covering(task.output)
        if not task.record and (file_format in CATALOGUE_READERS or self._adopts):
            source_folder = source.parent if origin.is_file() else task.output.parent
            task.record = self.records.for_new_outputs(source_folder, task.output.parent)
        task.replaces = task.record is None
        return task

    def _folder_tasks(self, folder: Path, formats: dict[Path, str], language: str) -> Iterator[Task]:
        shown = self._outputs[language]
        if shown == STANDARD or shown.is_file():
            raise InvalidInput("A folder needs a folder to go to: give -o.")
        root = shown.resolve()
        if root == folder and not is_same_name(shown, self._origin):
            raise InvalidInput(f"{shown} is the source, by way of a link. It is left as it is.")
        default_record = self.records.for_new_outputs(folder, root)
        sources = {path.resolve() if path.is_symlink() else path for path in formats} if root != folder else set()
        for source, file_format in formats.items():
            name = source.relative_to(folder)
            file_format = self._format_for(root / output_name(name), file_format)
            into = output_name(name) if file_format else name
            task = Task(source, root / into, language, file_format, self._label(name, language), str(shown / into))
            real_output = self._real_folder(task.output.parent) / into.name
            leads_to_sources = real_output != task.output and real_output.is_relative_to(folder)
            if task.output.is_symlink() or leads_to_sources or real_output in sources:
                self._remark(f"Link skipped: {task.output_label}")
                continue
            if not task.is_in_place or file_format in BILINGUAL:
                task.record = self.records.covering(task.output) or default_record
            yield task
        self._name_orphans(root, shown)

    def _format_for(self, output: Path, file_format: str) -> str:
        """A file that has been translated stays so, whatever comes to lie beside it."""
        if file_format != COPY or self._format or not (record := self.records.covering(output)):
            return file_format
        return max((line.format for line in record.past_of(record.name_of(output)).files), default=COPY)

    def _is_source(self, path: Path, folder: Path) -> bool:
        """An earlier run may have put another language inside the folder."""
        if not (record := self.records.covering(path)):
            return True
        sources = (
            Path(os.path.normpath(record.root / line.source)) for line in record.past_of(record.name_of(path)).files
        )
        return not any(source != path and source.is_relative_to(folder) for source in sources)

    def _name_orphans(self, root: Path, shown: Path) -> None:
        for record in self.records.above(root):
            prefix = "" if record.root == root else record.name_of(root) + os.sep
            for name, past in [*record.pasts.items()]:
                sources = [line.source for line in past.files if line.source != "-"]
                if not (sources and name.startswith(prefix)) or any(os.path.lexists(record.root / s) for s in sources):
                    continue
                if (record.root / name).exists():
                    self._remark(f"Its source is gone: {shown / name.removeprefix(prefix)}")
                else:
                    record.settle(name, Past(wordings=past.wordings))

    def _label(self, name: str | Path, language: str) -> str:
        return f"{name} ({language})" if len(self._outputs) > 1 else str(name)

    def _remark(self, line: str) -> None:
        self.remarks[line] = None


def is_same_name(one: Path, other: Path) -> bool:
    """Compare two paths without following any link."""
    return os.path.relpath(one, other) == os.curdir
