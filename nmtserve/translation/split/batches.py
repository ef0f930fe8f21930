"""Splits a request's texts into batches of blocks, and refuses it as soon as its reply would be too large."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from nmtserve.contract import limits
from nmtserve.text.words import count_words
from nmtserve.translation.context import ModelContext
from nmtserve.translation.source import Source
from nmtserve.translation.split.blocks import BATCH_WEIGHT, SENTENCE_WEIGHT, Block, Outline, in_groups, term_characters
from nmtserve.translation.split.splitter import TextSplitter
from nmtserve.translation.workers.payload import Payload


class Split(Struct):
    """Texts taken apart, with estimates of their reply's size."""

    outlines: Payload[list[Outline]]
    batches: list[Payload[list[Block]]]
    sentences: int = 0
    reply_characters: int = 0
    aligned_words: int = 0

    @property
    def weight(self) -> int:
        return sum([batch.weight for batch in self.batches])

    def count_text(self, source: Source, outline: Outline) -> None:
        self.reply_characters += (len(source.text) + len(source.prefix)) * outline.n_best
        self.aligned_words += count_words(outline.visible or "") * outline.n_best

    def count_block(self, block: Block, outline: Outline) -> None:
        """Count what a block adds to the reply beyond its source's length."""
        self.sentences += len(block.sentences)
        self.reply_characters += sum(map(term_characters, block.sentences)) * outline.n_best
        if block.message:
            self.reply_characters += sum(map(len, block.message.message.variants)) * outline.n_best
        if outline.aligns_sentences:
            self.aligned_words += limits.WORDS_PER_ALIGNED_SENTENCE * outline.n_best

    def check_reply_size(self) -> None:
        limits.check_reply_size(self.reply_characters, self.aligned_words)


def split(context: ModelContext, sources: Sequence[Source], align: bool) -> Split:
    outlines: list[Outline] = []
    result = Split(Payload(outlines, 0), batches=[])

    def all_blocks() -> Iterator[Block]:
        for number, source in enumerate(sources):
            settings, plan = context.settings(source.requested)
            splitter = TextSplitter(number, source, settings, plan, align)
            outlines.append(splitter.outline)
            result.count_text(source, splitter.outline)
            result.check_reply_size()
            for block in splitter.blocks():
                result.count_block(block, splitter.outline)
                yield block

    for batch in in_groups(all_blocks(), lambda block: block.weight, BATCH_WEIGHT):
        result.check_reply_size()
        weight = sum(block.weight for block in batch)
        result.batches.append(Payload(batch, weight).pickled_in_worker())
    result.check_reply_size()
    result.outlines.weight = result.reply_characters + SENTENCE_WEIGHT * len(sources)
    return result
