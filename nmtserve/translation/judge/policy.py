"""What to try next for a sentence, so that it passes the checks with the least work."""

from collections.abc import Sequence
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.contract.replies import Fault
from nmtserve.text.protect import Span
from nmtserve.translation.judge.draft import Draft
from nmtserve.translation.prepare.masking import Presentation, tidied
from nmtserve.translation.sentence import Sentence

SHORT_SENTENCE = 80  # characters; a shorter one is cut between clauses only
MOST_ATTEMPTS = 12  # after which no more numbers are hidden
LOST_CONTENT: frozenset[Fault] = frozenset(
    ("cut_off", "looping", "too_short", "low_confidence", "untranslated", "unrelated")
)


class Decode(Struct, frozen=True):
    beam: int | None = None  # None for the search that the client asked for
    view: Presentation = Presentation()


class Stop(Enum):
    ACCEPT = "accept"
    HALVE = "halve"  # translate its clauses one by one, and take that if it is better


class Candidate(Struct):
    draft: Draft
    faults: list[Fault]
    altered: list[Span]
    missing_terms: list[Span]
    lost_marker: bool
    doubt: float


class Attempt(Struct):
    step: Decode
    candidates: list[Candidate]  # by score


def next_step(sentence: Sentence, attempts: Sequence[Attempt], may_halve: bool) -> Decode | Stop:
    if not attempts:
        return Decode()
    last, best = attempts[-1].step, chosen(sentence, attempts)[0]
    view, lost_content = last.view, not LOST_CONTENT.isdisjoint(best.faults)
    may_halve = may_halve and not (sentence.prefix or sentence.alternatives)
    if best.missing_terms:
        return Decode(last.beam, insisting_on(best.missing_terms, sentence, view))
    if "unrelated" in best.faults and not view.quoted:
        is_tidy = view.tidied or tidied(sentence.text) == sentence.text
        return Decode(last.beam, replace(view, tidied=True, quoted=is_tidy))
    # Halves join the next batch, whereas a rare beam size may need a batch of its own.
    if lost_content and may_halve and len(sentence.text) >= SHORT_SENTENCE and (last.beam or not may_widen(sentence)):
        return Stop.HALVE
    if may_widen(sentence):
        if not last.beam and (best.faults or best.lost_marker or best.doubt > sentence.plan.doubt_threshold):
            return Decode(2, view)
        if last.beam == 2 and lost_content and not view.hidden:
            return Decode(4, view)
    # Hiding one number can make the model change another.
    if best.altered and len(attempts) < MOST_ATTEMPTS:
        return Decode(last.beam, replace(view, hidden=(*view.hidden, *best.altered)))
    # A marker can be put back, but the words that were dropped with it cannot.
    return Stop.HALVE if may_halve and (lost_content or best.lost_marker) else Stop.ACCEPT


def insisting_on(terms: list[Span], sentence: Sentence, view: Presentation) -> Presentation:
    """A model mostly copies a term that is written into its source, and fits the grammar to it. A marker is sure."""
    tried = [
        span
        for span in terms
        if span in view.written or (span.term and span.term.text == sentence.text[span.start : span.end])
    ]
    untried = [span for span in terms if span not in tried]
    return replace(view, written=(*view.written, *untried), hidden=(*view.hidden, *tried))


def may_widen(sentence: Sentence) -> bool:
    """Whether the client has left the search to us."""
    is_ours = sentence.plan.search.beam_size is None and sentence.n_best == 1
    return is_ours and not (sentence.alternatives or sentence.prefix_is_whole)


def chosen(sentence: Sentence, attempts: Sequence[Attempt]) -> list[Candidate]:
    """What stands so far. Where the search is ours, that is the least faulty draft of the latest view."""
    last = attempts[-1]
    if len(attempts) == 1 or not may_widen(sentence):
        best, *others = last.candidates
        return [best, *(each for each in others if not (each.missing_terms or "unrelated" in each.faults))]
    candidates = (each for attempt in attempts if attempt.step.view == last.step.view for each in attempt.candidates)
    return [
        min(candidates, key=lambda each: (len(each.missing_terms), severity(each.faults), each.lost_marker, each.doubt))
    ]


def severity(faults: Sequence[Fault]) -> int:
    return sum(8 if fault == "unrelated" else 2 if fault in LOST_CONTENT else 1 for fault in faults)
