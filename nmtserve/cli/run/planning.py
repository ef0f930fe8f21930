"""Turns a source, an output and a language into tasks, and names what is skipped."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from nmtserve.cli.run.folders import format_by_name, formats_in_folder, walk
from nmtserve.cli.run.links import formats_of_included, inbound_in_folder
from nmtserve.cli.run.task import COPY, STANDARD, Task
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.formats import BILINGUAL, CATALOGUE_READERS, FORMATS, PACKAGE_READERS, SUFFIXES, output_name
from nmtserve.record.facts import Past
from nmtserve.record.location import Records


class Planner:
    """Tasks work on resolved paths. Their labels are the paths as the user gave them."""

    def __init__(self, origin: Path, outputs: dict[str, Path], file_format: str | None, adopts: bool) -> None:
        """`origin` is the source file or folder, and `outputs` has the path for each language."""
        self._origin = origin
        self._outputs = outputs
        self._adopts = adopts
        self._format = SUFFIXES.get(file_format.lower()) if file_format else None
        if file_format and not self._format:
            raise InvalidInput(f"--format may be {', '.join(FORMATS)}.")
        self.records = Records()
        self.remarks: dict[str, None] = {}  # each once, in order
        self._resolve_folder = cache(Path.resolve)

    def tasks(self) -> list[Task]:
        if not self._origin.is_dir():
            return [self._file_task(language, output) for language, output in self._outputs.items()]

        folder = self._origin.resolve()
        content = walk(folder, {output.resolve() for output in self._outputs.values()})
        for link in content.skipped_links:
            self._remark(f"Link skipped: {self._origin / link.relative_to(folder)}")
        sources = [path for path in content.files if not self._is_earlier_output(path, folder)]
        formats = formats_in_folder(folder, sources, self._format)
        if self._format in (None, "rst"):
            formats |= formats_of_included(folder, formats)
        tasks = [task for language in self._outputs for task in self._folder_tasks(folder, formats, language)]
        inbound = inbound_in_folder(folder, formats)
        for task in tasks:
            task.inbound = inbound.get(task.source, task.inbound)
        return tasks

    def _file_task(self, language: str, output: Path) -> Task:
        origin = self._origin
        file_format = self._format or format_by_name(origin)
        if output == STANDARD and file_format in PACKAGE_READERS and sys.stdout.isatty():
            raise InvalidInput(f"A file of type {file_format} needs a file to go to: give -o.")
        if output.is_dir() and origin != STANDARD:
            output /= output_name(Path(origin.name))
        task = Task(
            source=origin.resolve() if origin.is_file() else origin,
            output=output,
            language=language,
            format=file_format,
            source_label="" if origin == STANDARD else self._label(origin.name, language),
            output_label=str(output),
            replaces=True,
        )
        is_stream = output == STANDARD or (output.exists() and not output.is_file())
        if is_stream:
            return task

        task.output = output.resolve()
        if task.is_in_place:
            check_is_no_link(output, origin)
        if task.is_in_place and file_format not in BILINGUAL:
            return task
        task.record = self.records.covering(task.output)
        if not task.record and (file_format in CATALOGUE_READERS or self._adopts):
            source_folder = task.source.parent if origin.is_file() else task.output.parent
            task.record = self.records.for_new_outputs(source_folder, task.output.parent)
        task.replaces = task.record is None
        return task

    def _folder_tasks(self, folder: Path, formats: dict[Path, str], language: str) -> Iterator[Task]:
        given_output = self._outputs[language]
        if given_output == STANDARD or given_output.is_file():
            raise InvalidInput("A folder needs a folder to go to: give -o.")
        output_folder = given_output.resolve()
        if output_folder == folder:
            check_is_no_link(given_output, self._origin)
            real_sources = set()
        else:
            real_sources = {path.resolve() if path.is_symlink() else path for path in formats}
        default_record = self.records.for_new_outputs(folder, output_folder)

        for source, found_format in formats.items():
            name = source.relative_to(folder)
            file_format = self._format_for(output_folder / output_name(name), found_format)
            new_name = name if file_format == COPY else output_name(name)
            task = Task(
                source=source,
                output=output_folder / new_name,
                language=language,
                format=file_format,
                source_label=self._label(name, language),
                output_label=str(given_output / new_name),
            )
            if self._is_linked(task.output, folder, real_sources):
                self._remark(f"Link skipped: {task.output_label}")
                continue
            if not task.is_in_place or file_format in BILINGUAL:
                task.record = self.records.covering(task.output) or default_record
            yield task
        self._name_orphans(output_folder, given_output)

    def _is_linked(self, output: Path, source_folder: Path, real_sources: set[Path]) -> bool:
        """Return whether an output is a link, or whether writing it would change a source by way of one."""
        real_output = self._resolve_folder(output.parent) / output.name
        leads_to_sources = real_output != output and real_output.is_relative_to(source_folder)
        return output.is_symlink() or leads_to_sources or real_output in real_sources

    def _format_for(self, output: Path, found_format: str) -> str:
        """Return the format for an output. A file that has been translated stays so, whatever lies beside it."""
        record = self.records.covering(output) if found_format == COPY and not self._format else None
        if not record:
            return found_format
        lines = record.past_of(record.name_of(output)).files
        return max((line.format for line in lines), default=COPY)  # any format sorts after COPY

    def _is_earlier_output(self, path: Path, folder: Path) -> bool:
        """Return whether an earlier run made this file from another in the folder, as for a language inside it."""
        record = self.records.covering(path)
        if not record:
            return False
        lines = record.past_of(record.name_of(path)).files
        sources = (Path(os.path.normpath(record.root / line.source)) for line in lines)
        return any(source != path and source.is_relative_to(folder) for source in sources)

    def _name_orphans(self, output_folder: Path, given_output: Path) -> None:
        """Name the outputs whose source is gone, and drop from the record those that are gone too."""
        for record in self.records.above(output_folder):
            prefix = "" if record.root == output_folder else record.name_of(output_folder) + os.sep
            for name, past in list(record.pasts.items()):
                sources = [record.root / line.source for line in past.files if line.source != str(STANDARD)]
                if not name.startswith(prefix) or not sources or any(map(os.path.lexists, sources)):
                    continue
                if (record.root / name).exists():
                    self._remark(f"Its source is gone: {given_output / name.removeprefix(prefix)}")
                else:
                    record.settle(name, Past(wordings=past.wordings))

    def _label(self, name: str | Path, language: str) -> str:
        return f"{name} ({language})" if len(self._outputs) > 1 else str(name)

    def _remark(self, line: str) -> None:
        self.remarks[line] = None


def check_is_no_link(output: Path, source: Path) -> None:
    """Refuse an output that turns out to be its source, unless the user has given both by one name."""
    if os.path.relpath(output, source) != os.curdir:
        raise InvalidInput(f"{output} is the source, by way of a link. It is left as it is.")
