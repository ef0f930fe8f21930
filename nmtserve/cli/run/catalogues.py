"""What becomes of a catalogue's output."""

import re
from contextlib import suppress
from heapq import nlargest
from pathlib import Path

from nmtserve.cli.run.output import read_bytes, writer
from nmtserve.cli.run.task import COPY, EntryCounts, FileTranslator, Outcome, OutputState, RunOptions, Task, shortened
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import standard_tag
from nmtserve.contract.prose import prose_of
from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.history import History
from nmtserve.documents.digest import digest
from nmtserve.documents.existing_output import is_same_language, other_language
from nmtserve.documents.formats import BILINGUAL, checked_utf8, read_catalogue, size_limit
from nmtserve.documents.job import named_language, source_language_of
from nmtserve.record.entries import Listing, Overwriting, RecordedHistory
from nmtserve.record.facts import Past

SAMPLE_ENTRIES = 30
SAMPLE_CHARACTERS = 2000
LANGUAGE_IN_NAME = re.compile(r"(?<![A-Za-z])[a-z]{2}(?![A-Za-z])")  # as in fr.json, app_fr.arb or values-fr


class CatalogueUpdate:
    """Reads a task's source and output, and decides entry by entry."""

    def __init__(self, task: Task, options: RunOptions, translator: FileTranslator) -> None:
        self._task = task
        self._options = options
        self._translator = translator
        limit = size_limit(task.format)
        self._source = checked_utf8(read_bytes(task.source, limit), task.format, options.encoding)

        self._existing: bytes | None = None
        self._existing_digest: str | None = None
        if task.output.is_file() and (task.record or task.is_in_place):
            data = read_bytes(task.output, limit)
            self._existing = checked_utf8(data, task.format, options.encoding if task.is_in_place else None)
            self._existing_digest = digest(data)
        self._is_our_copy = any(
            line.format == COPY and line.output_digest == self._existing_digest for line in task.past.files
        )
        self._keeps_output = self._existing is not None and not options.overwrites and not self._is_our_copy

    def outcome(self) -> Outcome:
        task = self._task
        options = self._options
        if task.is_in_place and task.format not in BILINGUAL and not options.overwrites:
            raise InvalidInput("It holds one language, so its source would be lost. Give another -o, or --overwrite.")

        past = task.past if self._keeps_output else Past(wordings=task.past.wordings)
        history = RecordedHistory(task.name, past, options.refreshes)
        catalogue = self._read_with_output(history) if self._keeps_output else self._read_afresh()
        if options.only_checks and not self._existing and (catalogue.entries or self._existing is None):
            return Outcome(OutputState.MISSING)
        if options.only_checks and catalogue.entries:
            return Outcome(OutputState.STALE, shortened([entry.label for entry in catalogue.entries]))

        language = source_language_of(catalogue, options.source_language)
        merged = catalogue.merge(self._translator.translate(catalogue.segments(), task, language))
        if options.only_checks and merged != self._existing:
            return Outcome(OutputState.STALE)
        return self._recorded_outcome(catalogue, history, merged)

    def _recorded_outcome(self, catalogue: Catalogue, history: RecordedHistory, merged: bytes) -> Outcome:
        """Return the outcome with the record's new lines, for which the translations are listed as they now stand."""
        task = self._task
        is_changed = merged != self._existing
        is_listed = self._keeps_output and not is_changed and not catalogue.entries
        listing = history.listing
        if not is_listed:
            listing = Listing()
            self._read(listing, merged)

        past, reviews = history.recorded(listing, catalogue)
        past.files.append(task.file_line())
        needs_saving = not is_listed or history.needs_saving or past.files != task.past.files
        return Outcome(
            OutputState.TRANSLATED if is_changed else OutputState.UNCHANGED,
            reviews=reviews,
            past=past if needs_saving else None,
            write=writer(merged) if is_changed else None,
            replaced_digest=self._existing_digest,
            entries=EntryCounts(translated=len(catalogue.entries), kept=catalogue.kept),
        )

    def _read(self, history: History, existing: bytes | None, renews: bool = False) -> Catalogue:
        source_language = named_language(self._options.source_language)
        catalogue = Catalogue(standard_tag(self._task.language), source_language, renews=renews, history=history)
        return read_catalogue(catalogue, self._task.format, self._source, existing)

    def _read_with_output(self, history: RecordedHistory) -> Catalogue:
        self._task.check_language()
        catalogue = self._read(history, self._existing)
        if not self._task.past.entries:
            check_adopted_language(history.listing, catalogue, self._task.output)
        return catalogue

    def _read_afresh(self) -> Catalogue:
        if self._task.format == "android" and not self._is_our_copy:  # its file may hold other resources than strings
            with suppress(InvalidInput):
                return self._read(Overwriting(), self._existing)
        return self._read(History(), None, renews=self._task.is_in_place)


def check_adopted_language(listing: Listing, catalogue: Catalogue, output: Path) -> None:
    """Refuse to adopt translations that are plainly in another language, or likely in one that their file names."""
    translations = (prose_of(found.text) for found in listing.translations if found.text not in found.source)
    sample = " ".join(nlargest(SAMPLE_ENTRIES, translations, key=len))[:SAMPLE_CHARACTERS]
    if not sample:
        return
    from nmtserve.contract.detection import guess, is_foreign  # slow to import

    likely_languages = [language for language, _ in guess(sample)]  # the likeliest first
    suspects = LANGUAGE_IN_NAME.findall(f"{output.parent.name} {output.stem}")
    if any(map(catalogue.is_target, suspects)):
        suspects = []
    if is_foreign(sample, catalogue.target):
        suspects += likely_languages[:1]

    for language in likely_languages:
        if catalogue.is_target(language):
            return
        if language in suspects and not is_same_language(language, catalogue.likely_source):
            raise other_language(language, catalogue.target)
