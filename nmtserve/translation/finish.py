"""From the attempts at a block's sentences to its text, with the markup back in it."""

from array import array
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.contract.replies import Fault
from nmtserve.text.markup.projection import put_markup_back
from nmtserve.text.words import Range, Word, copy_words, join
from nmtserve.translation.policy import Candidate, chosen, severity
from nmtserve.translation.prepare import Progress
from nmtserve.translation.restoring import copy_sentence, restore
from nmtserve.translation.sentence import Sentence, Translation, best_chains
from nmtserve.translation.split import Block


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


def finish(block: Block, progress: Sequence[Progress]) -> Finished:
    parts, position = [], 0
    for each in progress:
        if position < each.sentence.start:
            parts.append([Translation(copy_words(block.text, position, each.sentence.start))])
        parts.append(conclude(each))
        position = each.sentence.start + len(each.sentence.text)
    if position < len(block.text):
        parts.append([Translation(copy_words(block.text, position, len(block.text)))])
    end = block.start + len(block.passage.source if block.passage else block.text)
    return Finished(block.number, block.start, end, [write(block, each) for each in best_chains(parts, block.n_best)])


def conclude(progress: Progress) -> list[Translation]:
    """Distinct hypotheses, best first."""
    sentence = progress.sentence
    in_halves = joined(sentence, *progress.halves) if progress.halves else None
    if not progress.attempts:
        return in_halves or [Translation(copy_sentence(sentence))]
    candidates = chosen(sentence, progress.attempts)
    if in_halves:
        remaining = severity(list({fault for fault, _ in in_halves[0].warnings}))
        if remaining < severity(candidates[0].faults) + candidates[0].lost_marker:
            return in_halves
    return distinct([translation_of(candidate) for candidate in candidates])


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


def joined(sentence: Sentence, *halves: Progress) -> list[Translation]:
    first, second = halves
    between = slice(len(first.sentence.text), second.sentence.start - sentence.start)
    heads = [run_on(head, first.sentence) for head in conclude(first)]
    return best_chains([heads, [Translation([Word(sentence.text[between], "")])], conclude(second)], sentence.n_best)


def run_on(translation: Translation, piece: Sentence) -> Translation:
    """Take off the full stop that a model gives to the first half of a sentence."""
    *words, last = translation.words
    if piece.text.endswith(".") or not last.text.endswith(".") or (piece.spans and last.sources and len(last.text) > 1):
        return translation
    ending = piece.text[-1] if piece.text[-1] in ",;:" else ""
    return replace(translation, words=[*words, replace(last, text=last.text[:-1] + ending)])


def write(block: Block, translation: Translation) -> Written:
    words, passage, shift = translation.words, block.passage, block.start
    if passage:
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
