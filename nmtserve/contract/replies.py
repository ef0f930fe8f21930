"""What the model returns in its `hypotheses` output.

The docstrings of `Hypothesis` and its parts are published in the OpenAPI document.
"""

from typing import Literal

from msgspec import Struct

from nmtserve.contract.languages import all_pairs

Fault = Literal[
    "cut_off",
    "looping",
    "too_short",
    "too_long",
    "altered",
    "lost_phrase",
    "untranslated",
    "unknown_character",
    "low_confidence",
    "unrelated",
    "other_language",
]


class WordRange(Struct, gc=False):
    range: tuple[int, int]  # code points, end included
    id: int


class Link(Struct, gc=False):
    tgt: list[WordRange]
    src: list[WordRange]


class SentenceLink(Struct, gc=False):
    """A sentence and its translation, or several that share an inline element."""

    tgt: tuple[int, int]  # as a word's range
    src: tuple[int, int]


class SentenceWarning(Struct):
    """A fault that no retry could mend."""

    kind: Fault
    range: tuple[int, int]  # of the sentence in the source text


class Hypothesis(Struct, omit_defaults=True):
    text: str
    score: float
    align: list[Link] | None = None
    warnings: list[SentenceWarning] = []
    sentences: list[SentenceLink] | None = None


class Description(Struct, frozen=True):
    """What a loaded model says of itself."""

    instance: str  # differs after each real load
    version: str
    source: str
    target: str
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    device: str
    compute_type: str
    replicas: int
    engine: str
    obstacle: str | None  # what keeps it from the stepping decoder, other than its device and settings
    advice: str | None = None  # how it could have the machine's GPU

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return all_pairs(self.sources, self.targets)
