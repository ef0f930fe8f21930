"""Finds the recorded items or blocks in an output that people may have edited since."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from nmtserve.documents.digest import digest
from nmtserve.record.facts import Mark, bytes_of, sketch
from nmtserve.record.pairing import Likeness, pair

UNKNOWN_SOURCE = "unknown"


class Found(NamedTuple):
    mark: Mark  # as it is now
    position: int | None  # among the output's texts, unless a person has removed it


def find(versions: Sequence[Sequence[Mark]], texts: Sequence[str]) -> list[Found]:
    """Return the marks in the order of their sources. A text that none of them points to is a person's addition."""
    marks, disputed = joined(versions)
    digests = [digest(text) for text in texts]
    pairs = pair([mark.text for mark in marks], digests, likeness_of(marks, texts))
    indexes = {number: index for index, number in pairs.all.items()}
    found = []
    for number, mark in enumerate(marks):
        index = indexes.get(number)
        if index is None and number in disputed:
            continue  # it is of a version that was never written, or has been replaced
        if index is None:
            mark = edited(mark, "")
        elif index in pairs.changed:
            mark = edited(mark, texts[index])
            mark = replace(mark, source=UNKNOWN_SOURCE) if number in disputed else mark
        found.append(Found(mark, index))
    return found


def edited(mark: Mark, text: str) -> Mark:
    """A person's change ends the need for a review. An empty text is one that they have removed."""
    return Mark(mark.source, digest(text) if text else "", sketch(text) if text else "", mark.frame, is_persons=True)


def likeness_of(marks: Sequence[Mark], texts: Sequence[str]) -> Likeness:
    recorded = cache(lambda number: bytes_of(marks[number].sketch))
    present = cache(lambda index: bytes_of(sketch(texts[index])))

    def likeness(number: int, index: int) -> float:
        return max(len(recorded(number) & present(index)) - 1, 0)  # one can be shared by chance

    return likeness


def joined(versions: Sequence[Sequence[Mark]]) -> tuple[list[Mark], set[int]]:
    """Return the marks of all versions in one order, and the numbers of those that some version lacks."""
    marks = list(versions[0]) if versions else []
    is_disputed = [False] * len(marks)
    for version in versions[1:]:
        known, other = ([(mark.source, mark.text) for mark in side] for side in (marks, version))
        opcodes = SequenceMatcher(None, known, other).get_opcodes()
        # From the end, so that an insertion moves nothing that is yet to come.
        for operation, start, end, other_start, other_end in reversed(opcodes):
            if operation != "equal":
                marks[end:end] = version[other_start:other_end]
                is_disputed[start:end] = [True] * (end - start + other_end - other_start)
    return marks, {number for number, flag in enumerate(is_disputed) if flag}
