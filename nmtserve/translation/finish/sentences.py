"""Decides what stands for each sentence, be it an attempt, its halves or its source, and for the gaps between."""

from collections.abc import Sequence

from msgspec.structs import replace

from nmtserve.contract.replies import Fault
from nmtserve.text.punctuation import fit_gap
from nmtserve.text.words import Word, copy_words, join
from nmtserve.translation.finish.restoring import copy_sentence, restore
from nmtserve.translation.judge.policy import Candidate, best_candidates, severity
from nmtserve.translation.prepare.jobs import Progress
from nmtserve.translation.sentence import Sentence, Translation, best_translations


def finish_with_gaps(text: str, text_start: int, sentences: Sequence[Progress]) -> list[list[Translation]]:
    """Return the hypotheses for each sentence of a text and for each gap. It starts at `text_start` in its block."""
    parts: list[list[Translation]] = []
    position = 0
    last_character = ""  # of the translation so far
    for progress in sentences:
        start = progress.sentence.start - text_start
        if gap := gap_words(text, position, start, last_character, shift=text_start):
            parts.append([Translation(gap)])
        translations = finish_sentence(progress)
        parts.append(translations)
        position = start + len(progress.sentence.text)
        last_character = join(translations[0].words[-1:])[-1:]

    if position < len(text) and (gap := gap_words(text, position, len(text), last_character, shift=text_start)):
        parts.append([Translation(gap)])
    return parts


def gap_words(text: str, start: int, end: int, last_character: str, *, shift: int) -> list[Word]:
    """Return a copy of text[start:end], with a space more or less if the sentence before it calls for that."""
    gap = text[start:end]
    fitted = fit_gap(text[start - 1], gap, last_character) if start else gap
    if not fitted:
        return []
    if not gap:
        return [Word(fitted, "")]
    return copy_words(text, end - len(fitted), end, shift=shift)


def finish_sentence(progress: Progress) -> list[Translation]:
    """Return a sentence's distinct hypotheses, best first."""
    sentence = progress.sentence
    if progress.is_foreign:
        return [left_untranslated(replace(sentence, spans=[]), "other_language")]

    from_halves = []
    if progress.halves:
        parts = finish_with_gaps(sentence.as_sent, sentence.start, progress.halves)
        from_halves = best_translations(parts, sentence.n_best)
    if not progress.attempts:
        return from_halves or [Translation(copy_sentence(sentence))]

    candidates = best_candidates(sentence, progress.attempts)
    if "unrelated" in candidates[0].faults:
        return from_halves or [left_untranslated(sentence, "unrelated")]
    if from_halves and is_less_faulty(from_halves[0], candidates[0]):
        return from_halves
    return distinct([translation_of(candidate) for candidate in candidates])


def is_less_faulty(from_halves: Translation, whole: Candidate) -> bool:
    """Return whether halving has helped. A lost marker counts as a minor fault of the whole."""
    whole_severity = severity(whole.faults)
    if whole.lost_marker:
        whole_severity += 1
    return severity({fault for fault, _ in from_halves.warnings}) < whole_severity


def left_untranslated(sentence: Sentence, reason: Fault) -> Translation:
    return Translation(copy_sentence(sentence), warnings=((reason, sentence.place),))


def translation_of(candidate: Candidate) -> Translation:
    hypothesis = candidate.hypothesis
    sentence = hypothesis.masked.sentence
    words = restore(hypothesis)
    if not any(word.text.strip() for word in words):  # an empty answer would lose the sentence altogether
        words = copy_sentence(sentence)
    if sentence.prefix_is_whole:
        return Translation(words)
    warnings = tuple([(fault, sentence.place) for fault in candidate.faults])
    return Translation(words, hypothesis.decoded.log_probability, hypothesis.decoded.chosen_tokens, warnings)


def distinct(translations: list[Translation]) -> list[Translation]:
    """Return the first translation with each text. Different tokens can spell the same one."""
    if len(translations) == 1:
        return translations
    by_text: dict[str, Translation] = {}
    for translation in translations:
        by_text.setdefault(join(translation.words), translation)
    return list(by_text.values())
