"""Attention over the KV cache. Keys and values are kept in int8, because reading them takes longer than the arithmetic.

These functions see one layer of the cache. A slot there has the keys of all heads and then their values, and a scale
for each *part*, which is one vector of a head. Most heads have one part.
"""

import numpy as np

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, Bytes, Floats, Indices
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.x86.quantization import quantize
from nmtserve.engine.stepping.x86.vectors import LANES, exp, load, prefetch, reduce_max, reduce_sum, splat, store

PREFETCH_DISTANCE = 8  # in KV slots


@compiled
def store_kv(keys_and_values: Floats, slot: Bytes, slot_scales: Floats) -> None:
    """Quantize one token's keys and values into its slot."""
    for column in range(0, len(keys_and_values), LANES):
        slot_scales[column // LANES] = quantize(keys_and_values[column : column + LANES], slot[column:])


@compiled
def score_keys(
    query: Floats, slots: Indices, next_row_slots: Indices, cache: Bytes, scales: Floats, scores: Floats
) -> None:
    """Fill `scores`, by part and key, with the query's dot products. Meanwhile prefetch the slots that come next."""
    width = len(query)
    parts = width // LANES
    last_vector = len(slots) // LANES * LANES
    for part in range(parts):
        store(scores, (part, last_vector), IMPOSSIBLE)  # masks the lanes after the last key

    for index in range(len(slots)):
        slot = np.uint32(slots[index])
        ahead = index + PREFETCH_DISTANCE
        later_slot = slots[ahead] if ahead < len(slots) else slot
        ahead_in_next_row = ahead - len(slots)
        if 0 <= ahead_in_next_row < len(next_row_slots):
            later_slot = next_row_slots[ahead_in_next_row]

        prefetch(cache, (later_slot, 2 * width))  # its scales
        for part in range(parts):
            column = part * LANES
            prefetch(cache, (later_slot, column))  # its keys
            prefetch(cache, (later_slot, width + column))  # its values
            dot_product = reduce_sum(load(query, column) * load(cache, (slot, column)))
            scores[part, index] = dot_product * scales[slot, part]


@compiled
def softmax(scores: Floats, length: int, biases: Floats) -> None:
    """Sum the biases and the scores of one head's parts, and put the softmax of that in the first part's row."""
    maxima = splat(IMPOSSIBLE)
    for key in range(0, length, LANES):
        logits = load(biases, key)
        for part in range(len(scores)):
            logits += load(scores, (part, key))
        store(scores, (0, key), logits)
        maxima = max(maxima, logits)
    max_logit = reduce_max(maxima)

    sums = splat(0)
    for key in range(0, length, LANES):
        weights = exp(load(scores, (0, key)) - max_logit)
        store(scores, (0, key), weights)
        sums += weights

    normalizer = np.float32(1) / reduce_sum(sums)
    for key in range(0, length, LANES):
        store(scores, (0, key), load(scores, (0, key)) * normalizer)


@compiled
def sum_values(
    weights: Floats, parts_per_head: int, slots: Indices, cache: Bytes, scales: Floats, result: Floats
) -> None:
    """Fill the result with each head's weighted sum of the slots' values. Its weights are in its first part's row."""
    width = len(result)
    parts = width // LANES
    for part in range(parts):
        head_weights = weights[part - part % parts_per_head]
        # A slot's values follow its keys, and so do their scales.
        value_column = width + part * LANES
        scale_column = np.uint32(parts + part)
        weighted_sum = splat(0)
        for index in range(len(slots)):
            slot = np.uint32(slots[index])
            weight = head_weights[index] * scales[slot, scale_column]
            weighted_sum += load(cache, (slot, value_column)) * weight
        store(result, part * LANES, weighted_sum)
