"""Which decoder layer aligns best, judged with no gold links.

Names and numbers that the model copies are links that we know. Each name is in its sentence twice, or a layer
that merely matches equal tokens would win. The other words count through how many have exactly one partner.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from nmtserve.config.model import Alignment
from nmtserve.engine.alignment import link_words, sentence_attention
from nmtserve.engine.tokenizers.base import Tokens
from nmtserve.models.attention import read_attention, set_attention
from nmtserve.models.probe.trial import Trial
from nmtserve.text.words import WORD, Range

NAMES = ("Maria", "Tom Baker", "Kowalski", "Anna", "Okafor", "Peter", "Yamada")
SHIFTS: tuple[Literal[0, 1], ...] = (0, 1)
FLOOR = 0.36  # of the usual attention
MOST_LAYERS = 12  # each one tried loads the model again; deeper decoders are sampled

Linked = NDArray[np.bool_]  # a row per target word, a column per source word


class Sample(NamedTuple):
    source: Tokens
    target: Tokens
    source_words: list[Range]
    target_words: list[Range]
    copies: Linked


def choose_alignment(trial: Trial) -> Alignment:
    """Leaves the choice in model.bin."""
    converted, layers = read_attention(trial.weights)
    texts = [template.format(name, name) for template, name in zip(trial.templates, cycle(NAMES))]
    samples = [sample(source, target) for source, target in trial.translate(texts) if target.text.strip()]
    if not samples:
        return converted
    # A model trained with guided alignment comes with the right head chosen, so that is the first candidate.
    scores = score_shifts(trial, samples, converted)

    def best() -> Alignment:
        return max(scores, key=scores.__getitem__)

    def use(alignment: Alignment) -> None:
        trial.unload()
        set_attention(trial.weights, alignment)

    def try_layers(numbers: range) -> None:
        for candidate in (Alignment(layer=number) for number in numbers if 0 <= number < layers):
            if candidate not in scores:
                use(candidate)
                scores.update(score_shifts(trial, samples, candidate))

    if layers:
        stride = -(-layers // MOST_LAYERS)
        try_layers(range(0, layers, stride))
        centre = best().layer or 0
        try_layers(range(centre - stride + 1, centre + stride))
        use(best())
    return replace(best(), floor=round(FLOOR * usual_attention(trial, samples, best().shift), 3))


def usual_attention(trial: Trial, samples: Sequence[Sample], shift: int) -> float:
    """The share of a translation's attention that goes to its source's own tokens."""
    return float(np.median([own.sum() / len(own) for own in attention_within(trial, samples, [shift])[0]]))


def attention_within(trial: Trial, samples: Sequence[Sample], shifts: Sequence[int]) -> list[list[NDArray[np.float32]]]:
    """By shift and sample."""
    results = trial.force([(one.source, one.target) for one in samples])
    row, column = len(trial.frame.target_start), len(trial.frame.before)

    def within(one: Sample, attention: NDArray[np.float16] | None, shift: int) -> NDArray[np.float32]:
        assert attention is not None  # a trial asks for it
        rows = (row, row + len(one.target.pieces))
        columns = (column, min(column + len(one.source.pieces), attention.shape[1]))
        return sentence_attention(attention, shift, rows, columns)

    return [
        [within(one, result.attention, shift) for one, result in zip(samples, results, strict=True)] for shift in shifts
    ]


def sample(source: Tokens, target: Tokens) -> Sample:
    source_words, target_words = ([*WORD.finditer(side.text)] for side in (source, target))
    sources, targets = (occurrences([word[0] for word in words]) for words in (source_words, target_words))
    copies = np.array([[one == other and one[0].isalnum() for other in sources] for one in targets])
    return Sample(source, target, [w.span() for w in source_words], [w.span() for w in target_words], copies)


def occurrences(words: list[str]) -> list[tuple[str, int, int]]:
    """Each word with which of how many it is, so that the second `Anna` of two matches only the second of two."""
    totals = Counter(words)
    return [(word, words[:index].count(word), totals[word]) for index, word in enumerate(words)]


def score_shifts(trial: Trial, samples: Sequence[Sample], loaded: Alignment) -> dict[Alignment, float]:
    def links(one: Sample, own: NDArray[np.float32]) -> Linked:
        offsets = one.source.offsets[: own.shape[1]]
        linked = np.zeros_like(one.copies)
        found = link_words(own, offsets, one.source_words, one.target.offsets, one.target_words)
        for target, sources in enumerate(found.sources):
            linked[target, sources] = True
        return linked

    return {
        Alignment(loaded.layer, loaded.heads, shift): score(samples, list(map(links, samples, attention)))
        for shift, attention in zip(SHIFTS, attention_within(trial, samples, SHIFTS), strict=True)
    }


def score(samples: Sequence[Sample], found: Sequence[Linked]) -> float:
    """The F-measure on the copied words, times the share of all words that have one partner."""
    right = total = 0
    for one, linked in zip(samples, found, strict=True):
        of_copied_words = one.copies.any(0, keepdims=True) | one.copies.any(1, keepdims=True)
        right += 2 * int((linked & one.copies).sum())
        total += int(one.copies.sum() + (linked & of_copied_words).sum())
    partners = np.concatenate([linked.sum(axis) for linked in found for axis in (0, 1)])
    # Smoothed, so that a model that copies nothing is judged by the other words.
    return (right + 1) / (total + 1) * float(np.mean(partners == 1))
