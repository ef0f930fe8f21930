"""What becomes of a catalogue's output."""

import re
from contextlib import suppress
from heapq import nlargest

from nmtserve.cli.run.output import read_bytes, writer
from nmtserve.cli.run.task import COPY, EntryCounts, FileTranslator, Outcome, OutputState, RunOptions, Task, shortened
from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import standard_tag
from nmtserve.contract.prose import prose_of
from nmtserve.documents.catalogues.catalogue import Catalogue, is_same_language, other_language
from nmtserve.documents.catalogues.formats import BILINGUAL, read_catalogue
from nmtserve.documents.catalogues.history import History
from nmtserve.documents.digest import digest
from nmtserve.documents.encoding import as_utf8
from nmtserve.documents.work import named_language
from nmtserve.record.entries import Listing, Overwriting, RecordedHistory
from nmtserve.record.facts import Past

SAMPLE_ENTRIES, SAMPLE_CHARACTERS = 30, 2000
NAMED_LANGUAGE = re.compile(r"(?<![A-Za-z])[a-z]{2}(?![A-Za-z])")  # as in fr.json, app_fr.arb or values-fr


class CatalogueUpdate:
    def __init__(self, task: Task, options: RunOptions, translator: FileTranslator) -> None:
        self._task, self._options, self._translator = task, options, translator
        self._source = as_utf8(read_bytes(task.source, limits.CATALOGUE_BYTES), task.format, options.encoding)
        has_output = task.output.is_file() and (task.record or task.is_in_place)
        self._existing: bytes | None = None
        self._seen: str | None = None
        if has_output:
            data = read_bytes(task.output, limits.CATALOGUE_BYTES)
            self._existing = as_utf8(data, task.format, options.encoding if task.is_in_place else None)
            self._seen = digest(data)

    def outcome(self) -> Outcome:
        task, options = self._task, self._options
        if task.is_in_place and task.format not in BILINGUAL and not options.overwrites:
            raise InvalidInput("It holds one language, so its source would be lost. Give another -o, or --overwrite.")
        is_our_copy = any(line.format == COPY and line.output_digest == self._seen for line in task.past.files)
        keeps_output = self._existing is not None and not options.overwrites and not is_our_copy
        history = RecordedHistory(
            task.name, task.past if keeps_output else Past(wordings=task.past.wordings), options.refreshes
        )
        if keeps_output:
            task.check_language()
            catalogue = self._read(history, self._existing)
            if not task.past.entries:
                self._check_language_of(history.listing, catalogue)
        else:
            catalogue = self._read_afresh(is_our_copy)
        if options.only_checks and (catalogue.entries or self._existing is None):
            places = shortened([entry.place for entry in catalogue.entries]) if self._existing else ""
            return Outcome(OutputState.STALE if self._existing else OutputState.MISSING, places)

        results = self._translator.translate(catalogue.segments(), task, options.source_language or catalogue.source)
        merged = catalogue.merge(results)
        is_changed = merged != self._existing
        if options.only_checks and is_changed:
            return Outcome(OutputState.STALE)
        listing = history.listing
        if is_changed or catalogue.entries or not keeps_output:
            self._read(listing := Listing(), merged)
        past, reviews = history.recorded(listing, catalogue)
        past.files.append(task.file_line())
        has_news = listing is not history.listing or history.has_news or past.files != task.past.files
        return Outcome(
            OutputState.TRANSLATED if is_changed else OutputState.UNCHANGED,
            reviews=reviews,
            past=past if has_news else None,
            write=writer(merged) if is_changed else None,
            seen=self._seen,
            entries=EntryCounts(len(catalogue.entries), catalogue.kept),
        )

    def _read(self, history: History, existing: bytes | None, renews: bool = False) -> Catalogue:
        source_language = named_language(self._options.source_language)
        catalogue = Catalogue(standard_tag(self._task.language), source_language, renews, history)
        return read_catalogue(catalogue, self._task.format, self._source, existing)

    def _read_afresh(self, is_our_copy: bool) -> Catalogue:
        if self._task.format == "android" and not is_our_copy:  # its file may hold other resources than strings
            with suppress(InvalidInput):
                return self._read(Overwriting(), self._existing)
        return self._read(History(), None, renews=self._task.is_in_place)

    def _check_language_of(self, listing: Listing, catalogue: Catalogue) -> None:
        """Refuse to adopt translations that are plainly in another language, or likely in one that their file names."""
        texts = (prose_of(found.text) for found in listing.translations if found.text not in found.source)
        if not (sample := " ".join(nlargest(SAMPLE_ENTRIES, texts, key=len))[:SAMPLE_CHARACTERS]):
            return
        from nmtserve.contract.detection import guess, is_foreign  # slow to import

        guesses = guess(sample)
        path = f"{self._task.output.parent.name} {self._task.output.stem}"
        named = [] if any(map(catalogue.is_target, NAMED_LANGUAGE.findall(path))) else NAMED_LANGUAGE.findall(path)
        suspects = [*named, *(language for language, _ in guesses[:1] if is_foreign(sample, catalogue.target))]
        for language, _ in guesses:  # the likeliest first
            if catalogue.is_target(language):
                return
            if language in suspects and not is_same_language(language, catalogue.source or "en"):
                raise other_language(language, catalogue.target)
