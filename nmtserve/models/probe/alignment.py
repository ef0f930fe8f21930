"""Which decoder layer aligns best, judged with no gold links.

Names and numbers that the model copies are links that we know. Each name is in its sentence twice, or a layer
that merely matches equal tokens would win. The other words count through how many have exactly one partner.
"""

import math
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
FLOOR_SHARE = 0.36  # of the usual attention
MOST_LAYERS = 12  # CTranslate2 loads the model again for each one tried, so deeper decoders are sampled

LinkMatrix = NDArray[np.bool_]  # a row per target word, a column per source word
AttentionMatrix = NDArray[np.float32]  # a row per target piece, a column per source piece


class Example(NamedTuple):
    """A sentence and its translation, with the links that are known because a word was copied."""

    source: Tokens
    target: Tokens
    source_words: list[Range]
    target_words: list[Range]
    copies: LinkMatrix


class WordOccurrence(NamedTuple):
    """A word with which of how many it is, so that the second `Anna` of two matches only the second of two."""

    word: str
    earlier: int
    total: int


def choose_alignment(trial: Trial, samples: Sequence[Sample]) -> Alignment:
    """Return the layer, heads and shift that align the samples best, and leave that choice in model.bin."""
    as_converted, layer_count = read_attention(trial.weights)
    examples = [make_example(sample) for sample in samples if sample.target.text.strip()]
    if not examples:
        return as_converted

    # A model trained with guided alignment comes with the right head chosen, so that is the first candidate.
    scores = score_shifts(trial, examples, as_converted)

    def best() -> Alignment:
        return max(scores, key=scores.__getitem__)

    def try_layers(layers: range) -> None:
        for layer in layers:
            candidate = Alignment(layer=layer)
            if 0 <= layer < layer_count and candidate not in scores:
                trial.set_alignment(candidate)
                scores.update(score_shifts(trial, examples, candidate))

    if layer_count:
        # First a sample of all layers, and then those around the best of the sample.
        stride = math.ceil(layer_count / MOST_LAYERS)
        try_layers(range(0, layer_count, stride))
        centre = best().layer or 0
        try_layers(range(centre - stride + 1, centre + stride))
        trial.set_alignment(best())

    alignment = best()
    floor = FLOOR_SHARE * usual_attention(trial, examples, alignment.shift)
    return replace(alignment, floor=round(floor, 3))


def make_example(sample: Sample) -> Example:
    source_words = list(WORD.finditer(sample.source.text))
    target_words = list(WORD.finditer(sample.target.text))
    source_occurrences = occurrences([word.group() for word in source_words])
    target_occurrences = occurrences([word.group() for word in target_words])

    copies = []
    for target in target_occurrences:
        copies.append([source == target and target.word.isalnum() for source in source_occurrences])
    return Example(
        source=sample.source,
        target=sample.target,
        source_words=[word.span() for word in source_words],
        target_words=[word.span() for word in target_words],
        copies=np.array(copies),
    )


def occurrences(words: list[str]) -> list[WordOccurrence]:
    totals = Counter(words)
    return [
        WordOccurrence(word, earlier=words[:index].count(word), total=totals[word]) for index, word in enumerate(words)
    ]


def usual_attention(trial: Trial, examples: Sequence[Example], shift: int) -> float:
    """Return the median share of a translation's attention that goes to its source's own tokens."""
    matrices = attention_by_shift(trial, examples)[shift]
    return float(np.median([matrix.sum() / len(matrix) for matrix in matrices]))


def attention_by_shift(trial: Trial, examples: Sequence[Example]) -> dict[int, list[AttentionMatrix]]:
    """Force each example's translation, and return the attention between its own pieces and its source's."""
    results = trial.force([(example.source, example.target) for example in examples])
    first_row = len(trial.frame.target_start)
    first_column = len(trial.frame.before)

    matrices: dict[int, list[AttentionMatrix]] = {shift: [] for shift in SHIFTS}
    for example, result in zip(examples, results, strict=True):
        assert result.attention is not None  # a trial asks for it
        rows = (first_row, first_row + len(example.target.pieces))
        columns = (first_column, min(first_column + len(example.source.pieces), result.attention.shape[1]))
        for shift in SHIFTS:
            matrices[shift].append(sentence_attention(result.attention, shift, rows, columns))
    return matrices


def score_shifts(trial: Trial, examples: Sequence[Example], loaded: Alignment) -> dict[Alignment, float]:
    """Return the score of each shift, for the layer and heads that the trial has loaded."""
    matrices = attention_by_shift(trial, examples)
    scores = {}
    for shift in SHIFTS:
        links = [find_links(example, matrix) for example, matrix in zip(examples, matrices[shift], strict=True)]
        scores[Alignment(layer=loaded.layer, heads=loaded.heads, shift=shift)] = score_links(examples, links)
    return scores


def find_links(example: Example, attention: AttentionMatrix) -> LinkMatrix:
    source_pieces = example.source.offsets[: attention.shape[1]]
    found = link_words(attention, source_pieces, example.source_words, example.target.offsets, example.target_words)
    links = np.zeros_like(example.copies)
    for target, sources in enumerate(found.sources):
        links[target, sources] = True
    return links


def score_links(examples: Sequence[Example], found: Sequence[LinkMatrix]) -> float:
    """Return the F-measure on the copied words, times the share of all words that have one partner."""
    right_count = known_count = found_count = 0
    partner_counts = []
    for example, links in zip(examples, found, strict=True):
        copies = example.copies
        touches_copied_word = copies.any(axis=0, keepdims=True) | copies.any(axis=1, keepdims=True)
        right_count += int((links & copies).sum())
        known_count += int(copies.sum())
        found_count += int((links & touches_copied_word).sum())
        partner_counts += [links.sum(axis=0), links.sum(axis=1)]

    # Smoothed, so that a model that copies nothing is judged by the other words.
    f_measure = (2 * right_count + 1) / (known_count + found_count + 1)
    one_partner_share = float(np.mean(np.concatenate(partner_counts) == 1))
    return f_measure * one_partner_share
