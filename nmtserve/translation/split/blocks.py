"""A block is a few sentences of one text. What lies between a text's blocks is copied."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from nmtserve.messages.message import ParsedMessage
from nmtserve.text.markup.passage import Passage
from nmtserve.text.markup.values import MarkupValue
from nmtserve.text.words import Range
from nmtserve.translation.sentence import Sentence

# Weight stands for the work that something makes. A character weighs 1, for each hypothesis.
SENTENCE_WEIGHT = 40
BLOCK_WEIGHT = 1000
BATCH_WEIGHT = 8000


class BlockMessage(Struct):
    """A sentence that has ICU's choices or an access key. Each of its variants is split as a text of its own."""

    message: ParsedMessage
    variant_blocks: list[list["Block"]]


class Block(Struct):
    """Neighbouring sentences of one text, and what lies between them."""

    number: int  # of its text
    start: int  # in that
    text: str  # without markup, unless it is a message
    sentences: list[Sentence]
    n_best: int
    aligned: bool
    weight: int
    passage: Passage | None = None  # its markup
    visible: str = ""  # the passage's source with that markup blanked out
    value: MarkupValue | None = None  # where its text stands inside markup
    message: BlockMessage | None = None  # then its sentences are those of the message's variants


class Outline(Struct):
    """What it takes to put a text together again."""

    text: str
    visible: str | None  # the text with its markup blanked out; None where no alignment is wanted
    n_best: int
    aligns_sentences: bool  # then each block is one sentence, unless markup ties it to the next
    edits: list[tuple[Range, str]] = []  # of the markup, or of the whitespace that a prefix replaces


def term_characters(sentence: Sentence) -> int:
    """Return how many characters a glossary puts into the sentence's translation."""
    return sum([len(span.term.text) for span in sentence.spans if span.term]) if sentence.spans else 0


def in_groups[T](items: Iterable[T], weigh: Callable[[T], int], most: int) -> Iterator[list[T]]:
    """Yield runs of items that weigh up to `most`. A heavier item is a group by itself."""
    group: list[T] = []
    total = 0
    for item in items:
        weight = weigh(item)
        if group and total + weight > most:
            yield group
            group = []
            total = 0
        group.append(item)
        total += weight
    if group:
        yield group
