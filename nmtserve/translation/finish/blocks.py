"""From the attempts at a block's sentences to its text, with the markup back in it."""

from array import array
from collections.abc import Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.contract.replies import Fault
from nmtserve.text.markup.projection import put_markup_back
from nmtserve.text.markup.values import Value
from nmtserve.text.punctuation import joint
from nmtserve.text.words import Range, Word, copy_words, join
from nmtserve.translation.finish.restoring import copy_sentence, restore
from nmtserve.translation.judge.policy import Candidate, chosen, severity
from nmtserve.translation.prepare.jobs import Progress
from nmtserve.translation.sentence import Sentence, Translation, best_chains
from nmtserve.translation.split.blocks import Block
from nmtserve.translation.split.message import SentenceMessage


class Written(Struct):
    """One hypothesis for a block. Its source ranges count from the start of the whole text."""

    text: str
    log_probability: float
    tokens: int
    warnings: list[tuple[Fault, Range]]
    visible: str = ""  # the text with its markup blanked out
    links: "array[int] | None" = None  # by fours: a word's start and end, and those of a source word


class Finished(Struct):
    number: int  # of its text
    start: int
    end: int
    hypotheses: list[Written]
    context: Range | None = None  # see Value
    is_markup: bool = False  # an edit of that, and no translation


def finish(block: Block, progress: Sequence[Progress]) -> Finished:
    if block.message:
        return finish_message(block, block.message, progress)
    is_alone = len(progress) == 1 and len(progress[0].sentence.text) == len(block.text)
    parts = [conclude(progress[0])] if is_alone else with_gaps(block.text, 0, progress)
    if value := block.value:
        hypotheses = [write_value(value, each) for each in best_chains(parts, block.n_best)]
        return Finished(block.number, value.start, value.end, hypotheses, value.context)
    end = block.start + len(block.passage.source if block.passage else block.text)
    return Finished(block.number, block.start, end, [write(block, each) for each in best_chains(parts, block.n_best)])


def finish_message(block: Block, message: SentenceMessage, progress: Sequence[Progress]) -> Finished:
    """Its words have no links, as a branch can repeat what the source says once."""
    views, start, waiting = [], 0, iter(progress)
    for view, count in zip(message.views(), message.sentence_counts, strict=True):
        views.append(best_chains(with_gaps(view, start, [*islice(waiting, count)]), block.n_best))
        start += len(view)
    place = block.start, block.start + message.length
    hypotheses = []
    for each in best_chains(message.written(iter(views)), block.n_best):
        text, faults = join(each.words), dict.fromkeys(fault for fault, _ in each.warnings)
        warnings = [(fault, place) for fault in faults]
        hypotheses.append(Written(text, each.log_probability, each.tokens, warnings, " " * len(text)))
    return Finished(block.number, *place, hypotheses)


def with_gaps(text: str, start: int, progress: Sequence[Progress]) -> list[list[Translation]]:
    """The hypotheses for each sentence, and for what lies between them. The text starts at `start` in its block."""
    parts: list[list[Translation]] = []
    position, last = 0, ""
    for each in [*progress, None]:
        end = each.sentence.start - start if each else len(text)
        gap = text[position:end]
        if position and (each or gap) and (fitted := joint(text[position - 1], gap, last)) != gap:
            position, gap = end - min(len(fitted), len(gap)), fitted
        if position < end:
            parts.append([Translation(copy_words(text, position, end, shift=start))])
        elif gap:
            parts.append([Translation([Word(gap, "")])])
        if each:
            parts.append(conclude(each))
            position, last = end + len(each.sentence.text), join(parts[-1][0].words[-1:])[-1:]
    return parts


def conclude(progress: Progress) -> list[Translation]:
    """Distinct hypotheses, best first."""
    sentence, in_halves = progress.sentence, None
    if progress.halves:
        in_halves = best_chains(with_gaps(sentence.as_sent, sentence.start, progress.halves), sentence.n_best)
    if progress.is_foreign:
        return [untouched(replace(sentence, spans=[]), "other_language")]
    if not progress.attempts:
        return in_halves or [Translation(copy_sentence(sentence))]
    candidates = chosen(sentence, progress.attempts)
    is_invented = "unrelated" in candidates[0].faults
    if in_halves:
        remaining = severity(list({fault for fault, _ in in_halves[0].warnings}))
        if is_invented or remaining < severity(candidates[0].faults) + candidates[0].lost_marker:
            return in_halves
    return [untouched(sentence, "unrelated")] if is_invented else distinct([*map(translation_of, candidates)])


def untouched(sentence: Sentence, reason: Fault) -> Translation:
    place = sentence.start, sentence.start + len(sentence.text)
    return Translation(copy_sentence(sentence), warnings=((reason, place),))


def count_retries(progress: Progress) -> int:
    own = len(progress.attempts) - 1 + bool(progress.halves) if progress.attempts else 0
    return own + sum(map(count_retries, progress.halves))


def translation_of(candidate: Candidate) -> Translation:
    sentence, decoded = candidate.draft.masked.sentence, candidate.draft.decoded
    words = restore(candidate.draft)
    if not any(word.text.strip() for word in words):  # an empty answer would lose the sentence altogether
        words = copy_sentence(sentence)
    if sentence.prefix_is_whole:
        return Translation(words)
    place = sentence.start, sentence.start + len(sentence.text)
    warnings = tuple([(fault, place) for fault in candidate.faults])
    return Translation(words, decoded.log_probability, decoded.chosen_tokens, warnings)


def distinct(translations: list[Translation]) -> list[Translation]:
    """Different tokens can spell the same text."""
    if len(translations) == 1:
        return translations
    by_text: dict[str, Translation] = {}
    for translation in translations:
        by_text.setdefault(join(translation.words), translation)
    return [*by_text.values()]


def write_value(value: Value, translation: Translation) -> Written:
    text = value.written(join(translation.words))
    warnings = [(fault, (value.start, value.end)) for fault, _ in translation.warnings]
    return Written(text, translation.log_probability, translation.tokens, warnings, " " * len(text))


def write(block: Block, translation: Translation) -> Written:
    words, passage, shift = translation.words, block.passage, block.start
    if passage:
        if join(words) == passage.text:
            words, shift = copy_words(passage.source, 0, len(passage.source), block.visible, passage.start), 0
        else:
            words, shift = put_markup_back(passage, block.visible, words), 0
        warnings = [(fault, passage.place(*place)) for fault, place in translation.warnings]
    else:
        warnings = [(fault, (start + shift, end + shift)) for fault, (start, end) in translation.warnings]
    written = Written(join(words), translation.log_probability, translation.tokens, warnings)
    if block.aligned:
        written.visible = "".join([" " * len(word.gap) + word.text for word in words]) if passage else written.text
        written.links = links_of(words, shift)
    return written


def links_of(words: list[Word], shift: int) -> "array[int]":
    links: list[int] = []
    end = 0
    for word in words:
        start = end + len(word.gap)
        end = start + len(word.text)
        if start < end:
            for source_start, source_end in word.sources:
                links += start, end, source_start + shift, source_end + shift
    return array("i", links)
