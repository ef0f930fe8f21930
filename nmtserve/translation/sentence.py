"""The unit of work, and what comes of it."""

from collections.abc import Sequence
from heapq import nsmallest
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from nmtserve.contract.replies import Fault
from nmtserve.engine.codec import Frame
from nmtserve.engine.jobs import Search
from nmtserve.text.protect import Span
from nmtserve.text.words import Range, Word, concatenate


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


class Sentence(Struct):
    text: str
    start: int  # in its block; the spans count from the sentence's own start
    spans: list[Span]
    plan: Plan
    linked: bool  # whether its words need their sources
    n_best: int = 1
    alternatives: bool = False
    prefix: str = ""
    prefix_is_whole: bool = False
    escaped: str = ""  # the text as it was sent, if that has escapes for line breaks

    @property
    def as_sent(self) -> str:
        return self.escaped or self.text

    def piece(self, start: int, end: int) -> "Sentence":
        spans = [Span(a - start, b - start, term) for a, b, term in self.spans if start <= a and b <= end]
        text, escaped = self.text[start:end], self.escaped[start:end]
        return replace(self, text=text, escaped=escaped, start=self.start + start, spans=spans)


class Translation(Struct):
    words: list[Word]
    log_probability: float = 0.0
    tokens: int = 0
    warnings: tuple[tuple[Fault, Range], ...] = ()


class Scored(Protocol):
    log_probability: float
    tokens: int


def mean_score(parts: Sequence[Scored]) -> float:
    return sum([part.log_probability for part in parts]) / max(sum([part.tokens for part in parts]), 1)


def best_combinations[S: Scored](parts: Sequence[Sequence[S]], count: int) -> list[list[S]]:
    """Given each part's hypotheses, best first: the best whole, and those that differ from it in one part."""
    firsts = [part[0] for part in parts]
    if count == 1:
        return [firsts]
    log_probability, tokens = sum(first.log_probability for first in firsts), sum(first.tokens for first in firsts)

    def loss(change: tuple[int, S]) -> float:
        first, other = firsts[change[0]], change[1]
        changed = log_probability - first.log_probability + other.log_probability
        return -changed / max(tokens - first.tokens + other.tokens, 1)

    changes = ((index, other) for index, part in enumerate(parts) for other in part[1:])
    others = [[*firsts[:n], other, *firsts[n + 1 :]] for n, other in nsmallest(count - 1, changes, key=loss)]
    return sorted([firsts, *others], key=lambda chosen: -mean_score(chosen))


def best_chains(parts: Sequence[Sequence[Translation]], count: int) -> list[Translation]:
    return [chain(chosen) for chosen in best_combinations(parts, count)]


def chain(parts: Sequence[Translation]) -> Translation:
    if len(parts) == 1:
        return parts[0]
    return Translation(
        concatenate(part.words for part in parts),
        sum(part.log_probability for part in parts),
        sum(part.tokens for part in parts),
        tuple(warning for part in parts for warning in part.warnings),
    )
