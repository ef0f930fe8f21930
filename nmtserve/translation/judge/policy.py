"""What to try next for a sentence, so that it passes the checks with the least work."""

from collections.abc import Iterable, Sequence
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.contract.replies import Fault
from nmtserve.text.protect import Span
from nmtserve.translation.judge.hypothesis import RawHypothesis
from nmtserve.translation.prepare.masking import Presentation, tidied
from nmtserve.translation.sentence import Sentence

SHORT_SENTENCE = 80  # characters; a shorter one is cut between clauses only
MOST_ATTEMPTS = 12  # after which no more numbers are hidden
NARROW_BEAM = 2
WIDE_BEAM = 4
LOST_CONTENT: frozenset[Fault] = frozenset(
    ("cut_off", "looping", "too_short", "lost_phrase", "low_confidence", "untranslated", "unrelated")
)
SEVERITIES: dict[Fault, int] = {**dict.fromkeys(LOST_CONTENT, 2), "unrelated": 8}  # any other fault counts 1


class Decode(Struct, frozen=True):
    """A step that sends the sentence to the engine."""

    beam: int | None = None  # None for the search that the client asked for
    presentation: Presentation = Presentation()


class Stop(Enum):
    """A step that ends the attempts at the whole sentence."""

    ACCEPT = "accept"
    HALVE = "halve"  # translate its clauses one by one, and take that if it is better


class Candidate(Struct):
    """A hypothesis with the results of its checks."""

    hypothesis: RawHypothesis
    faults: list[Fault]
    altered: list[Span]  # the numbers and names that it has changed or lost
    missing_terms: list[Span]
    lost_marker: bool
    doubt: float


class Attempt(Struct):
    """One decoding of a sentence, and what came of it."""

    step: Decode
    candidates: list[Candidate]  # by score


def next_step(sentence: Sentence, attempts: Sequence[Attempt], may_halve: bool) -> Decode | Stop:
    """Return the first remedy that suits the best candidate so far, or else accept that."""
    beam = attempts[-1].step.beam
    presentation = attempts[-1].step.presentation
    best = best_candidates(sentence, attempts)[0]
    lost_content = not LOST_CONTENT.isdisjoint(best.faults)
    may_halve = may_halve and not (sentence.prefix or sentence.alternatives)
    may_widen = may_choose_search(sentence)

    if best.missing_terms:
        return Decode(beam, insisting_on(best.missing_terms, sentence, presentation))

    if "unrelated" in best.faults and not presentation.quoted:
        is_tidy = presentation.tidied or tidied(sentence.text) == sentence.text
        return Decode(beam, replace(presentation, tidied=True, quoted=is_tidy))

    # Halves join the next batch, whereas a rare beam size may need a batch of its own.
    if lost_content and may_halve and len(sentence.text) >= SHORT_SENTENCE and (beam or not may_widen):
        return Stop.HALVE

    if may_widen:
        is_suspect = best.faults or best.lost_marker or best.doubt > sentence.plan.doubt_threshold
        if beam is None and is_suspect:
            return Decode(NARROW_BEAM, presentation)
        if beam == NARROW_BEAM and lost_content and not presentation.hidden:
            return Decode(WIDE_BEAM, presentation)

    # Hiding one number can make the model change another.
    if best.altered and len(attempts) < MOST_ATTEMPTS:
        return Decode(beam, replace(presentation, hidden=(*presentation.hidden, *best.altered)))

    # A marker can be put back, but the words that were dropped with it cannot.
    if may_halve and (lost_content or best.lost_marker):
        return Stop.HALVE
    return Stop.ACCEPT


def insisting_on(terms: list[Span], sentence: Sentence, presentation: Presentation) -> Presentation:
    """Write each term's translation into the source or, where that has failed already, hide it behind a marker.

    A model mostly copies a term that is written into its source, and fits the grammar to it. A marker is sure.
    """
    to_write = []
    to_hide = []
    for span in terms:
        is_its_own_translation = span.term and span.term.text == sentence.text[span.start : span.end]
        if span in presentation.written or is_its_own_translation:
            to_hide.append(span)
        else:
            to_write.append(span)
    return replace(presentation, written=(*presentation.written, *to_write), hidden=(*presentation.hidden, *to_hide))


def may_choose_search(sentence: Sentence) -> bool:
    """Return whether the client has left the search to us."""
    is_default = sentence.plan.search.beam_size is None and sentence.n_best == 1
    return is_default and not (sentence.alternatives or sentence.prefix_is_whole)


def best_candidates(sentence: Sentence, attempts: Sequence[Attempt]) -> list[Candidate]:
    """Return what stands so far. Where the search is ours, that is the least faulty of the latest presentation."""
    last = attempts[-1]
    if len(attempts) == 1 or not may_choose_search(sentence):
        best, *others = last.candidates
        return [best, *(other for other in others if not (other.missing_terms or "unrelated" in other.faults))]

    candidates = []
    for attempt in attempts:
        if attempt.step.presentation == last.step.presentation:
            candidates += attempt.candidates
    return [min(candidates, key=badness)]


def badness(candidate: Candidate) -> tuple[int, int, bool, float]:
    """Return a key that sorts better candidates first."""
    return len(candidate.missing_terms), severity(candidate.faults), candidate.lost_marker, candidate.doubt


def severity(faults: Iterable[Fault]) -> int:
    return sum(SEVERITIES.get(fault, 1) for fault in faults)
