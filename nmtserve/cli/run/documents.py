"""What becomes of a document's output, or of a copy. Parsers are imported late: a run with nothing to do needs none."""

import filecmp
import shutil
from typing import IO, TYPE_CHECKING

from msgspec.structs import replace

from nmtserve.cli.run.folders import format_of_file
from nmtserve.cli.run.output import digest_of_file, read_bytes, writer
from nmtserve.cli.run.task import COPY, FileTranslator, Outcome, OutputState, RunOptions, Task, shortened
from nmtserve.cli.run.warnings import document_warnings
from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.catalogue import read_output
from nmtserve.documents.digest import digest
from nmtserve.documents.encoding import as_utf8
from nmtserve.documents.formats import READERS
from nmtserve.documents.work import FileTranslation
from nmtserve.record.facts import FileLine, Past

if TYPE_CHECKING:
    from nmtserve.record.blocks import BlockFile

NO_RECORD = "there is no record of it. --adopt takes it as it is, and --overwrite replaces it"
IN_PLACE = "it is its own source. --overwrite translates it in place"
EDITED = "it has been edited"
EDITED_AND_STALE = "it has been edited, and its source has changed. Update it and give --adopt, or delete it"
NOT_A_COPY = "it may be a translation, which a copy never replaces"
# A larger file is handled as a whole. Markup is read in one piece, and its translation is longer.
LARGEST_MARKUP, LARGEST_TEXT = 1 << 20, 4 << 20


class DocumentUpdate:
    def __init__(self, task: Task, options: RunOptions, translator: FileTranslator) -> None:
        self._task, self._options, self._translator = task, options, translator
        self._past = task.past
        self._seen = None if task.replaces else digest_of_file(task.output)
        self._line = task.file_line(digest_of_file(task.source) or "" if task.record else "")
        self._versions = self._past.versions(self._seen or "")
        self._is_untouched = any(line.output_digest == self._seen for line in self._versions)
        self._is_ours = self._is_untouched and not any(line.is_persons for line in self._versions)
        self._is_current = all(
            (line.source_digest, line.format) == (self._line.source_digest, task.format) for line in self._versions
        )

    def outcome(self) -> Outcome:
        task, options = self._task, self._options
        if task.replaces and options.only_checks and task.output.exists():
            return Outcome(OutputState.LEFT_ALONE, NO_RECORD)
        if task.format == COPY and self._seen:
            return self._existing_copy()
        if not self._seen or options.overwrites or (self._versions and not task.output.stat().st_size and task.size):
            return self._afresh()
        if not self._versions:
            return self._unrecorded()
        task.check_language()
        has_open_reviews = not self._is_untouched and any(line.reviews for line in self._versions)
        is_by_paragraph = self._is_by_paragraph() and all(line.marks for line in self._versions)
        if not is_by_paragraph:
            return self._as_a_whole()
        if self._is_current and not options.refreshes and not has_open_reviews:
            return self._unchanged()
        return self._revised()

    def _existing_copy(self) -> Outcome:
        task = self._task
        if task.is_in_place:
            return Outcome(OutputState.UNCHANGED)
        if any(line.format != COPY for line in self._versions):
            return Outcome(OutputState.LEFT_ALONE, NOT_A_COPY)
        if self._seen == self._line.source_digest and filecmp.cmp(task.source, task.output, shallow=False):
            return Outcome(OutputState.UNCHANGED, past=self._past_with(replace(self._line, output_digest=self._seen)))
        if self._options.overwrites and not self._versions and format_of_file(task.source):
            return Outcome(OutputState.LEFT_ALONE, NOT_A_COPY)
        if self._options.overwrites or self._is_ours:
            return self._afresh()
        return self._as_a_whole() if self._versions else self._unrecorded()

    def _as_a_whole(self) -> Outcome:
        if self._is_ours and (self._options.refreshes or not self._is_current):
            return self._afresh()
        if self._is_untouched and self._is_current:
            return self._unchanged()
        if self._options.adopts:
            return self._adopted()
        if self._is_current:
            return Outcome(OutputState.LEFT_ALONE, EDITED)
        return Outcome(OutputState.STALE if self._options.only_checks else OutputState.LEFT_ALONE, EDITED_AND_STALE)

    def _unrecorded(self) -> Outcome:
        if self._task.is_in_place:
            return Outcome(OutputState.LEFT_ALONE, IN_PLACE)
        return self._adopted() if self._options.adopts else Outcome(OutputState.LEFT_ALONE, NO_RECORD)

    def _unchanged(self) -> Outcome:
        if not self._is_untouched:
            return Outcome(OutputState.UNCHANGED)
        line = replace(self._versions[0], source=self._line.source, replaces="")
        return Outcome(OutputState.UNCHANGED, reviews=[*line.reviews], past=self._past_with(line))

    def _adopted(self) -> Outcome:
        line = replace(self._line, output_digest=self._seen or "", is_persons=True)
        if self._is_by_paragraph():
            from nmtserve.record.revision import adopted_marks

            line = replace(line, marks=adopted_marks(self._source_outline()[0], self._output_outline()))
        return Outcome(OutputState.UNCHANGED, past=self._past_with(line))

    def _afresh(self) -> Outcome:
        task = self._task
        if self._options.only_checks:
            return Outcome(OutputState.STALE if self._seen else OutputState.MISSING)
        if task.record and self._is_by_paragraph():
            return self._revised(from_scratch=True)
        outcome = Outcome(OutputState.TRANSLATED, past=self._past_with(self._line), seen=self._seen)
        if task.format == COPY:
            outcome.state, outcome.write = OutputState.COPIED, self._copy
        elif task.format == "text":
            warn = outcome.reviews.append if task.record else None
            outcome.write = lambda out: self._translator.stream(task, out, warn, self._options.encoding)
        else:
            data = read_bytes(task.source, limits.DOCUMENT_BYTES)
            data = as_utf8(data, task.format, self._options.encoding) if task.format in READERS else data
            work = FileTranslation(data, task.format, self._options.source_language, task.language)
            results = self._translator.translate(work.segments, task, work.source)
            outcome.reviews += document_warnings(work.segments, results)
            outcome.write = writer(work.merge(results))
        return outcome

    def _revised(self, from_scratch: bool = False) -> Outcome:
        from nmtserve.record.revision import Revision

        task, options = self._task, self._options
        source, source_digest = self._source_outline()
        output = None if from_scratch else self._output_outline()
        revision = Revision(task.name, source, output, self._versions, options.refreshes)
        if output and self._is_ours and revision.finds_edits:
            return self._afresh()  # nobody has edited it, so it must be cut into other blocks than its source
        if options.only_checks and revision.segments:
            return Outcome(OutputState.STALE, shortened([f"line {number}" for number in revision.stale_lines]))

        results = self._translator.translate(revision.segments, task, options.source_language)
        revised = revision.finish(results, self._past.wordings)
        line = replace(
            self._line,
            source_digest=source_digest,
            output_digest=digest(revised.data),
            reviews=revised.reviews,
            marks=revised.marks,
            is_persons=not (from_scratch or self._is_ours),
        )
        past = Past(files=[line], wordings=[*self._past.wordings, *revised.wordings])
        reviews = [*revised.reviews, *revised.removals]
        if line.output_digest == self._seen:
            return Outcome(
                OutputState.UNCHANGED,
                reviews=reviews,
                past=None if self._is_current and len(self._past.files) == 1 else past,
            )
        if options.only_checks:
            return Outcome(OutputState.STALE)
        if output and task.format == "xml":
            self._check_merged_xml(revised.data)
        return Outcome(OutputState.TRANSLATED, reviews=reviews, past=past, write=writer(revised.data), seen=self._seen)

    def _is_by_paragraph(self) -> bool:
        largest = LARGEST_MARKUP if self._task.format in ("markdown", "html", "xml") else LARGEST_TEXT
        return self._task.format in READERS and self._task.size <= largest

    def _source_outline(self) -> tuple["BlockFile", str]:
        """Also return the digest of what was read, as the source may have been saved again."""
        data = self._task.source.read_bytes()
        return self._outline(data, self._options.encoding), digest(data)

    def _output_outline(self) -> "BlockFile":
        return read_output(self._outline, self._task.output.read_bytes())

    def _outline(self, data: bytes, encoding: str | None = None) -> "BlockFile":
        from nmtserve.record.blocks import read_outline

        return read_outline(as_utf8(data, self._task.format, encoding), self._task.format, self._options.split_lines)

    def _check_merged_xml(self, data: bytes) -> None:
        try:
            self._outline(data)
        except InvalidInput:
            raise InvalidInput(
                "The source's changes and the output's edits nest differently. It is left as it is."
            ) from None

    def _copy(self, out: IO[bytes]) -> None:
        with self._task.source.open("rb") as file:
            shutil.copyfileobj(file, out)

    def _past_with(self, line: FileLine) -> Past:
        return Past(files=[line], wordings=[*self._past.wordings])
