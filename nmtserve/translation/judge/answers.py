"""Checks the engine's answers, and takes the step that the policy names."""

from collections.abc import Iterator
from operator import attrgetter

from msgspec.structs import replace

from nmtserve.contract.replies import Fault
from nmtserve.engine.codec import Codec
from nmtserve.engine.jobs import Decoded
from nmtserve.engine.tokenizers.base import UNKNOWN
from nmtserve.text.protect import Span, blank_out
from nmtserve.translation.judge.altered import altered_spans
from nmtserve.translation.judge.checks import comparable_length, doubt, text_faults
from nmtserve.translation.judge.hypothesis import RawHypothesis
from nmtserve.translation.judge.phrases import has_lost_phrase
from nmtserve.translation.judge.policy import SHORT_SENTENCE, Attempt, Candidate, Decode, Stop, next_step
from nmtserve.translation.judge.terms import missing_terms
from nmtserve.translation.prepare.jobs import Progress, begin_halves, make_job
from nmtserve.translation.prepare.masking import MaskedSentence

UNSURE = 0.4  # of the lowest score; a model that invents is never surer than this
FEW_WORDS = 20  # in size; their score says little


def judge(codec: Codec, progress: Progress, answers: Iterator[list[Decoded]]) -> Progress:
    """Take an answer for each of a sentence's pending jobs, and return its progress after them."""
    pending = progress.pending
    if pending is None:
        return replace(progress, halves=tuple(judge(codec, half, answers) for half in progress.halves))

    hypotheses = [RawHypothesis(pending.masked, decoded, codec.target, pending.prefix) for decoded in next(answers)]
    if any(hypothesis.decoded.attention is None and may_be_invented(hypothesis) for hypothesis in hypotheses):
        # Only the attention can tell, so the same job is done again with it.
        job = pending.job._replace(wants_attention=True)
        return replace(progress, pending=replace(pending, job=job))
    hypotheses.sort(key=attrgetter("score"), reverse=True)
    attempt = Attempt(pending.step, [check(hypothesis) for hypothesis in hypotheses])

    sentence = progress.sentence
    cuts_left = progress.cuts_left
    attempts = (*progress.attempts, attempt)
    step = next_step(sentence, attempts, may_halve=cuts_left > 0)
    if isinstance(step, Decode):
        masked = pending.masked
        if step.presentation != pending.step.presentation:
            masked = MaskedSentence(sentence, codec, step.presentation)
        return Progress(sentence, cuts_left, attempts, pending=make_job(codec, masked, step))
    if step is Stop.HALVE:
        is_short = len(sentence.text) < SHORT_SENTENCE
        if halves := sentence.halves(clauses_only=is_short):
            return Progress(sentence, cuts_left, attempts, halves=begin_halves(codec, sentence, halves, cuts_left - 1))
    return Progress(sentence, cuts_left, attempts)


def check(hypothesis: RawHypothesis) -> Candidate:
    """Return a hypothesis with all that is wrong with it."""
    masked = hypothesis.masked
    if masked.sentence.prefix_is_whole:
        return Candidate(hypothesis, faults=[], altered=[], missing_terms=[], lost_marker=False, doubt=0.0)

    altered = find_altered(hypothesis)
    has_each_marker_once = sorted(hypothesis.markers.values()) == list(range(len(masked.spans)))
    return Candidate(
        hypothesis,
        faults=find_faults(hypothesis, has_altered_spans=bool(altered)),
        altered=altered,
        missing_terms=missing_terms(hypothesis),
        lost_marker=not has_each_marker_once or hypothesis.has_swapped_placeholders,
        doubt=doubt(hypothesis.score, masked.untidied, hypothesis.text),
    )


def find_altered(hypothesis: RawHypothesis) -> list[Span]:
    """Return the sentence's numbers and names that the hypothesis has changed or lost."""
    masked = hypothesis.masked
    if masked.sentence.prefix:  # the client answers for what it wrote itself
        return []
    prose = hypothesis.text
    if hypothesis.markers:
        prose = blank_out(prose, [Span(start, end) for start, end in hypothesis.markers])
    return altered_spans(masked.prose, prose, masked.sentence.plan.languages)


def find_faults(hypothesis: RawHypothesis, *, has_altered_spans: bool) -> list[Fault]:
    """Return the faults in the order in which a reply lists them."""
    masked = hypothesis.masked
    plan = masked.sentence.plan
    source = masked.untidied
    has_prefix = bool(masked.sentence.prefix)

    faults: list[Fault] = [] if hypothesis.decoded.finished else ["cut_off"]
    plain_faults = text_faults(source, hypothesis.text, plan.languages, prose=masked.prose if masked.terms else None)
    if not has_prefix:
        faults += plain_faults
    elif "too_short" in plain_faults:  # any other may be the client's doing
        faults.append("too_short")

    if has_altered_spans or hypothesis.has_swapped_placeholders:
        faults.append("altered")
    if has_lost_phrase(hypothesis):
        faults.append("lost_phrase")
    if UNKNOWN in hypothesis.text[hypothesis.prefix_length :]:
        faults.append("unknown_character")
    if not has_prefix and hypothesis.score < plan.lowest_score and comparable_length(source) > FEW_WORDS:
        faults.append("low_confidence")
    if may_be_invented(hypothesis) and hypothesis.attention().sum() < plan.attention_floor * hypothesis.token_count:
        faults.append("unrelated")

    dropped_markers = len(masked.spans) - len(set(hypothesis.markers.values()))
    if dropped_markers > 1 and "too_short" not in faults:
        faults.append("too_short")
    return faults


def may_be_invented(hypothesis: RawHypothesis) -> bool:
    """Return whether the model is unsure enough for its attention to be worth a look."""
    sentence = hypothesis.masked.sentence
    is_unsure = hypothesis.score < UNSURE * sentence.plan.lowest_score
    return is_unsure and sentence.plan.attention_floor > 0 and not sentence.prefix
