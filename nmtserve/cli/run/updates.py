"""Carries out a run's tasks. Threads find their outcomes, so that the server is kept full, and one thread writes."""

import dataclasses
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from nmtserve.cli.run.ahead import map_ahead
from nmtserve.cli.run.catalogues import CatalogueUpdate
from nmtserve.cli.run.documents import DocumentUpdate
from nmtserve.cli.run.output import digest_of_file, whole_or_nothing
from nmtserve.cli.run.task import COPY, FileTranslator, Outcome, OutputState, RunOptions, Task
from nmtserve.contract.errors import NmtserveError, Unavailable
from nmtserve.documents.formats import CATALOGUE_READERS
from nmtserve.record.facts import Past

FILES_AT_ONCE = 32
BYTES_AT_ONCE = 200_000  # of sources, though two files of any size may always be in work
ATTEMPTS = 3
KEEPS_CHANGING = "it kept changing during the run"


class OutputChanged(Exception):
    """Someone has saved the output since it was read."""


class FilesInWork:
    """Bounds the files that are in work, and with them the run's memory and its share of the server."""

    def __init__(self) -> None:
        self._free = BYTES_AT_ONCE
        self._condition = threading.Condition()

    def admitted(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, int]]:
        """Yield each task once there is room for it, with the room that it takes."""
        for task in tasks:
            size = min(task.size, BYTES_AT_ONCE // 2)
            with self._condition:
                while self._free < size:
                    self._condition.wait()
                self._free -= size
            yield task, size

    @contextmanager
    def freed_after(self, size: int) -> Iterator[None]:
        try:
            yield
        finally:
            with self._condition:
                self._free += size
                self._condition.notify()


class Updates:
    def __init__(self, options: RunOptions, translator: FileTranslator) -> None:
        self._options = options
        self._translator = translator

    def carry_out(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Outcome]]:
        """Yield each task when it is done. One that fails stops no other, unless the server is away."""
        room = FilesInWork()

        def prepare(admitted: tuple[Task, int]) -> Outcome:
            task, size = admitted
            with room.freed_after(size):
                return self._outcome_of(task)

        outcomes = map_ahead(prepare, room.admitted(tasks), FILES_AT_ONCE)
        for task, outcome in zip(tasks, outcomes, strict=True):
            yield task, outcome if self._options.only_checks else self._committed(task, outcome)

    def _outcome_of(self, task: Task) -> Outcome:
        update = CatalogueUpdate if task.format in CATALOGUE_READERS else DocumentUpdate
        try:
            return update(task, self._options, self._translator).outcome()
        except (NmtserveError, OSError) as error:
            return failure(error)

    def _committed(self, task: Task, outcome: Outcome) -> Outcome:
        """Write an outcome. If someone has saved the output meanwhile, decide again."""
        for attempt in range(ATTEMPTS):
            if attempt:
                outcome = self._outcome_of(task)
            try:
                commit(task, outcome)
            except OutputChanged:
                continue
            except (NmtserveError, OSError) as error:
                return failure(error)
            return outcome
        return Outcome(OutputState.LEFT_ALONE, KEEPS_CHANGING)


def failure(error: Exception) -> Outcome:
    if isinstance(error, Unavailable | BrokenPipeError):  # so would every other file fail
        raise error
    return Outcome(OutputState.FAILED, str(error))


def commit(task: Task, outcome: Outcome) -> None:
    """Write the output, and then settle its lines in the record."""
    past = outcome.past
    if outcome.write:
        task.output.parent.mkdir(parents=True, exist_ok=True)  # such as a new language's
        with whole_or_nothing(task.output, mode_from=task.source if task.format == COPY else None) as draft:
            outcome.write(draft)
            if task.record and past:
                draft.flush()
                if not outcome.entries:
                    past = completed(past, Path(draft.name), outcome.reviews)
                announce(task, past, outcome.replaced_digest)
    if task.record and past:
        task.record.settle(task.name, past)


def completed(past: Past, draft: Path, reviews: list[str]) -> Past:
    """Add what is known only once a file that is handled as a whole has been written."""
    [line] = past.files
    if line.output_digest:
        return past
    line = replace(line, output_digest=digest_of_file(draft) or "", reviews=tuple(reviews))
    return Past(files=[line], wordings=past.wordings)


def announce(task: Task, past: Past, replaced_digest: str | None) -> None:
    """Record what is about to be written, in case the run is killed, and check that the output is still as it was."""
    assert task.record
    before = task.past
    pending = [replace(line, replaces=replaced_digest or "-") for line in past.files]
    task.record.announce(task.name, dataclasses.replace(past, files=pending))
    if digest_of_file(task.output) != replaced_digest:
        task.record.settle(task.name, before)
        raise OutputChanged
