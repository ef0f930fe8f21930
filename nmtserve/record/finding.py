"""Finds the recorded items or blocks in an output that people may have edited since."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from nmtserve.documents.digest import digest
from nmtserve.record.facts import FileLine, Mark, bytes_of, sketch
from nmtserve.record.pairing import Likeness, Pairs, equal_runs, pair

# In place of a source's digest.
UNKNOWN_SOURCE = "unknown"
ADDED = ""  # by a person


class Found(NamedTuple):
    mark: Mark  # as it is now
    position: int | None  # among the output's texts, unless a person has removed it


class Tangle(NamedTuple):
    """Texts that were merged, split, or rewritten beside an addition, so that none has a source of its own."""

    numbers: list[int]  # of marks
    positions: list[int]


def find(versions: Sequence[Sequence[Mark]], texts: Sequence[str], is_doubtful: bool) -> list[Found]:
    """Return the recorded marks as they are now, and then a new one for each text that a person has added.

    If the versions are doubtful, an edited text's place says nothing of its source.
    """
    marks, disputed = joined(versions)
    likeness = likeness_of(marks, texts)
    pairs = pair([mark.text for mark in marks], [digest(text) for text in texts], likeness)
    if is_doubtful:
        tangled = tangle_of_uncertain(pairs, marks, disputed, len(texts))
    else:
        tangled = tangles(pairs, likeness, marks, disputed, len(texts))
    tangle_of_text = {
        position: digest(texts[tangle.positions[0]]) for tangle in tangled for position in tangle.positions
    }
    positions = {number: position for position, number in pairs.all.items() if position not in tangle_of_text}
    renamed = {}
    for tangle in tangled:
        name = tangle_of_text[tangle.positions[0]]
        for number in tangle.numbers:
            renamed[marks[number].tangle] = name
            marks[number] = replace(marks[number], tangle=name)
            positions.pop(number, None)
        positions.update(zip(tangle.numbers, tangle.positions, strict=False))
    renamed.pop("", None)

    found = []
    for number, mark in enumerate(marks):
        position = positions.get(number)
        if position is None and number in disputed and not mark.tangle:
            continue  # it is of a version that was never written, or has been replaced
        if position is None or position in pairs.changed or position in tangle_of_text:
            source = UNKNOWN_SOURCE if number in disputed else mark.source
            mark = persons_mark(source, "" if position is None else texts[position], mark.frame, mark.tangle)
        found.append(Found(replace(mark, tangle=renamed[mark.tangle]) if mark.tangle in renamed else mark, position))
    for position in sorted(set(range(len(texts))) - set(positions.values())):
        found.append(Found(persons_mark(ADDED, texts[position], "", tangle_of_text.get(position, "")), position))
    return found


def persons_mark(source: str, text: str, frame: str, tangle: str) -> Mark:
    """It needs no review. An empty text is one that they have removed."""
    return Mark(source, digest(text) if text else "", sketch(text) if text else "", frame, True, tangle=tangle)


def tangle_of_uncertain(pairs: Pairs, marks: list[Mark], disputed: set[int], text_count: int) -> list[Tangle]:
    """Tangle all but the unchanged texts that are ours, or that every version has."""
    certain = {
        position: number
        for position, number in pairs.equal.items()
        if number not in disputed or not marks[number].is_persons
    }
    numbers = sorted(set(range(len(marks))) - set(certain.values()))
    positions = sorted(set(range(text_count)) - certain.keys())
    return [Tangle(numbers, positions)] if numbers and positions else []


def tangles(pairs: Pairs, likeness: Likeness, marks: list[Mark], disputed: set[int], text_count: int) -> list[Tangle]:
    """Look between the texts that are unchanged or plainly like their marks, where marks and texts are not as many."""
    unmatched = set(range(len(marks))) - set(pairs.equal.values())
    alike = {
        position: number
        for position, number in pairs.changed.items()
        if likeness(number, position)
        and not any(likeness(neighbour, position) for neighbour in unmatched & {number - 1, number + 1})
    }
    anchors = [(-1, -1), *sorted((pairs.stayed | alike).items()), (text_count, len(marks))]
    moved = set(pairs.moved.values())
    found: list[Tangle] = []
    for before, after in pairwise(anchors):
        positions = [position for position in range(before[0] + 1, after[0]) if position not in pairs.moved]
        numbers = [number for number in range(before[1] + 1, after[1]) if number not in moved and marks[number].text]
        if len(positions) == len(numbers) and disputed.isdisjoint(numbers):
            continue
        for position, number in (before, after):
            is_merged = position in alike and any(likeness(other, position) for other in numbers)
            if is_merged or (position in alike and any(likeness(number, other) for other in positions)):
                positions, numbers = sorted([*positions, position]), sorted([*numbers, number])
        if not (positions and numbers):
            continue
        if found and found[-1].positions[-1] == positions[0]:
            last = found.pop()
            positions, numbers = last.positions + positions[1:], last.numbers + numbers[1:]
        found.append(Tangle(numbers, positions))
    return found


def likeness_of(marks: Sequence[Mark], texts: Sequence[str]) -> Likeness:
    recorded = cache(lambda number: bytes_of(marks[number].sketch))
    present = cache(lambda index: bytes_of(sketch(texts[index])))

    def likeness(number: int, index: int) -> float:
        return max(len(recorded(number) & present(index)) - 1, 0)  # one can be shared by chance

    return likeness


def are_doubtful(versions: Sequence[Sequence[Mark]], files: Sequence[FileLine]) -> bool:
    """Return whether they differ in their order, or a run was killed in the moment that it wrote one of them."""
    if len(versions) > 1 and any(line.replaces for line in files):
        return True
    sources = [[mark.source for mark in marks if mark.source != ADDED] for marks in versions]
    return any(pair(sources[0], other).moved for other in sources[1:])


def joined(versions: Sequence[Sequence[Mark]]) -> tuple[list[Mark], set[int]]:
    """Return the marks of all versions in one order, and the numbers of those that some version lacks."""
    marks = list(versions[0]) if versions else []
    is_disputed = [False] * len(marks)
    for version in versions[1:]:
        known, other = ([(mark.source, mark.text) for mark in side] for side in (marks, version))
        both, flags = list[Mark](), list[bool]()
        end = other_end = 0
        for start, other_start, size in equal_runs(known, other):
            differing = [*marks[end:start], *version[other_end:other_start]]
            end, other_end = start + size, other_start + size
            both += differing + marks[start:end]
            flags += [True] * len(differing) + is_disputed[start:end]
        marks, is_disputed = both, flags
    return marks, {number for number, flag in enumerate(is_disputed) if flag}
