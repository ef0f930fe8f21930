"""Matches the texts of a list in a catalogue to their sources, after the source's list has changed."""

from collections.abc import Sequence
from typing import NamedTuple

from nmtserve.documents.catalogues.history import Item, Place
from nmtserve.documents.digest import digest
from nmtserve.record.facts import NO_SOURCE, FileLine
from nmtserve.record.finding import FoundMark, find_marks
from nmtserve.record.pairing import pair
from nmtserve.record.sketches import similarity_between
from nmtserve.record.versions import Version, is_order_doubtful


class Rearrangement(NamedTuple):
    """What becomes of the texts of an output's list."""

    items: list[Item]  # one for each source
    keys_by_person: list[str]  # of the items whose text a person wrote
    trailing: list[int]  # the positions of people's additions that stay at the list's end
    dropped: list[int]  # the positions of people's texts that must leave the list


def rearrange(
    place: Place,
    *,
    sources: Sequence[str],
    texts: Sequence[str],
    versions: Sequence[Version],
    files: Sequence[FileLine],
) -> Rearrangement:
    """Find the text of each source, by way of the recorded versions of the list."""
    all_found = find_marks(versions, texts, is_order_doubtful(versions, files))
    found = [
        candidate for candidate in all_found if candidate.mark.source_digest != NO_SOURCE and not candidate.mark.group
    ]
    marks = [mark for mark, _ in found]
    old_digests = [mark.source_digest for mark in marks]
    new_digests = [digest(source) for source in sources]
    found_index_of = pair(old_digests, new_digests, similarity_between(marks, sources)).all

    items = []
    keys_by_person = []
    for index, source in enumerate(sources):
        if index not in found_index_of:
            items.append(Item(place.item(index, source), None))
            continue
        mark, position = found[found_index_of[index]]
        item_place = place.item(index, source, mark.source_digest)
        items.append(Item(item_place, position))
        if mark.is_by_person and position is not None:
            keys_by_person.append(item_place.key)

    # What people have added at the end can stay, if no item is new. Any other text would shift those after it.
    keeps_trailing = len(sources) <= len(found) and len(found) == len(versions[0])
    trailing = positions_after(found, len(texts)) if keeps_trailing else []

    used = {item.position for item in items}
    by_machine = {position for mark, position in found if not mark.is_by_person}
    dropped = sorted(set(range(len(texts))) - used - by_machine - set(trailing))
    return Rearrangement(items=items, keys_by_person=keys_by_person, trailing=trailing, dropped=dropped)


def positions_after(found: list[FoundMark], text_count: int) -> list[int]:
    """Return the positions of the texts that follow the last one with a mark."""
    last_position = max((position for _, position in found if position is not None), default=-1)
    return list(range(last_position + 1, text_count))
