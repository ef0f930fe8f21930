"""Checks the engine's answers, and takes the step that the policy names."""

from collections.abc import Iterator

from msgspec.structs import replace

from nmtserve.contract.replies import Fault
from nmtserve.engine.codec import Codec
from nmtserve.engine.jobs import Decoded
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.text.protect import Span, blank_out
from nmtserve.text.segments import halve
from nmtserve.translation.judge.altered import altered_spans
from nmtserve.translation.judge.checks import doubt, size, text_faults
from nmtserve.translation.judge.draft import Draft
from nmtserve.translation.judge.policy import SHORT_SENTENCE, Attempt, Candidate, Decode, Stop, next_step
from nmtserve.translation.judge.terms import missing_terms
from nmtserve.translation.prepare.jobs import Progress, begin_halves, order
from nmtserve.translation.prepare.masking import Masked

UNSURE = 0.4  # of the lowest score; a model that invents is never surer than this
FEW_WORDS = 20  # in size; their score says little


def judge(codec: Codec, progress: Progress, answers: Iterator[list[Decoded]]) -> Progress:
    """Takes an answer for each of its waiting jobs."""
    sentence, cuts_left, pending = progress.sentence, progress.cuts_left, progress.pending
    if pending is None:
        return replace(progress, halves=tuple(judge(codec, half, answers) for half in progress.halves))

    drafts = [Draft(pending.masked, decoded, codec.target, pending.prefix) for decoded in next(answers)]
    if any(draft.decoded.attention is None and may_be_invented(draft) for draft in drafts):
        return replace(progress, pending=replace(pending, job=pending.job._replace(wants_attention=True)))
    drafts.sort(key=lambda draft: -draft.score)
    attempts = *progress.attempts, Attempt(pending.step, [check(draft) for draft in drafts])
    step = next_step(sentence, attempts, may_halve=cuts_left > 0)
    if isinstance(step, Decode):
        masked = pending.masked if step.view == pending.step.view else Masked(sentence, codec, step.view)
        return Progress(sentence, cuts_left, attempts, order(codec, masked, step))
    is_short = len(sentence.text) < SHORT_SENTENCE
    if step is Stop.HALVE and (cut := halve(sentence.text, sentence.spans, clauses_only=is_short)):
        return Progress(sentence, cuts_left, attempts, halves=begin_halves(codec, sentence, cut, cuts_left - 1))
    return Progress(sentence, cuts_left, attempts)


def check(draft: Draft) -> Candidate:
    masked = draft.masked
    sentence, source, target = masked.sentence, masked.untidied, draft.text
    if sentence.prefix_is_whole:
        return Candidate(draft, [], [], [], False, 0.0)
    ours = not sentence.prefix  # the client answers for what it wrote itself
    prose = blank_out(target, [Span(*place) for place in draft.markers]) if draft.markers else target
    altered = altered_spans(masked.prose, prose, sentence.plan.languages) if ours else []
    seen = text_faults(source, target, sentence.plan.languages, masked.prose if masked.terms else None)
    found: dict[Fault, object] = {
        "cut_off": not draft.decoded.finished,
        **{fault: ours or fault == "too_short" for fault in seen},
        "altered": altered or draft.has_swapped_placeholders,
        "unknown_character": UNKNOWN in target[draft.prefix_length :],
        "low_confidence": ours and draft.score < sentence.plan.lowest_score and size(source) > FEW_WORDS,
        "unrelated": may_be_invented(draft) and draft.attention().sum() < sentence.plan.attention_floor * draft.length,
    }
    markers = sorted(draft.markers.values())
    if len(masked.spans) - len(set(markers)) > 1:
        found["too_short"] = True
    faults = [fault for fault, present in found.items() if present]
    lost_marker = markers != list(range(len(masked.spans))) or draft.has_swapped_placeholders
    return Candidate(draft, faults, altered, missing_terms(draft), lost_marker, doubt(draft.score, source, target))


def may_be_invented(draft: Draft) -> bool:
    sentence = draft.masked.sentence
    return (
        draft.score < UNSURE * sentence.plan.lowest_score and sentence.plan.attention_floor > 0 and not sentence.prefix
    )
