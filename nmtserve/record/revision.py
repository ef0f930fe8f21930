"""Brings a text document's output up to date. It starts from the output, and makes the changes that the source had."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.replies import Hypothesis
from nmtserve.documents.digest import digest
from nmtserve.documents.document import Segment, has_letters, warnings_of
from nmtserve.record.assembly import MarkedBlock, in_output_order, render
from nmtserve.record.blocks import BlockFile, FileBlock
from nmtserve.record.facts import NO_SOURCE, UNKNOWN_SOURCE, FileLine, Mark, Wording
from nmtserve.record.finding import FoundMark, find_marks
from nmtserve.record.groups import outdated_groups
from nmtserve.record.pairing import Pairs, pair
from nmtserve.record.reviews import review_of_removed
from nmtserve.record.sketches import similarity_between, sketch
from nmtserve.record.versions import is_order_doubtful

HAS_ADDITION = "an added paragraph beside it may be outdated too"
WAS_REMOVED = "its source changed after it had been removed"


class Revised(NamedTuple):
    """The new output, and what the record and the user are to be told of it."""

    data: bytes
    marks: tuple[Mark, ...]
    reviews: tuple[str, ...]
    wordings: list[Wording]  # people's texts that have just left the output
    removals: list[str]  # the reviews of those that nothing has replaced


class Revision:
    """One update of one output: make it, translate its `segments`, and give the results to `finish`.

    It deals with three sequences. An `index` counts the source's blocks, a `position` the old output's blocks, and a
    `found_index` the recorded marks, which connect the two.
    """

    def __init__(
        self, name: str, source: BlockFile, output: BlockFile | None, files: Sequence[FileLine], refreshes: bool
    ) -> None:
        """`name` is the output's name in the record. With `refreshes`, all that no person wrote is translated again."""
        self._name = name
        self._source = source
        self._output = output or source._replace(blocks=[])
        self._refreshes = refreshes
        self._wordings: list[Wording] = []

        # Find what people have made of the recorded blocks.
        versions = [line.marks for line in files]
        self._is_order_doubtful = is_order_doubtful(versions, files)
        bodies = [block.body for block in self._output.blocks]
        all_found = find_marks(versions, bodies, self._is_order_doubtful) if output else []
        self.has_edits = any(found.mark.is_by_person for found in all_found)
        self._found = [found for found in all_found if found.mark.source_digest != NO_SOURCE]
        self._added_marks = {position: mark for mark, position in all_found if mark.source_digest == NO_SOURCE}

        # Find the source's blocks that have no translation which may stay.
        self._marks = [found.mark for found in self._found]
        self._new_digests = [block.source_digest for block in source.blocks]
        self._outdated_groups = outdated_groups(self._marks, self._new_digests)
        self._old_digests = [self._usable_source_digest(mark) for mark in self._marks]
        current = pair(self._old_digests, self._new_digests).equal
        stale = [block for index, block in enumerate(source.blocks) if index not in current]
        self._stale_paragraphs = dict.fromkeys(block.paragraph for block in stale if block.paragraph is not None)
        self.stale_lines = list(dict.fromkeys(block.line for block in stale if block.paragraph is not None))

    def _usable_source_digest(self, mark: Mark) -> str:
        """Return the digest of the mark's source, or one that matches none if its text is to be replaced anyway."""
        is_refreshed = self._refreshes and not mark.is_by_person
        if is_refreshed or mark.group in self._outdated_groups:
            return UNKNOWN_SOURCE
        return mark.source_digest

    @property
    def segments(self) -> list[Segment]:
        """Return what has to be translated."""
        return [self._source.paragraphs[paragraph].segment for paragraph in self._stale_paragraphs]

    def finish(self, results: Mapping[str, Hypothesis], wordings: Sequence[Wording]) -> Revised:
        """Merge the translations, which go by their segment's text. The wordings are those of earlier runs."""
        fresh_blocks = self._fresh_blocks(results)
        similarity = similarity_between(self._marks, [fresh.block.body for fresh in fresh_blocks])
        pairs = pair(self._old_digests, self._new_digests, similarity)
        blocks = self._in_order(self._merge(fresh_blocks, pairs), pairs)

        wording_texts = {wording.name: wording.text for wording in (*wordings, *self._wordings)}
        data, reviews = render(blocks, self._output, wording_texts)
        marks = tuple(mark for _, mark in blocks)
        replaced_names = {name for mark in marks for name in mark.wordings}
        removals = [review_of_removed(wording) for wording in self._wordings if wording.name not in replaced_names]
        return Revised(data=data, marks=marks, reviews=tuple(reviews), wordings=self._wordings, removals=removals)

    def _fresh_blocks(self, results: Mapping[str, Hypothesis]) -> list[MarkedBlock]:
        """Return the source's blocks with the output's line ends, and with their translations if they were stale."""
        translated_parts = {}
        warnings = {}
        for paragraph_index in self._stale_paragraphs:
            paragraph = self._source.paragraphs[paragraph_index]
            result = results[paragraph.segment.text]
            translated_parts[paragraph_index] = paragraph.write(result.text)
            warnings[paragraph_index] = warnings_of(warning.kind for warning in result.warnings)

        fresh_blocks = []
        for block in self._source.blocks:
            block_warnings: tuple[str, ...] = ()
            if block.paragraph in translated_parts:
                if block.part == 0:  # so that a paragraph is listed once
                    block_warnings = warnings[block.paragraph]
                block = block._replace(body=translated_parts[block.paragraph][block.part])
            mark = mark_of(block, block.body, warnings=block_warnings)
            fresh_blocks.append(MarkedBlock(self._with_output_line_ends(block), mark))
        return fresh_blocks

    def _with_output_line_ends(self, block: FileBlock) -> FileBlock:
        newline = self._output.newline
        if newline == self._source.newline:
            return block
        head, body, tail = (re.sub(r"\r?\n", newline, text) for text in (block.head, block.body, block.tail))
        return block._replace(head=head, body=body, tail=tail)

    def _merge(self, fresh_blocks: list[MarkedBlock], pairs: Pairs) -> list[MarkedBlock]:
        """Return the source's blocks, each with what may stay of the output's. Save the rest of what people wrote."""
        found_index_of = pairs.all
        current = pairs.equal
        blocks = []
        for index, block in enumerate(fresh_blocks):
            if index in found_index_of:
                found = self._found[found_index_of[index]]
                block = self._merge_block(block, found, is_current=index in current)
            blocks.append(block)

        paired = set(found_index_of.values())
        for found_index, (mark, position) in enumerate(self._found):
            if found_index not in paired and position is not None:
                self._save_what_goes(self._output.blocks[position], mark, keeps_body=False, keeps_frame=False)
        return blocks

    def _merge_block(self, fresh: MarkedBlock, found: FoundMark, is_current: bool) -> MarkedBlock:
        """Keep the output's body if its source is unchanged, and its frame if the source's frame is."""
        if found.position is None:
            return merge_removed_block(fresh, found.mark, is_current)

        block, mark = fresh
        old_block = self._output.blocks[found.position]
        keeps_frame = found.mark.frame_digest == mark.frame_digest
        if keeps_frame:
            block = block._replace(head=old_block.head, tail=old_block.tail, starts_file=old_block.starts_file)

        if is_current:
            block = block._replace(body=old_block.body)
            mark = replace(found.mark, frame_digest=mark.frame_digest)
        elif found.mark.is_by_person and not found.mark.group and self._has_addition_beside(found.position):
            mark = with_warning(mark, HAS_ADDITION)  # the addition may be the other half of this block

        saved_names = self._save_what_goes(old_block, found.mark, keeps_body=is_current, keeps_frame=keeps_frame)
        return MarkedBlock(block, replace(mark, wordings=found.mark.wordings + saved_names))

    def _has_addition_beside(self, position: int) -> bool:
        return position - 1 in self._added_marks or position + 1 in self._added_marks

    def _save_what_goes(self, block: FileBlock, mark: Mark, *, keeps_body: bool, keeps_frame: bool) -> tuple[str, ...]:
        """Save whatever a person wrote in the parts of an old block that go, and return the names of the wordings."""
        if not keeps_frame:
            is_frame_edited = block.frame_digest != mark.frame_digest
            if is_frame_edited and has_letters(block.head + block.tail):
                return (self._save_wording(block, block.text.strip()),)
        if not keeps_body and mark.is_by_person:
            return (self._save_wording(block, block.body),)
        return ()

    def _save_wording(self, block: FileBlock, text: str) -> str:
        wording = Wording(self._name, f"line {block.line}", text)
        self._wordings.append(wording)
        return wording.name

    def _in_order(self, blocks: list[MarkedBlock], pairs: Pairs) -> list[MarkedBlock]:
        """Return the blocks in the output's order, with those that people have added among them."""
        index_at = {self._found[found_index].position: index for index, found_index in pairs.all.items()}
        placed = [index_at[position] for position in range(len(self._output.blocks)) if position in index_at]
        # Where the order is doubtful, the source's holds for every block.
        staying = [] if self._is_order_doubtful else [index for index in placed if index not in pairs.moved]
        additions = self._additions(index_at, current=set(pairs.equal.values()))
        return list(in_output_order(blocks, staying, additions))

    def _additions(self, index_at: dict[int | None, int], current: set[int]) -> dict[int | None, list[MarkedBlock]]:
        """Return people's added blocks by the index of the block that they follow. Save those that are outdated.

        `index_at` has the source's index for each position, and `current` the found indexes that are up to date.
        """
        # A line that runs on from an outdated one is a part of it, which a person has wrapped anew.
        outdated_paragraphs = {
            self._output.blocks[found.position].paragraph
            for found_index, found in enumerate(self._found)
            if found.position is not None and found_index not in current
        }
        outdated_paragraphs.discard(None)

        additions: dict[int | None, list[MarkedBlock]] = defaultdict(list)
        anchor = None
        for position, block in enumerate(self._output.blocks):
            anchor = index_at.get(position, anchor)
            mark = self._added_marks.get(position)
            if mark is None:
                continue
            if mark.group in self._outdated_groups or block.paragraph in outdated_paragraphs:
                self._save_wording(block, block.body)
            else:
                additions[anchor].append(MarkedBlock(block._replace(paragraph=None), mark))
        return additions


def merge_removed_block(fresh: MarkedBlock, old_mark: Mark, is_current: bool) -> MarkedBlock:
    """Leave out a block that a person has removed, until its source changes."""
    if is_current:
        return MarkedBlock(fresh.block._replace(head="", body="", tail=""), old_mark)
    if old_mark.group:  # it was not removed, but merged into another
        return fresh
    return MarkedBlock(fresh.block, with_warning(fresh.mark, WAS_REMOVED))


def with_warning(mark: Mark, warning: str) -> Mark:
    return replace(mark, warnings=(*mark.warnings, warning))


def mark_of(source_block: FileBlock, text: str, *, is_by_person: bool = False, warnings: tuple[str, ...] = ()) -> Mark:
    """Return the mark for a text that stands for the source's block in the output."""
    return Mark(
        source_digest=source_block.source_digest,
        text_digest=digest(text),
        sketch=sketch(text),
        frame_digest=source_block.frame_digest,
        is_by_person=is_by_person,
        warnings=warnings,
    )


def adopted_marks(source: BlockFile, output: BlockFile) -> tuple[Mark, ...]:
    """Return marks that take the output for a person's translation of the source, paragraph by paragraph."""
    originals = [block.body for block in source.blocks if block.paragraph is not None]
    translations = [block.body for block in output.blocks if block.paragraph is not None]
    if len(originals) != len(translations):
        raise InvalidInput(
            f"It cannot be adopted: the source has {len(originals)} paragraphs, and the output {len(translations)}."
        )

    remaining = iter(translations)
    marks = []
    for block in source.blocks:
        if block.paragraph is None:
            marks.append(mark_of(block, block.body))
        else:
            marks.append(mark_of(block, next(remaining), is_by_person=True))
    return tuple(marks)
