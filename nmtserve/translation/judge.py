"""Checks the engine's answers, and takes the step that the policy names."""

from collections.abc import Iterator

from nmtserve.engine.codec import Codec
from nmtserve.engine.jobs import Decoded
from nmtserve.text.segments import halve
from nmtserve.translation.checks import altered_spans, doubt, find_faults, has_its_markers
from nmtserve.translation.draft import Draft
from nmtserve.translation.masking import Masked
from nmtserve.translation.policy import SHORT_SENTENCE, Attempt, Candidate, Decode, Stop, next_step
from nmtserve.translation.prepare import Progress, begin_halves, order


def judge(codec: Codec, progress: Progress, answers: Iterator[list[Decoded]]) -> Progress:
    """Takes an answer for each of its waiting jobs."""
    sentence, cuts_left, pending = progress.sentence, progress.cuts_left, progress.pending
    if pending is None:
        halves = tuple(judge(codec, half, answers) for half in progress.halves)
        return Progress(sentence, cuts_left, progress.attempts, halves=halves)

    drafts = [Draft(pending.masked, decoded, codec.target, pending.prefix) for decoded in next(answers)]
    drafts.sort(key=lambda draft: -draft.score)
    attempts = *progress.attempts, Attempt(pending.step, [check(draft) for draft in drafts])
    step = next_step(sentence, attempts, may_halve=cuts_left > 0)
    if isinstance(step, Decode):
        masked = Masked(sentence, codec, step.hidden) if step.hidden else pending.masked
        return Progress(sentence, cuts_left, attempts, order(codec, masked, step))
    is_short = len(sentence.text) < SHORT_SENTENCE
    if step is Stop.HALVE and (cut := halve(sentence.text, sentence.spans, clauses_only=is_short)):
        return Progress(sentence, cuts_left, attempts, halves=begin_halves(codec, sentence, cut, cuts_left - 1))
    return Progress(sentence, cuts_left, attempts)


def check(draft: Draft) -> Candidate:
    faults = find_faults(draft)
    altered = altered_spans(draft) if "altered" in faults else []
    return Candidate(draft, faults, altered, not has_its_markers(draft), doubt(draft))
