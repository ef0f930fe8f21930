"""Finds the recorded items or blocks in an output that people may have edited since."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from nmtserve.documents.digest import digest
from nmtserve.record.facts import NO_SOURCE, UNKNOWN_SOURCE, Mark
from nmtserve.record.groups import EditGroup, group_all_uncertain, group_between_anchors
from nmtserve.record.pairing import pair
from nmtserve.record.sketches import similarity_between, sketch
from nmtserve.record.versions import Version, merge_versions


class FoundMark(NamedTuple):
    """A mark that describes its text as that is now, and where the text stands."""

    mark: Mark
    position: int | None  # among the output's texts, or None if a person has removed it


def find_marks(versions: Sequence[Version], texts: Sequence[str], is_order_doubtful: bool) -> list[FoundMark]:
    """Return the recorded marks as they are now, and then a new one for each text that a person has added."""
    marks, disputed = merge_versions(versions)
    similarity = similarity_between(marks, texts)
    pairs = pair([mark.text_digest for mark in marks], [digest(text) for text in texts], similarity)
    if is_order_doubtful:
        groups = group_all_uncertain(pairs, marks, disputed, text_count=len(texts))
    else:
        groups = group_between_anchors(pairs, similarity, marks, disputed, text_count=len(texts))
    group_of_text = name_groups(groups, texts)
    position_of_mark = place_marks(pairs.all, groups, group_of_text)
    renamed_groups = put_marks_in_groups(marks, groups, group_of_text)

    found = []
    for mark_index, mark in enumerate(marks):
        position = position_of_mark.get(mark_index)
        is_removed = position is None
        if is_removed and mark_index in disputed and not mark.group:
            continue  # it is of a version that was never written, or has been replaced
        if is_removed or position in pairs.changed or position in group_of_text:
            source_digest = UNKNOWN_SOURCE if mark_index in disputed else mark.source_digest
            text = "" if position is None else texts[position]
            mark = mark_by_person(source_digest, text, frame_digest=mark.frame_digest, group=mark.group)
        if mark.group in renamed_groups:
            mark = replace(mark, group=renamed_groups[mark.group])
        found.append(FoundMark(mark, position))

    added_positions = set(range(len(texts))) - set(position_of_mark.values())
    for position in sorted(added_positions):
        mark = mark_by_person(NO_SOURCE, texts[position], group=group_of_text.get(position, ""))
        found.append(FoundMark(mark, position))
    return found


def name_groups(groups: list[EditGroup], texts: Sequence[str]) -> dict[int, str]:
    """Return the name of each grouped text's group, by its position. A group is named after its first text."""
    group_of_text: dict[int, str] = {}
    for group in groups:
        name = digest(texts[group.positions[0]])
        group_of_text |= dict.fromkeys(group.positions, name)
    return group_of_text


def place_marks(mark_of_text: dict[int, int], groups: list[EditGroup], group_of_text: dict[int, str]) -> dict[int, int]:
    """Return the position of each mark's text. The marks of a group get its texts in order, while those last."""
    position_of_mark = {
        mark_index: position for position, mark_index in mark_of_text.items() if position not in group_of_text
    }
    for group in groups:
        for mark_index in group.mark_indexes:
            position_of_mark.pop(mark_index, None)
        position_of_mark.update(zip(group.mark_indexes, group.positions, strict=False))
    return position_of_mark


def put_marks_in_groups(marks: list[Mark], groups: list[EditGroup], group_of_text: dict[int, str]) -> dict[str, str]:
    """Write each group's name into its marks, in place.

    A group of an earlier run is absorbed by the new group of any of its marks. Return the new names by the old ones.
    """
    renamed_groups = {}
    for group in groups:
        name = group_of_text[group.positions[0]]
        for mark_index in group.mark_indexes:
            mark = marks[mark_index]
            if mark.group:
                renamed_groups[mark.group] = name
            marks[mark_index] = replace(mark, group=name)
    return renamed_groups


def mark_by_person(source_digest: str, text: str, *, frame_digest: str = "", group: str) -> Mark:
    """Return the mark of a person's text, which needs no review. An empty text is one that they have removed."""
    return Mark(
        source_digest=source_digest,
        text_digest=digest(text) if text else "",
        sketch=sketch(text) if text else "",
        frame_digest=frame_digest,
        is_by_person=True,
        group=group,
    )
