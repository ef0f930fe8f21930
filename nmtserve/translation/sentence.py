"""A sentence, which is the unit of work, and the translations that come of it."""

from collections.abc import Iterable, Sequence
from heapq import nlargest
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.contract.replies import Fault
from nmtserve.engine.codec import Frame
from nmtserve.engine.jobs import Search
from nmtserve.text.protect import Span, merge_spans
from nmtserve.text.segments import halve, trim
from nmtserve.text.words import Range, Word, concatenate

LONGEST_UNCUT_PHRASE = 1 / 3  # of its sentence


class Plan(Struct, frozen=True):
    """The little of a text's config that its sentences need."""

    frame: Frame
    languages: tuple[str, str]
    search: Search  # the client's
    doubt_threshold: float
    most_tokens: int  # in a sentence that is not halved
    max_length: int
    marker: str
    alignment_shift: int
    attention_floor: float
    lowest_score: float  # below this, fluent output is usually about something else

    @property
    def source_language(self) -> str:
        return self.languages[0]

    @property
    def target_language(self) -> str:
        return self.languages[1]


class Sentence(Struct):
    """A segment of a text that the model translates by itself."""

    text: str
    start: int  # in its block; the spans count from the sentence's own start
    spans: list[Span]
    plan: Plan
    linked: bool  # whether its words need their sources
    n_best: int = 1
    alternatives: bool = False  # its hypotheses differ at the first word that the model is free to choose
    prefix: str = ""
    prefix_is_whole: bool = False  # the prefix is all of its translation
    escaped: str = ""  # the text as it was sent, if that has escapes for line breaks
    phrases: tuple[Range, ...] = ()  # the parts of it that markup lies around, which must reach the translation
    capitals_end: int = 0  # of its first words, if they are in capitals only because they follow a drop cap

    @property
    def as_sent(self) -> str:
        return self.escaped or self.text

    @property
    def place(self) -> Range:
        """Where it lies in its block."""
        return self.start, self.start + len(self.text)

    def halves(self, *, clauses_only: bool = False) -> tuple[Range, Range] | None:
        """Return the ranges of two pieces, if there is a place to cut. None lies inside a span or a short phrase."""
        short_phrases = []
        for start, end in self.phrases:
            if end - start <= LONGEST_UNCUT_PHRASE * len(self.text):
                first, last = trim(self.text[start:end])
                short_phrases.append(Span(start + first, start + last))
        uncut = merge_spans(len(self.text), self.spans, short_phrases) if short_phrases else self.spans
        return halve(self.text, uncut, clauses_only=clauses_only)

    def piece(self, start: int, end: int) -> "Sentence":
        """Return a range of this sentence as a sentence, with the spans that lie wholly inside it."""
        inside = [span for span in self.spans if start <= span.start and span.end <= end]
        return replace(
            self,
            text=self.text[start:end],
            escaped=self.escaped[start:end],
            start=self.start + start,
            spans=[Span(span.start - start, span.end - start, span.term) for span in inside],
            phrases=phrases_in(self.phrases, start, end),
            capitals_end=max(self.capitals_end - start, 0),
        )


def phrases_in(phrases: Iterable[Range], start: int, end: int) -> tuple[Range, ...]:
    """Return what lies of each phrase in a range, counted from its start, unless that is nothing or all of it."""
    parts = [(max(first, start) - start, min(last, end) - start) for first, last in phrases]
    return tuple([(first, last) for first, last in parts if 0 < last - first < end - start])


class Translation(Struct):
    """One hypothesis for a sentence, a gap or a run of those, with its protected text restored."""

    words: list[Word]
    log_probability: float = 0.0
    tokens: int = 0
    warnings: tuple[tuple[Fault, Range], ...] = ()


class Scored(Protocol):
    log_probability: float
    tokens: int


def mean_score(parts: Sequence[Scored]) -> float:
    """Return the mean log probability of the tokens of all parts."""
    log_probability = sum([part.log_probability for part in parts])
    tokens = sum([part.tokens for part in parts])
    return log_probability / max(tokens, 1)


def best_combinations[S: Scored](parts: Sequence[Sequence[S]], count: int) -> list[list[S]]:
    """Return up to `count` ways to choose a hypothesis for each part, best first, as each part has its own.

    They are the first of each part, and the best ways to differ from that in one part.
    """
    firsts = [part[0] for part in parts]
    if count == 1:
        return [firsts]
    total_log_probability = sum(first.log_probability for first in firsts)
    total_tokens = sum(first.tokens for first in firsts)

    def score_with(change: tuple[int, S]) -> float:
        index, other = change
        log_probability = total_log_probability - firsts[index].log_probability + other.log_probability
        tokens = total_tokens - firsts[index].tokens + other.tokens
        return log_probability / max(tokens, 1)

    changes = ((index, other) for index, part in enumerate(parts) for other in part[1:])
    combinations = [firsts]
    for index, other in nlargest(count - 1, changes, key=score_with):
        combinations.append([*firsts[:index], other, *firsts[index + 1 :]])
    return sorted(combinations, key=mean_score, reverse=True)


def best_translations(parts: Sequence[Sequence[Translation]], count: int) -> list[Translation]:
    """Return up to `count` translations of the whole, from each part's hypotheses."""
    return [join_translations(combination) for combination in best_combinations(parts, count)]


def join_translations(parts: Sequence[Translation]) -> Translation:
    if len(parts) == 1:
        return parts[0]
    return Translation(
        words=concatenate(part.words for part in parts),
        log_probability=sum(part.log_probability for part in parts),
        tokens=sum(part.tokens for part in parts),
        warnings=tuple(warning for part in parts for warning in part.warnings),
    )
