"""Puts the translations of attributes into the tags that have moved with their sentence."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from msgspec.structs import replace

from nmtserve.translation.finish.blocks import Finished, Written

Chosen = tuple[Finished, Written]


def outermost(chosen: Sequence[Chosen], source: str) -> Iterator[Chosen]:
    """They are in the order of their starts."""
    index = 0
    while index < len(chosen):
        (block, written), first = chosen[index], index + 1
        index = first
        while index < len(chosen) and chosen[index][0].start < block.end:
            index += 1
        yield block, with_values(written, chosen[first:index], source) if index > first else written


def with_values(outer: Written, values: Sequence[Chosen], source: str) -> Written:
    edits: dict[int, tuple[int, str]] = {}  # by place in the text: the length that goes, and what comes
    taken, last = set[int](), 0
    for context, own in groupby(values, lambda each: each[0].context):
        assert context  # or it would not be inside another
        # Tags come back verbatim, and mostly in order.
        tag = source[slice(*context)]
        place = outer.text.find(tag, last)
        if place < 0 or place in taken:
            place = outer.text.find(tag)
            while place in taken:
                place = outer.text.find(tag, place + 1)
        if place >= 0:
            taken.add(place)
            last = place + len(tag)
            edits |= {place + block.start - context[0]: (block.end - block.start, new.text) for block, new in own}

    places = sorted(edits)
    text, visible, position = [], [], 0
    for place in places:
        length, new = edits[place]
        text += [outer.text[position:place], new]
        visible += [outer.visible[position:place], " " * len(new)]
        position = place + length
    result = replace(outer, text="".join([*text, outer.text[position:]]))
    if outer.links is not None:
        shifts = [0, *accumulate(len(edits[place][1]) - edits[place][0] for place in places)]
        moved = (at + shifts[bisect_right(places, at - 1)] * (index % 4 < 2) for index, at in enumerate(outer.links))
        result.visible, result.links = "".join([*visible, outer.visible[position:]]), array("i", moved)
    return result
