"""What to try next for a sentence, so that it passes the checks with the least work."""

from collections.abc import Sequence
from enum import Enum

from msgspec import Struct

from nmtserve.contract.replies import Fault
from nmtserve.text.protect import Span
from nmtserve.translation.draft import Draft
from nmtserve.translation.sentence import Sentence

SHORT_SENTENCE = 80  # characters; a shorter one is cut between clauses only
MOST_HIDDEN = 18
LOST_CONTENT: frozenset[Fault] = frozenset(("cut_off", "looping", "too_short", "low_confidence", "untranslated"))


class Decode(Struct, frozen=True):
    beam: int | None = None  # None for the search that the client asked for
    hidden: tuple[Span, ...] = ()  # behind markers, besides the protected spans


class Stop(Enum):
    ACCEPT = "accept"
    HALVE = "halve"  # translate its clauses one by one, and take that if it is better


class Candidate(Struct):
    draft: Draft
    faults: list[Fault]
    altered: list[Span]
    lost_marker: bool
    doubt: float


class Attempt(Struct):
    step: Decode
    candidates: list[Candidate]  # by score


def next_step(sentence: Sentence, attempts: Sequence[Attempt], may_halve: bool) -> Decode | Stop:
    if not attempts:
        return Decode()
    last, best = attempts[-1].step, chosen(sentence, attempts)[0]
    lost_content = not LOST_CONTENT.isdisjoint(best.faults)
    may_halve = may_halve and not (sentence.prefix or sentence.alternatives)
    # Halves join the next batch, whereas a rare beam size may need a batch of its own.
    if lost_content and may_halve and len(sentence.text) >= SHORT_SENTENCE and (last.beam or not may_widen(sentence)):
        return Stop.HALVE
    if may_widen(sentence) and not last.hidden:
        if not last.beam and (best.faults or best.lost_marker or best.doubt > sentence.plan.doubt_threshold):
            return Decode(beam=2)
        if last.beam == 2 and lost_content:
            return Decode(beam=4)
    # Hiding one number can make the model change another.
    if "altered" in best.faults and len(last.hidden) < MOST_HIDDEN:
        return Decode(last.beam, (*last.hidden, *best.altered))
    # A marker can be put back, but the words that were dropped with it cannot.
    return Stop.HALVE if may_halve and (lost_content or best.lost_marker) else Stop.ACCEPT


def may_widen(sentence: Sentence) -> bool:
    """Whether the client has left the search to us."""
    is_ours = sentence.plan.search.beam_size is None and sentence.n_best == 1
    return is_ours and not (sentence.alternatives or sentence.prefix_is_whole)


def chosen(sentence: Sentence, attempts: Sequence[Attempt]) -> list[Candidate]:
    """What stands so far. Where the search is ours, that is the least faulty draft with the most hidden."""
    last = attempts[-1]
    if len(attempts) == 1 or not may_widen(sentence):
        return last.candidates
    candidates = (
        each for attempt in attempts if attempt.step.hidden == last.step.hidden for each in attempt.candidates
    )
    return [min(candidates, key=lambda each: (severity(each.faults), each.lost_marker, each.doubt))]


def severity(faults: Sequence[Fault]) -> int:
    return sum(2 if fault in LOST_CONTENT else 1 for fault in faults)
