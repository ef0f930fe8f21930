"""Attention over cells. Keys and values are kept in int8, because reading them takes longer than the arithmetic.

A part is one vector of a head. Most heads have one.
"""

import numpy as np

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, Bytes, Floats, Indices
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.x86.linear import quantize
from nmtserve.engine.stepping.x86.vectors import LANES, exp, filled, largest, load, prefetch, store, total

CELLS_AHEAD = 8


@compiled
def remember(keys_and_values: Floats, contents: Bytes, scales: Floats) -> None:
    """Fills one layer of one cell."""
    for at in range(0, len(keys_and_values), LANES):
        scales[at // LANES] = quantize(keys_and_values[at : at + LANES], contents[at:])


@compiled
def score_keys(
    query: Floats, path: Indices, next_path: Indices, contents: Bytes, scales: Floats, scores: Floats
) -> None:
    """Fills a row of `scores` for each part. Meanwhile it fetches later cells, on into the next row's path."""
    for part in range(len(query) // LANES):
        store(scores, (part, len(path) // LANES * LANES), IMPOSSIBLE)
    for index in range(len(path)):
        cell, ahead = np.uint32(path[index]), index + CELLS_AHEAD
        later = path[ahead] if ahead < len(path) else cell
        if 0 <= ahead - len(path) < len(next_path):
            later = next_path[ahead - len(path)]
        prefetch(contents, (later, 2 * len(query)))
        for part in range(len(query) // LANES):
            prefetch(contents, (later, part * LANES))
            prefetch(contents, (later, len(query) + part * LANES))
            product = total(load(query, part * LANES) * load(contents, (cell, part * LANES)))
            scores[part, index] = product * scales[cell, part]


@compiled
def softmax(scores: Floats, length: int, biases: Floats) -> None:
    """Turns the scores of one head's parts into its weights, in the first row."""
    peaks = filled(IMPOSSIBLE)
    for at in range(0, length, LANES):
        logits = load(biases, at)
        for part in range(len(scores)):
            logits += load(scores, (part, at))
        store(scores, (0, at), logits)
        peaks = max(peaks, logits)
    peak, sums = largest(peaks), filled(0)
    for at in range(0, length, LANES):
        weights = exp(load(scores, (0, at)) - peak)
        store(scores, (0, at), weights)
        sums += weights
    share = np.float32(1) / total(sums)
    for at in range(0, length, LANES):
        store(scores, (0, at), load(scores, (0, at)) * share)


@compiled
def mix_values(weights: Floats, per_head: int, path: Indices, contents: Bytes, scales: Floats, result: Floats) -> None:
    parts = len(result) // LANES
    for part in range(parts):
        mixed, head_weights = filled(0), weights[part - part % per_head]
        for index in range(len(path)):
            cell = np.uint32(path[index])
            weight = head_weights[index] * scales[cell, np.uint32(parts + part)]
            mixed += load(contents, (cell, len(result) + part * LANES)) * weight
        store(result, part * LANES, mixed)
