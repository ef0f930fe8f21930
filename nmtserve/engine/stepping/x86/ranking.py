"""The output layer: each hypothesis's likeliest next tokens.

The vocabulary goes by in slices that fit the cache, so a row's logits are never all in memory.
"""

import math

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, Floats, Indices, Record
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.x86.linear import quantize_row
from nmtserve.engine.stepping.x86.records import Packed, Scratch
from nmtserve.engine.stepping.x86.sharing import multiply
from nmtserve.engine.stepping.x86.vectors import LANES, exp, filled, largest, load, total

SLICE = 1024


@compiled
def rank_tokens(model: Packed, exchange: Exchange, scratch: Scratch) -> None:
    """Fill the rankings of the hypotheses that need the whole layer."""
    count = quantize_states(model, exchange, scratch, False)
    for part in range(len(model.projection) if count else 0):
        matrix, first = model.projection[part], part * SLICE
        multiply(model, matrix, count, scratch)
        for number in range(count):
            index, logits = scratch.ranked_rows[number], scratch.inner[number][: matrix.outputs]
            penalize(exchange.targets[index], exchange.lists, logits, first)
            rank_slice(exchange.targets[index], exchange.rankings[index], logits, first)


@compiled
def quantize_states(model: Packed, exchange: Exchange, scratch: Scratch, screened: bool) -> int:
    """Get the hypotheses that are screened, or else the others, ready for a product. Return how many they are."""
    count = 0
    for index in range(exchange.counts[0].hypotheses):
        row = exchange.targets[index]
        if (row.may_screen and len(model.screen) > 0) == screened:
            clear(exchange.rankings[index], row.wanted)
            quantize_row(scratch.states[index][: model.projection[0].inputs], scratch.quantized, count)
            scratch.ranked_rows[count] = index
            count += 1
    return count


@compiled
def clear(ranking: Record, places: int) -> None:
    ranking.peak = IMPOSSIBLE
    ranking.mass = 0
    for place in range(places):
        ranking.logits[place] = IMPOSSIBLE


@compiled
def penalize(row: Record, lists: Indices, logits: Floats, first: int) -> None:
    """Apply the row's lists to the logits of the tokens from `first` on."""
    for index in range(row.penalized.length):
        place = lists[row.penalized.start + index] - first
        if 0 <= place < len(logits):
            logit = logits[place]
            logits[place] = logit * row.penalty if logit < 0 else logit / row.penalty
    for index in range(row.banned.length):
        place = lists[row.banned.start + index] - first
        if 0 <= place < len(logits):
            logits[place] = IMPOSSIBLE


@compiled
def rank_slice(row: Record, ranking: Record, logits: Floats, first: int) -> None:
    peaks = filled(IMPOSSIBLE)
    for at in range(0, len(logits), LANES):
        peaks = max(peaks, load(logits, at))
    peak = largest(peaks)
    if peak > ranking.peak:
        ranking.mass *= math.exp(ranking.peak - peak)
        ranking.peak = peak
    masses = filled(0)
    for at in range(0, len(logits), LANES):
        masses += exp(load(logits, at) - ranking.peak)
    ranking.mass += total(masses)

    last = row.wanted - 1
    floor = max(ranking.logits[last], ranking.peak - row.margin)
    if peak <= floor:
        return
    for at in range(0, len(logits), LANES):
        if largest(load(logits, at)) <= floor:
            continue
        for index in range(at, at + LANES):
            if logits[index] > floor:
                place = last
                while place and ranking.logits[place - 1] < logits[index]:
                    ranking.logits[place], ranking.tokens[place] = ranking.logits[place - 1], ranking.tokens[place - 1]
                    place -= 1
                ranking.logits[place], ranking.tokens[place] = logits[index], first + index
                floor = max(floor, ranking.logits[last])
