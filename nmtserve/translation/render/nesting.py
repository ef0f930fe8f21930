"""Puts the translations of attributes into the tags that have moved with their sentence."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, product
from typing import NamedTuple

from msgspec.structs import replace

from nmtserve.translation.finish.finished import NUMBERS_PER_LINK, BlockHypothesis, FinishedBlock

Choice = tuple[FinishedBlock, BlockHypothesis]  # a block, and one of its hypotheses


class ValueEdit(NamedTuple):
    """An attribute's value in a translated block, and the translation that replaces it."""

    start: int
    end: int
    text: str


def outermost(choices: Sequence[Choice], source: str) -> Iterator[Choice]:
    """Yield the blocks that lie in no other, each with those inside it written in. They must be sorted by start."""
    index = 0
    while index < len(choices):
        block, hypothesis = choices[index]
        index += 1
        first_inner = index
        while index < len(choices) and choices[index][0].start < block.end:
            index += 1
        if index > first_inner:
            edits = locate_values(hypothesis.text, choices[first_inner:index], source, block.repeats_tags)
            hypothesis = apply_edits(hypothesis, edits)
        yield block, hypothesis


def locate_values(text: str, values: Sequence[Choice], source: str, repeats_tags: bool) -> list[ValueEdit]:
    """Return an edit for each value whose tag is in the translated text, in the order of that text."""
    edits: dict[int, ValueEdit] = {}  # by start
    taken: set[int] = set()
    last_tag_end = 0
    for tag_range, tag_values in groupby(values, lambda choice: choice[0].context):
        assert tag_range  # or the value would not be inside another block
        source_start, source_end = tag_range
        tag = source[source_start:source_end]
        tag_start = find_tag(text, tag, last_tag_end, taken)
        if tag_start < 0:
            continue
        tag_starts = [found.start() for found in re.finditer(re.escape(tag), text)] if repeats_tags else [tag_start]
        taken.update(tag_starts)
        last_tag_end = tag_start + len(tag)

        shifts = [start - source_start for start in tag_starts]
        for (value, hypothesis), shift in product(tag_values, shifts):
            edits[value.start + shift] = ValueEdit(value.start + shift, value.end + shift, hypothesis.text)
    return sorted(edits.values())


def find_tag(text: str, tag: str, likely_after: int, taken: set[int]) -> int:
    """Return where a tag starts, at a place that is not taken, or -1. Tags come back verbatim, and mostly in order."""
    start = text.find(tag, likely_after)
    if start < 0 or start in taken:
        start = text.find(tag)
        while start in taken:
            start = text.find(tag, start + 1)
    return start


def apply_edits(hypothesis: BlockHypothesis, edits: Sequence[ValueEdit]) -> BlockHypothesis:
    text_parts = []
    visible_parts = []
    position = 0
    for edit in edits:
        text_parts += [hypothesis.text[position : edit.start], edit.text]
        visible_parts += [hypothesis.visible[position : edit.start], " " * len(edit.text)]
        position = edit.end
    text_parts.append(hypothesis.text[position:])
    visible_parts.append(hypothesis.visible[position:])

    edited = replace(hypothesis, text="".join(text_parts))
    if hypothesis.links is not None:
        edited.visible = "".join(visible_parts)
        edited.links = shift_links(hypothesis.links, edits)
    return edited


def shift_links(links: "array[int]", edits: Sequence[ValueEdit]) -> "array[int]":
    """Return the links with each target range moved by the edits before it. Their source ranges stay."""
    edit_starts = [edit.start for edit in edits]
    growths = [len(edit.text) - (edit.end - edit.start) for edit in edits]
    shifts = list(accumulate(growths, initial=0))  # by the number of edits before an offset

    shifted = array("i", links)
    for index in range(0, len(links), NUMBERS_PER_LINK):
        target_start = links[index]
        target_end = links[index + 1]
        shifted[index] += shifts[bisect_left(edit_starts, target_start)]
        shifted[index + 1] += shifts[bisect_left(edit_starts, target_end)]
    return shifted
