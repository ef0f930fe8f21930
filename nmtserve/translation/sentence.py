"""The unit of work, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest
from typing import NamedTuple

from nmtserve.config.model import ModelConfig
from nmtserve.contract.replies import Fault
from nmtserve.engine.codec import Frame
from nmtserve.text.protect import Span
from nmtserve.text.words import Range, Word, concatenate


@dataclass(slots=True)
class Sentence:
    text: str
    start: int  # in its passage; the spans count from the sentence's own start
    spans: list[Span]
    config: ModelConfig
    frame: Frame
    linked: bool  # whether its words need their sources
    n_best: int = 1
    alternatives: bool = False
    prefix: str = ""
    prefix_is_whole: bool = False

    def piece(self, start: int, end: int) -> "Sentence":
        spans = [Span(a - start, b - start, term) for a, b, term in self.spans if start <= a and b <= end]
        return replace(self, text=self.text[start:end], start=self.start + start, spans=spans)


class Translation(NamedTuple):
    words: list[Word]
    log_probability: float = 0.0
    tokens: int = 0
    warnings: tuple[tuple[Fault, Range], ...] = ()

    @property
    def score(self) -> float:
        return self.log_probability / self.tokens if self.tokens else 0.0


def chain(parts: Sequence[Translation]) -> Translation:
    if len(parts) == 1:
        return parts[0]
    return Translation(
        concatenate(part.words for part in parts),
        sum(part.log_probability for part in parts),
        sum(part.tokens for part in parts),
        tuple(warning for part in parts for warning in part.warnings),
    )


def best_chains(parts: Sequence[Sequence[Translation]], count: int) -> list[Translation]:
    """Given each part's hypotheses, best first: the best whole, then those that differ from it in one part."""
    firsts = [part[0] for part in parts]
    best = chain(firsts)

    def loss(change: tuple[int, Translation]) -> float:
        first, other = firsts[change[0]], change[1]
        log_probability = best.log_probability - first.log_probability + other.log_probability
        return -log_probability / max(best.tokens - first.tokens + other.tokens, 1)

    changes = ((index, other) for index, part in enumerate(parts) for other in part[1:])
    others = [chain([*firsts[:n], other, *firsts[n + 1 :]]) for n, other in nsmallest(count - 1, changes, key=loss)]
    return sorted([best, *others], key=lambda translation: -translation.score)
