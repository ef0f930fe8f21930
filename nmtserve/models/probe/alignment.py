"""Which decoder layer aligns best, judged with no gold links.

Names and numbers that the model copies are links that we know. Each name is in its sentence twice, or a layer
that merely matches equal tokens would win. The other words count through how many have exactly one partner.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from nmtserve.config.model import Alignment
from nmtserve.engine.alignment import link_words, sentence_attention
from nmtserve.engine.tokenizers.base import Tokens
from nmtserve.models.attention import read_attention
from nmtserve.models.probe.trial import Sample, Trial
from nmtserve.text.words import WORD, Range

SHIFTS: tuple[Literal[0, 1], ...] = (0, 1)
FLOOR = 0.36  # of the usual attention
MOST_LAYERS = 12  # CTranslate2 loads the model again for each one tried, so deeper decoders are sampled

Linked = NDArray[np.bool_]  # a row per target word, a column per source word


class Example(NamedTuple):
    source: Tokens
    target: Tokens
    source_words: list[Range]
    target_words: list[Range]
    copies: Linked


def choose_alignment(trial: Trial, translated: Sequence[Sample]) -> Alignment:
    """Leaves the choice in model.bin."""
    converted, layers = read_attention(trial.weights)
    examples = [example(source, target) for source, target, *_ in translated if target.text.strip()]
    if not examples:
        return converted
    # A model trained with guided alignment comes with the right head chosen, so that is the first candidate.
    scores = score_shifts(trial, examples, converted)

    def best() -> Alignment:
        return max(scores, key=scores.__getitem__)

    def try_layers(numbers: range) -> None:
        for candidate in (Alignment(layer=number) for number in numbers if 0 <= number < layers):
            if candidate not in scores:
                trial.attend_with(candidate)
                scores.update(score_shifts(trial, examples, candidate))

    if layers:
        stride = -(-layers // MOST_LAYERS)
        try_layers(range(0, layers, stride))
        centre = best().layer or 0
        try_layers(range(centre - stride + 1, centre + stride))
        trial.attend_with(best())
    return replace(best(), floor=round(FLOOR * usual_attention(trial, examples, best().shift), 3))


def usual_attention(trial: Trial, examples: Sequence[Example], shift: int) -> float:
    """The share of a translation's attention that goes to its source's own tokens."""
    return float(np.median([own.sum() / len(own) for own in attention_within(trial, examples, [shift])[0]]))


def attention_within(
    trial: Trial, examples: Sequence[Example], shifts: Sequence[int]
) -> list[list[NDArray[np.float32]]]:
    """By shift and sample."""
    results = trial.force([(one.source, one.target) for one in examples])
    row, column = len(trial.frame.target_start), len(trial.frame.before)

    def within(one: Example, attention: NDArray[np.float16] | None, shift: int) -> NDArray[np.float32]:
        assert attention is not None  # a trial asks for it
        rows = (row, row + len(one.target.pieces))
        columns = (column, min(column + len(one.source.pieces), attention.shape[1]))
        return sentence_attention(attention, shift, rows, columns)

    return [
        [within(one, result.attention, shift) for one, result in zip(examples, results, strict=True)]
        for shift in shifts
    ]


def example(source: Tokens, target: Tokens) -> Example:
    source_words, target_words = ([*WORD.finditer(side.text)] for side in (source, target))
    sources, targets = (occurrences([word[0] for word in words]) for words in (source_words, target_words))
    copies = np.array([[one == other and one[0].isalnum() for other in sources] for one in targets])
    return Example(source, target, [w.span() for w in source_words], [w.span() for w in target_words], copies)


def occurrences(words: list[str]) -> list[tuple[str, int, int]]:
    """Each word with which of how many it is, so that the second `Anna` of two matches only the second of two."""
    totals = Counter(words)
    return [(word, words[:index].count(word), totals[word]) for index, word in enumerate(words)]


def score_shifts(trial: Trial, examples: Sequence[Example], loaded: Alignment) -> dict[Alignment, float]:
    def links(one: Example, own: NDArray[np.float32]) -> Linked:
        offsets = one.source.offsets[: own.shape[1]]
        linked = np.zeros_like(one.copies)
        found = link_words(own, offsets, one.source_words, one.target.offsets, one.target_words)
        for target, sources in enumerate(found.sources):
            linked[target, sources] = True
        return linked

    return {
        Alignment(loaded.layer, loaded.heads, shift): score(examples, list(map(links, examples, attention)))
        for shift, attention in zip(SHIFTS, attention_within(trial, examples, SHIFTS), strict=True)
    }


def score(examples: Sequence[Example], found: Sequence[Linked]) -> float:
    """The F-measure on the copied words, times the share of all words that have one partner."""
    right = total = 0
    for one, linked in zip(examples, found, strict=True):
        of_copied_words = one.copies.any(0, keepdims=True) | one.copies.any(1, keepdims=True)
        right += 2 * int((linked & one.copies).sum())
        total += int(one.copies.sum() + (linked & of_copied_words).sum())
    partners = np.concatenate([linked.sum(axis) for linked in found for axis in (0, 1)])
    # Smoothed, so that a model that copies nothing is judged by the other words.
    return (right + 1) / (total + 1) * float(np.mean(partners == 1))
