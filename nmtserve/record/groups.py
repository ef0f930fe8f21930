"""Groups the texts that a person has merged, split, or rewritten beside an addition.

No text in a group has a source of its own. So when one of the group's sources changes, all its texts are replaced.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from nmtserve.record.facts import Mark
from nmtserve.record.pairing import Pairs, Similarity, pair


class EditGroup(NamedTuple):
    """Recorded marks, and the texts that have taken their place in the output."""

    mark_indexes: list[int]
    positions: list[int]  # of the texts


class Anchor(NamedTuple):
    """A text whose mark is known."""

    position: int
    mark_index: int


def group_all_uncertain(pairs: Pairs, marks: list[Mark], disputed: set[int], text_count: int) -> list[EditGroup]:
    """Return one group of all but the unchanged texts that are machine translations, or that every version has."""
    certain = {
        position: mark_index
        for position, mark_index in pairs.equal.items()
        if mark_index not in disputed or not marks[mark_index].is_by_person
    }
    mark_indexes = sorted(set(range(len(marks))) - set(certain.values()))
    positions = sorted(set(range(text_count)) - certain.keys())
    if not mark_indexes or not positions:
        return []
    return [EditGroup(mark_indexes, positions)]


def group_between_anchors(
    pairs: Pairs, similarity: Similarity, marks: list[Mark], disputed: set[int], text_count: int
) -> list[EditGroup]:
    """Return a group for each stretch between two anchors whose marks and texts cannot be matched one to one.

    The anchors are the texts that are unchanged, or plainly like their marks.
    """
    edited = recognised_edits(pairs, similarity, len(marks))
    anchors = [
        Anchor(position=-1, mark_index=-1),
        *map(Anchor._make, sorted((pairs.stayed | edited).items())),
        Anchor(position=text_count, mark_index=len(marks)),
    ]
    moved_marks = set(pairs.moved.values())

    groups: list[EditGroup] = []
    for before, after in pairwise(anchors):
        positions = [position for position in range(before.position + 1, after.position) if position not in pairs.moved]
        mark_indexes = [
            index
            for index in range(before.mark_index + 1, after.mark_index)
            if index not in moved_marks and marks[index].text_digest
        ]
        if len(positions) == len(mark_indexes) and disputed.isdisjoint(mark_indexes):
            continue

        group = EditGroup(mark_indexes, positions)
        for anchor in (before, after):
            if anchor.position in edited and belongs_to(anchor, group, similarity):
                group = with_anchor(group, anchor)
        if group.positions and group.mark_indexes:
            add_group(groups, group)
    return groups


def recognised_edits(pairs: Pairs, similarity: Similarity, mark_count: int) -> dict[int, int]:
    """Return the changed pairs whose text resembles its mark, and no unmatched mark beside that."""
    unmatched = set(range(mark_count)) - set(pairs.equal.values())
    recognised = {}
    for position, mark_index in pairs.changed.items():
        if not similarity(mark_index, position):
            continue
        neighbours = unmatched & {mark_index - 1, mark_index + 1}
        if not any(similarity(neighbour, position) for neighbour in neighbours):
            recognised[position] = mark_index
    return recognised


def belongs_to(anchor: Anchor, group: EditGroup, similarity: Similarity) -> bool:
    """Return whether a text of the group was merged into the anchor's, or split off from it."""
    was_merged = any(similarity(mark_index, anchor.position) for mark_index in group.mark_indexes)
    was_split = any(similarity(anchor.mark_index, position) for position in group.positions)
    return was_merged or was_split


def with_anchor(group: EditGroup, anchor: Anchor) -> EditGroup:
    return EditGroup(
        mark_indexes=sorted([*group.mark_indexes, anchor.mark_index]),
        positions=sorted([*group.positions, anchor.position]),
    )


def add_group(groups: list[EditGroup], group: EditGroup) -> None:
    """Append the group, or join it to the last one if they share the anchor between them."""
    if groups and groups[-1].positions[-1] == group.positions[0]:
        groups[-1].mark_indexes.extend(group.mark_indexes[1:])
        groups[-1].positions.extend(group.positions[1:])
    else:
        groups.append(group)


def outdated_groups(marks: Sequence[Mark], source_digests: Sequence[str]) -> set[str]:
    """Return the names of the groups whose sources have changed, or no longer stand side by side."""
    if not any(mark.group for mark in marks):
        return set()
    stayed = pair([mark.source_digest for mark in marks], source_digests).stayed
    source_index_of = {mark_index: source_index for source_index, mark_index in stayed.items()}

    outdated = set()
    shifts: dict[str, set[int]] = defaultdict(set)  # how far the sources of each group have been shifted
    for mark_index, mark in enumerate(marks):
        if not mark.group:
            continue
        if mark_index in source_index_of:
            shifts[mark.group].add(source_index_of[mark_index] - mark_index)
        else:
            outdated.add(mark.group)
    return outdated | {name for name, distances in shifts.items() if len(distances) > 1}
