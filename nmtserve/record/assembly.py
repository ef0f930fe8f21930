"""Puts the revised blocks of a text document in order, and writes them out with what needs review."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from nmtserve.record.blocks import BlockFile, FileBlock
from nmtserve.record.facts import Mark
from nmtserve.record.reviews import review_of


class MarkedBlock(NamedTuple):
    """A block of the new output, with its mark for the record."""

    block: FileBlock
    mark: Mark


def in_output_order(
    blocks: Sequence[MarkedBlock], staying: Sequence[int], additions: Mapping[int | None, Sequence[MarkedBlock]]
) -> Iterator[MarkedBlock]:
    """Yield the blocks, which are in the source's order, in the order that people have given the output.

    `staying` has the indexes of those that keep their place, in the output's order. Any other block follows the one
    before it in the source. `additions` has people's own blocks by the index that they follow, or None at the start.
    """
    anchors = set(staying)
    followers: dict[int | None, list[int]] = defaultdict(list)
    anchor = None
    for index in range(len(blocks)):
        if index in anchors:
            anchor = index
        else:
            followers[anchor].append(index)

    order = list(followers[None])
    for index in staying:
        order.append(index)
        order += followers[index]

    yield from additions.get(None, ())
    for index in order:
        yield blocks[index]
        yield from additions.get(index, ())


def render(
    blocks: Sequence[MarkedBlock], output: BlockFile, wording_texts: Mapping[str, str]
) -> tuple[bytes, list[str]]:
    """Return the new file, with the old output's byte-order mark and line ends, and what needs review in it."""
    # An edit to any line of a paragraph counts as a review of all of it.
    reviewed_paragraphs = {
        block.paragraph
        for block, mark in blocks
        if block.paragraph is not None and mark.is_by_person and not mark.wordings
    }

    texts = [output.byte_order_mark]
    reviews = []
    line = 1
    has_content = False
    for block, mark in blocks:
        if block.body:
            if block.starts_file and has_content:  # it is no longer the first, so it needs an empty line before it
                block = block._replace(head=2 * output.newline + block.head)
            has_content = True

        review = review_of(mark, wording_texts)
        if review and block.paragraph not in reviewed_paragraphs:
            body_line = line + block.head.count("\n")
            reviews.append(f"line {body_line}: {review}")
        texts.append(block.text)
        line += block.text.count("\n")
    return output.finish("".join(texts)).encode(), reviews
