"""From the attempts at a block's sentences to its text, with the markup back in it."""

from array import array
from collections.abc import Sequence
from itertools import islice

from nmtserve.text.markup.passage import Passage
from nmtserve.text.markup.projection import put_markup_back
from nmtserve.text.markup.values import MarkupValue
from nmtserve.text.words import Word, copy_words, join
from nmtserve.translation.finish.finished import BlockHypothesis, FinishedBlock
from nmtserve.translation.finish.messages import message_hypotheses
from nmtserve.translation.finish.sentences import finish_sentence, finish_with_gaps
from nmtserve.translation.prepare.jobs import Progress
from nmtserve.translation.sentence import Translation, best_translations
from nmtserve.translation.split.blocks import Block, BlockMessage


def finish(block: Block, sentences: Sequence[Progress]) -> FinishedBlock:
    """Return a block's hypotheses, once none of its sentences has a pending job."""
    if block.message:
        return finish_message(block, block.message, sentences)

    has_no_gaps = len(sentences) == 1 and len(sentences[0].sentence.text) == len(block.text)
    parts = [finish_sentence(sentences[0])] if has_no_gaps else finish_with_gaps(block.text, 0, sentences)
    translations = best_translations(parts, block.n_best)

    if value := block.value:
        hypotheses = [write_value(value, translation) for translation in translations]
        return FinishedBlock(block.number, value.start, value.end, hypotheses, context=value.context)
    if passage := block.passage:
        hypotheses = [write_passage(block, passage, translation) for translation in translations]
        return FinishedBlock(block.number, block.start, block.start + len(passage.source), hypotheses)
    hypotheses = [write_plain(block, translation) for translation in translations]
    return FinishedBlock(block.number, block.start, block.start + len(block.text), hypotheses)


def finish_message(block: Block, message: BlockMessage, sentences: Sequence[Progress]) -> FinishedBlock:
    """Finish a message's variants, and put it together. It has no links, as a branch can repeat what is said once."""
    remaining = iter(sentences)
    variant_blocks = []
    for blocks in message.variant_blocks:
        variant_blocks.append([finish(inner, list(islice(remaining, len(inner.sentences)))) for inner in blocks])

    value = block.value
    start, end = (value.start, value.end) if value else (block.start, block.start + len(block.text))
    hypotheses = message_hypotheses(message.message, variant_blocks, (start, end), block.n_best)
    for hypothesis in hypotheses:
        if value:
            hypothesis.text = value.written(hypothesis.text)
        hypothesis.visible = " " * len(hypothesis.text)
    context = value.context if value else None
    return FinishedBlock(block.number, start, end, hypotheses, context=context, repeats_tags=True)


def write_plain(block: Block, translation: Translation) -> BlockHypothesis:
    shift = block.start
    warnings = [(fault, (start + shift, end + shift)) for fault, (start, end) in translation.warnings]
    hypothesis = BlockHypothesis(join(translation.words), translation.log_probability, translation.tokens, warnings)
    if block.aligned:
        hypothesis.visible = hypothesis.text
        hypothesis.links = links_of(translation.words, shift)
    return hypothesis


def write_passage(block: Block, passage: Passage, translation: Translation) -> BlockHypothesis:
    """Put the markup back into a translation. One that says what the source does gets that as it was written."""
    if join(translation.words) == passage.text:
        words = copy_words(passage.source, 0, len(passage.source), visible=block.visible, shift=passage.start)
    else:
        words = put_markup_back(passage, block.visible, translation.words)
    warnings = [(fault, passage.place(start, end)) for fault, (start, end) in translation.warnings]
    hypothesis = BlockHypothesis(join(words), translation.log_probability, translation.tokens, warnings)
    if block.aligned:
        hypothesis.visible = "".join([" " * len(word.gap) + word.text for word in words])
        hypothesis.links = links_of(words, shift=0)
    return hypothesis


def write_value(value: MarkupValue, translation: Translation) -> BlockHypothesis:
    """Write a translation as it must stand inside markup, such as in an attribute."""
    warnings = [(fault, (value.start, value.end)) for fault, _ in translation.warnings]
    text = value.written(join(translation.words))
    return BlockHypothesis(text, translation.log_probability, translation.tokens, warnings, visible=" " * len(text))


def links_of(words: list[Word], shift: int) -> "array[int]":
    """Return the words' links as a flat array, with `shift` added to their source ranges."""
    links: list[int] = []
    end = 0
    for word in words:
        start = end + len(word.gap)
        end = start + len(word.text)
        if start < end:
            for source_start, source_end in word.sources:
                links += start, end, source_start + shift, source_end + shift
    return array("i", links)
