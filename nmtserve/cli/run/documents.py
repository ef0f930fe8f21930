"""What becomes of a document's output, or of a copy. Parsers are imported late: a run with nothing to do needs none."""

import filecmp
import shutil
from functools import partial
from typing import IO, TYPE_CHECKING

from msgspec.structs import replace

from nmtserve.cli.run.folders import format_of_file
from nmtserve.cli.run.output import digest_of_file, read_bytes, writer
from nmtserve.cli.run.task import COPY, FileTranslator, Outcome, OutputState, RunOptions, Task, shortened
from nmtserve.cli.run.warnings import document_warnings
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.digest import digest
from nmtserve.documents.document import DocumentFile
from nmtserve.documents.encoding import as_utf8
from nmtserve.documents.existing_output import read_output
from nmtserve.documents.formats import TEXT_READERS, read_document_file, size_limit
from nmtserve.documents.job import SourceLanguage, is_auto, source_language_of
from nmtserve.record.facts import FileLine, Past

if TYPE_CHECKING:
    from nmtserve.record.blocks import BlockFile
    from nmtserve.record.revision import Revised

# Why an output is left alone.
NO_RECORD = "there is no record of it. --adopt takes it as it is, and --overwrite replaces it"
IN_PLACE = "it is its own source. --overwrite translates it in place"
EDITED = "it has been edited"
EDITED_AND_STALE = "it has been edited, and its source has changed. Update it and give --adopt, or delete it"
NOT_A_COPY = "it may be a translation, which a copy never replaces"

# A larger file is not followed paragraph by paragraph. Markup is read in one piece, and its translation is longer.
LARGEST_MARKUP = 1 << 20
LARGEST_TEXT = 4 << 20
STREAMED_ABOVE = 1 << 20  # bytes of plain text


class DocumentUpdate:
    """Compares a task's source and output with the record, and decides."""

    def __init__(self, task: Task, options: RunOptions, translator: FileTranslator) -> None:
        self._task = task
        self._options = options
        self._translator = translator
        self._past = task.past
        self._output_digest = None if task.replaces else digest_of_file(task.output)  # None if there is none to keep
        source_digest = digest_of_file(task.source) if task.record else None
        self._new_line = task.file_line(source_digest or "")

        # The record's lines for the output. There are several after a merge of two branches.
        self._versions = self._past.versions(self._output_digest or "")
        self._is_as_recorded = any(line.output_digest == self._output_digest for line in self._versions)
        self._is_all_ours = self._is_as_recorded and not any(line.was_edited for line in self._versions)
        self._has_same_source = all(
            line.source_digest == self._new_line.source_digest and line.format == task.format for line in self._versions
        )

    def outcome(self) -> Outcome:
        task = self._task
        options = self._options
        if task.replaces and options.only_checks and task.output.exists():
            return Outcome(OutputState.LEFT_ALONE, NO_RECORD)
        if not self._output_digest:
            return self._afresh()
        if task.format == COPY:
            return self._for_existing_copy()
        was_emptied = self._versions and task.size and not task.output.stat().st_size
        if options.overwrites or was_emptied:
            return self._afresh()
        if not self._versions:
            return self._for_unrecorded()

        task.check_language()
        if not (self._is_by_paragraph() and all(line.marks for line in self._versions)):
            return self._as_a_whole()
        may_be_reviewed = not self._is_as_recorded and any(line.reviews for line in self._versions)
        if self._has_same_source and not options.refreshes and not may_be_reviewed:
            return self._unchanged()
        return self._by_paragraph()

    def _for_existing_copy(self) -> Outcome:
        task = self._task
        if task.is_in_place:
            return Outcome(OutputState.UNCHANGED)
        if any(line.format != COPY for line in self._versions):
            return Outcome(OutputState.LEFT_ALONE, NOT_A_COPY)
        has_same_digest = self._output_digest == self._new_line.source_digest
        if has_same_digest and filecmp.cmp(task.source, task.output, shallow=False):
            line = replace(self._new_line, output_digest=self._new_line.source_digest)
            return Outcome(OutputState.UNCHANGED, past=self._past_with(line))
        if self._options.overwrites and not self._versions and format_of_file(task.source):
            return Outcome(OutputState.LEFT_ALONE, NOT_A_COPY)
        if self._options.overwrites or self._is_all_ours:
            return self._afresh()
        return self._as_a_whole() if self._versions else self._for_unrecorded()

    def _as_a_whole(self) -> Outcome:
        """Decide for an output that can only be replaced or left."""
        if self._is_all_ours and (self._options.refreshes or not self._has_same_source):
            return self._afresh()
        if self._is_as_recorded and self._has_same_source:
            return self._unchanged()
        if self._options.adopts:
            return self._adopted()
        if self._has_same_source:
            return Outcome(OutputState.LEFT_ALONE, EDITED)
        return Outcome(OutputState.STALE if self._options.only_checks else OutputState.LEFT_ALONE, EDITED_AND_STALE)

    def _for_unrecorded(self) -> Outcome:
        if self._task.is_in_place:
            return Outcome(OutputState.LEFT_ALONE, IN_PLACE)
        return self._adopted() if self._options.adopts else Outcome(OutputState.LEFT_ALONE, NO_RECORD)

    def _unchanged(self) -> Outcome:
        if not self._is_as_recorded:
            return Outcome(OutputState.UNCHANGED)
        line = replace(self._versions[0], source=self._new_line.source, replaces="")
        return Outcome(OutputState.UNCHANGED, reviews=list(line.reviews), past=self._past_with(line))

    def _adopted(self) -> Outcome:
        line = replace(self._new_line, output_digest=self._output_digest or "", was_edited=True)
        if self._is_by_paragraph():
            from nmtserve.record.revision import adopted_marks

            source = self._blocks_of(self._task.source.read_bytes(), self._options.encoding)
            line = replace(line, marks=adopted_marks(source, self._output_blocks()))
        return Outcome(OutputState.UNCHANGED, past=self._past_with(line))

    def _afresh(self) -> Outcome:
        """Make the output from the source alone."""
        task = self._task
        if self._options.only_checks:
            return Outcome(OutputState.STALE if self._output_digest else OutputState.MISSING)
        if task.record and self._is_by_paragraph():
            return self._by_paragraph(from_scratch=True)

        past = self._past_with(self._new_line)
        outcome = Outcome(OutputState.TRANSLATED, past=past, replaced_digest=self._output_digest)
        if task.format == COPY:
            outcome.state = OutputState.COPIED
            outcome.write = self._copy
        elif self._is_streamed():
            warn = outcome.reviews.append if task.record else None
            outcome.write = lambda output: self._translator.stream(task, output, warn, self._options.encoding)
        else:
            file = self._read_file(read_bytes(task.source, size_limit(task.format)))
            language = source_language_of(file, self._options.source_language)
            results = self._translator.translate(file.segments(), task, language)
            outcome.reviews += document_warnings(file.segments(), results)
            outcome.notes = file.remarks
            outcome.write = writer(file.merge(results))
        return outcome

    def _by_paragraph(self, from_scratch: bool = False) -> Outcome:
        """Translate the paragraphs that have changed, and merge them with the output's."""
        from nmtserve.record.revision import Revision

        task = self._task
        options = self._options
        data = task.source.read_bytes()
        source = self._blocks_of(data, options.encoding)
        output = None if from_scratch else self._output_blocks()
        revision = Revision(task.name, source, output, self._versions, options.refreshes)
        if output and self._is_all_ours and revision.has_edits:
            return self._afresh()  # nobody has edited it, so it must be cut into other blocks than its source
        if options.only_checks and revision.segments:
            return Outcome(OutputState.STALE, shortened([f"line {number}" for number in revision.stale_lines]))

        language = SourceLanguage(options.source_language)
        if is_auto(options.source_language):  # the changed paragraphs alone may not show it
            language = source_language_of(self._read_file(data), options.source_language)
        revised = revision.finish(self._translator.translate(revision.segments, task, language), self._past.wordings)
        line = replace(
            task.file_line(digest(data)),  # of what was read, as the source may have been saved again
            output_digest=digest(revised.data),
            reviews=revised.reviews,
            marks=revised.marks,
            was_edited=not (from_scratch or self._is_all_ours),
        )
        outcome = self._revised_outcome(revised, line, is_merged=output is not None)
        if outcome.write:
            outcome.notes = source.remarks
        return outcome

    def _revised_outcome(self, revised: "Revised", line: FileLine, is_merged: bool) -> Outcome:
        past = Past(files=[line], wordings=[*self._past.wordings, *revised.wordings])
        reviews = [*revised.reviews, *revised.removals]
        if line.output_digest == self._output_digest:
            is_recorded = self._has_same_source and len(self._past.files) == 1
            return Outcome(OutputState.UNCHANGED, reviews=reviews, past=None if is_recorded else past)
        if self._options.only_checks:
            return Outcome(OutputState.STALE)
        if is_merged and self._task.format in ("xml", "ipynb"):
            self._check_well_formed(revised.data)
        return Outcome(
            OutputState.TRANSLATED,
            reviews=reviews,
            past=past,
            write=writer(revised.data),
            replaced_digest=self._output_digest,
        )

    def _is_streamed(self) -> bool:
        """Return whether the source is plain text that goes line by line, and not whole as an upload does."""
        task = self._task
        joins_lines = self._options.split_lines is False  # and only the stream then ends a sentence at a blank line
        return task.format == "text" and (joins_lines or task.size > STREAMED_ABOVE or not task.source.is_file())

    def _is_by_paragraph(self) -> bool:
        largest = LARGEST_MARKUP if self._task.format in ("markdown", "rst", "html", "xml") else LARGEST_TEXT
        return self._task.format in TEXT_READERS and self._task.size <= largest

    def _read_file(self, data: bytes) -> DocumentFile:
        options = self._options
        return read_document_file(
            data,
            self._task.format,
            source=options.source_language,
            target=self._task.language,
            encoding=options.encoding,
        )

    def _output_blocks(self) -> "BlockFile":
        return read_output(partial(self._blocks_of, is_output=True), self._task.output.read_bytes())

    def _blocks_of(self, data: bytes, encoding: str | None = None, is_output: bool = False) -> "BlockFile":
        from nmtserve.record.blocks import read_blocks

        file_format = self._task.format
        inbound = None if is_output else self._task.inbound
        return read_blocks(as_utf8(data, file_format, encoding), file_format, self._options.split_lines, inbound)

    def _check_well_formed(self, data: bytes) -> None:
        try:
            self._blocks_of(data)
        except InvalidInput:
            message = "The source's changes and the output's edits nest differently. It is left as it is."
            raise InvalidInput(message) from None

    def _copy(self, output: IO[bytes]) -> None:
        with self._task.source.open("rb") as file:
            shutil.copyfileobj(file, output)

    def _past_with(self, line: FileLine) -> Past:
        return Past(files=[line], wordings=list(self._past.wordings))
