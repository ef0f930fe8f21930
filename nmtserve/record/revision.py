"""Brings a text document's output up to date. It starts from the output, and makes the changes that the source had."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.replies import Hypothesis
from nmtserve.documents.digest import digest
from nmtserve.documents.document import Segment, has_letters, warnings_of
from nmtserve.record.blocks import BlockFile, FileBlock
from nmtserve.record.facts import FileLine, Mark, Wording, review_of, review_of_removed, sketch
from nmtserve.record.finding import ADDED, UNKNOWN_SOURCE, Found, are_doubtful, find, likeness_of
from nmtserve.record.pairing import pair

HAS_ADDITION = "an added paragraph beside it may be outdated too"
WAS_REMOVED = "its source changed after it had been removed"


class Piece(NamedTuple):
    block: FileBlock
    mark: Mark


class Revised(NamedTuple):
    data: bytes
    marks: tuple[Mark, ...]
    reviews: tuple[str, ...]
    wordings: list[Wording]  # that have just left the output
    removals: list[str]  # the reviews of those that nothing has replaced


class Revision:
    def __init__(
        self, name: str, source: BlockFile, output: BlockFile | None, files: Sequence[FileLine], refreshes: bool
    ) -> None:
        """`name` is the output's in the record. With `refreshes`, all that no person wrote is translated again."""
        self._name, self._source = name, source
        self._output = output or source._replace(blocks=[])
        versions = [line.marks for line in files]
        self._is_doubtful = are_doubtful(versions, files)
        found = find(versions, [block.body for block in self._output.blocks], self._is_doubtful) if output else []
        self.finds_edits = any(mark.is_persons for mark, _ in found)
        self._found = [item for item in found if item.mark.source != ADDED]
        self._added = {position: mark for mark, position in found if mark.source == ADDED and position is not None}
        self._identities = [block.identity for block in source.blocks]
        self._outdated_tangles = outdated_tangles([mark for mark, _ in self._found], self._identities)
        self._sources = [
            UNKNOWN_SOURCE
            if mark.tangle in self._outdated_tangles or (refreshes and not mark.is_persons)
            else mark.source
            for mark, _ in self._found
        ]
        self._wordings: list[Wording] = []

        unchanged = pair(self._sources, self._identities).equal
        stale = [block for index, block in enumerate(source.blocks) if index not in unchanged]
        self._wanted = dict.fromkeys(block.paragraph for block in stale if block.paragraph is not None)
        self.stale_lines = [*dict.fromkeys(block.line for block in stale if block.paragraph is not None)]

    @property
    def segments(self) -> list[Segment]:
        return [self._source.paragraphs[number].segment for number in self._wanted]

    def finish(self, results: Mapping[str, Hypothesis], wordings: Sequence[Wording]) -> Revised:
        """The results go by their segment's text. The wordings are those of earlier runs."""
        fresh = self._fresh_pieces(results)
        marks = [mark for mark, _ in self._found]
        pairs = pair(self._sources, self._identities, likeness_of(marks, [piece.block.body for piece in fresh]))
        equal, former = pairs.equal, pairs.all

        pieces = []
        for index, piece in enumerate(fresh):
            found = self._found[former[index]] if index in former else None
            pieces.append(self._updated(piece, found, is_current=index in equal) if found else piece)
        for number in sorted(set(range(len(self._found))) - set(former.values())):
            self._set_aside(self._found[number], keeps_body=False, keeps_frame=False)

        moved = former if self._is_doubtful else pairs.moved
        in_order = [*self._in_order(pieces, former, moved, equal)]
        texts = {wording.name: wording.text for wording in (*wordings, *self._wordings)}
        return self._written(in_order, texts)

    def _fresh_pieces(self, results: Mapping[str, Hypothesis]) -> list[Piece]:
        """Return the source's blocks, translated as far as that was wanted."""
        bodies, warnings = {}, {}
        for number in self._wanted:
            paragraph = self._source.paragraphs[number]
            result = results[paragraph.segment.text]
            bodies[number] = paragraph.write(result.text)
            warnings[number] = warnings_of(warning.kind for warning in result.warnings)
        pieces = []
        for block in self._source.blocks:
            body = bodies[block.paragraph][block.part] if block.paragraph in bodies else block.body
            own_warnings = warnings[block.paragraph] if block.paragraph in bodies and not block.part else ()
            mark = Mark(block.identity, digest(body), sketch(body), block.frame, warnings=own_warnings)
            head, body, tail = map(self._with_line_ends, (block.head, body, block.tail))
            pieces.append(Piece(block._replace(head=head, body=body, tail=tail), mark))
        return pieces

    def _with_line_ends(self, text: str) -> str:
        return text if self._source.newline == self._output.newline else re.sub(r"\r?\n", self._output.newline, text)

    def _updated(self, fresh: Piece, found: Found, is_current: bool) -> Piece:
        """Return the block with what may stay of the output's."""
        block, mark = fresh
        if found.position is None and is_current:
            return Piece(block._replace(head="", body="", tail=""), found.mark)
        if found.position is None:
            return fresh if found.mark.tangle else Piece(block, replace(mark, warnings=(*mark.warnings, WAS_REMOVED)))

        old = self._output.blocks[found.position]
        keeps_frame = found.mark.frame == mark.frame
        if keeps_frame:
            block = block._replace(head=old.head, tail=old.tail, starts_file=old.starts_file)
        if is_current:
            block, mark = block._replace(body=old.body), replace(found.mark, frame=mark.frame)
        elif (
            found.mark.is_persons
            and not found.mark.tangle
            and self._added.keys() & {found.position - 1, found.position + 1}
        ):
            mark = replace(mark, warnings=(*mark.warnings, HAS_ADDITION))  # it may be the other half of this one
        wordings = found.mark.wordings + self._set_aside(found, keeps_body=is_current, keeps_frame=keeps_frame)
        return Piece(block, replace(mark, wordings=wordings))

    def _set_aside(self, found: Found, keeps_body: bool, keeps_frame: bool) -> tuple[str, ...]:
        """Keep whatever a person wrote in the parts that go, and return its name."""
        if found.position is None:
            return ()
        block = self._output.blocks[found.position]
        if not keeps_frame and block.frame != found.mark.frame and has_letters(block.head + block.tail):
            return (self._keep_wording(block, block.text.strip()),)
        if not keeps_body and found.mark.is_persons:
            return (self._keep_wording(block, block.body),)
        return ()

    def _keep_wording(self, block: FileBlock, text: str) -> str:
        self._wordings.append(wording := Wording(self._name, f"line {block.line}", text))
        return wording.name

    def _in_order(
        self, pieces: list[Piece], former: dict[int, int], moved: dict[int, int], equal: dict[int, int]
    ) -> Iterator[Piece]:
        """Yield the blocks in the output's order. One that is new or has moved follows its source's neighbour."""
        by_place = {self._found[number].position: index for index, number in former.items()}
        staying = [by_place[place] for place in range(len(self._output.blocks)) if place in by_place]
        staying = [index for index in staying if index not in moved]
        arrivals: dict[int | None, list[int]] = defaultdict(list)
        anchors, anchor = set(staying), None
        for index in range(len(pieces)):
            if index in anchors:
                anchor = index
            else:
                arrivals[anchor].append(index)

        additions = self._additions(by_place, set(equal.values()))
        for anchor in (None, *staying):
            yield from () if anchor is None else [pieces[anchor]]
            yield from additions[anchor]
            for index in arrivals[anchor]:
                yield pieces[index]
                yield from additions[index]

    def _additions(self, by_place: dict[int | None, int], current: set[int]) -> dict[int | None, list[Piece]]:
        """Return the blocks that people have added, by the source's block that they follow."""
        blocks = self._output.blocks
        # A line that runs on from an outdated one is a part of it, which a person has wrapped anew.
        outdated = {
            blocks[found.position].paragraph
            for number, found in enumerate(self._found)
            if found.position is not None and number not in current
        } - {None}
        additions: dict[int | None, list[Piece]] = defaultdict(list)
        anchor = None
        for place, block in enumerate(blocks):
            anchor = by_place.get(place, anchor)
            if not (mark := self._added.get(place)):
                continue
            if mark.tangle in self._outdated_tangles or block.paragraph in outdated:
                self._keep_wording(block, block.body)
                continue
            additions[anchor].append(Piece(block._replace(paragraph=None), mark))
        return additions

    def _written(self, pieces: list[Piece], wordings: dict[str, str]) -> Revised:
        edited = {block.paragraph for block, mark in pieces if mark.is_persons and not mark.wordings} - {None}
        texts, reviews, line = [self._output.byte_order_mark], [], 1
        has_started = False
        for block, mark in pieces:
            if has_started and block.body and block.starts_file:
                block = block._replace(head=2 * self._output.newline + block.head)
            has_started |= bool(block.body)
            if block.paragraph not in edited and (review := review_of(mark, wordings)):
                reviews.append(f"line {line + block.head.count(chr(10))}: {review}")
            texts.append(block.text)
            line += block.text.count("\n")
        marks = tuple(mark for _, mark in pieces)
        replaced = {name for mark in marks for name in mark.wordings}
        removals = [review_of_removed(wording) for wording in self._wordings if wording.name not in replaced]
        return Revised("".join(texts).encode(), marks, tuple(reviews), self._wordings, removals)


def outdated_tangles(marks: list[Mark], identities: list[str]) -> set[str]:
    """Return those whose sources are not all as they were, and side by side."""
    if not any(mark.tangle for mark in marks):
        return set()
    stayed = {number: index for index, number in pair([mark.source for mark in marks], identities).stayed.items()}
    shifts: dict[str, set[int | None]] = defaultdict(set)
    for number, mark in enumerate(marks):
        shifts[mark.tangle].add(stayed[number] - number if number in stayed else None)
    return {tangle for tangle, shift in shifts.items() if tangle and (None in shift or len(shift) > 1)}


def adopted_marks(source: BlockFile, output: BlockFile) -> tuple[Mark, ...]:
    """Take the output for a person's translation of the source, paragraph by paragraph."""
    counts = [sum(block.paragraph is not None for block in outline.blocks) for outline in (source, output)]
    if counts[0] != counts[1]:
        raise InvalidInput(f"It cannot be adopted: the source has {counts[0]} paragraphs, and the output {counts[1]}.")
    translations = (block for block in output.blocks if block.paragraph is not None)
    marks = []
    for block in source.blocks:
        body = block.body if block.paragraph is None else next(translations).body
        marks.append(Mark(block.identity, digest(body), sketch(body), block.frame, block.paragraph is not None))
    return tuple(marks)
