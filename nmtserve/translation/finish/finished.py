"""What this stage hands to the next."""

from array import array
from collections.abc import Sequence

from msgspec import Struct

from nmtserve.contract.replies import Fault
from nmtserve.text.words import Range

NUMBERS_PER_LINK = 4  # a word's start and end, and those of a source word


class BlockHypothesis(Struct):
    """One translation of a block. Its source ranges count from the start of the whole text."""

    text: str
    log_probability: float = 0.0
    tokens: int = 0
    warnings: Sequence[tuple[Fault, Range]] = ()
    visible: str = ""  # the text with its markup blanked out
    links: "array[int] | None" = None  # NUMBERS_PER_LINK for each


class FinishedBlock(Struct):
    """A range of a text, and the hypotheses for what takes its place."""

    text_number: int
    start: int
    end: int
    hypotheses: list[BlockHypothesis]
    context: Range | None = None  # for an attribute's value: the tag that it stands in
    is_markup: bool = False  # an edit of the markup, and no translation
    repeats_tags: bool = False  # as the branches of a message may
