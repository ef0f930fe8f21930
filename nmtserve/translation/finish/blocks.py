"""From the attempts at a block's sentences to its text, with the markup back in it."""

from array import array
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct

from nmtserve.contract.replies import Fault
from nmtserve.text.markup.passage import Passage
from nmtserve.text.markup.projection import put_markup_back
from nmtserve.text.markup.values import Value
from nmtserve.text.words import Range, Word, copy_words, join
from nmtserve.translation.finish.sentences import finish_sentence, finish_with_gaps
from nmtserve.translation.prepare.jobs import Progress
from nmtserve.translation.sentence import Translation, best_translations
from nmtserve.translation.split.blocks import Block
from nmtserve.translation.split.message import SentenceMessage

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


def finish_message(block: Block, message: SentenceMessage, sentences: Sequence[Progress]) -> FinishedBlock:
    """Put a message together from its views. Its words have no links, as a branch can repeat what is said once."""
    remaining = iter(sentences)
    view_translations = []
    view_start = 0
    for view, count in zip(message.views(), message.sentence_counts, strict=True):
        parts = finish_with_gaps(view, view_start, list(islice(remaining, count)))
        view_translations.append(best_translations(parts, block.n_best))
        view_start += len(view)

    end = block.start + message.length
    hypotheses = []
    for translation in best_translations(message.written(iter(view_translations)), block.n_best):
        faults = dict.fromkeys(fault for fault, _ in translation.warnings)
        warnings = [(fault, (block.start, end)) for fault in faults]
        hypotheses.append(unlinked(join(translation.words), translation, warnings))
    return FinishedBlock(block.number, block.start, end, hypotheses)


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


def write_value(value: Value, translation: Translation) -> BlockHypothesis:
    """Write a translation as it must stand inside markup, such as in an attribute."""
    warnings = [(fault, (value.start, value.end)) for fault, _ in translation.warnings]
    return unlinked(value.written(join(translation.words)), translation, warnings)


def unlinked(text: str, translation: Translation, warnings: list[tuple[Fault, Range]]) -> BlockHypothesis:
    """Return a hypothesis with a translation's score, whose text has no words for `align`."""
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
