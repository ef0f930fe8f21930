"""Ranks tokens through a screen: approximate logits pick candidates, and only those are computed exactly.

Tokens fall into groups by their number, and the best two of each group survive. That takes no branch, and loses a
likely token only if two of its group seem likelier.
"""

import numpy as np

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, Floats, Indices, Record
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.model.screen import CANDIDATES, MOST_TOKENS
from nmtserve.engine.stepping.x86.linear import quantize_rows
from nmtserve.engine.stepping.x86.ranking import SLICE, quantize_states, rank_slice
from nmtserve.engine.stepping.x86.records import Packed, Scratch
from nmtserve.engine.stepping.x86.sharing import multiply
from nmtserve.engine.stepping.x86.vectors import LANES, filled, largest, load, prefetch, store, tagged, total

GROUPS = 512
TAGS = MOST_TOKENS // GROUPS  # a survivor's lowest bits say which of its group it is
WIDEST_GAP = 12.0  # behind the best approximate logit; a token further back is no candidate
BISECTIONS = 6
ROWS_AHEAD = 4


@compiled
def rank_screened(model: Packed, exchange: Exchange, scratch: Scratch) -> None:
    """Fill the rankings of the hypotheses that may be screened."""
    count = quantize_states(model, exchange, scratch, True)
    if not count:
        return
    reduction, survivors = model.screen[0], scratch.screening.survivors
    multiply(model, reduction, count, scratch)
    quantize_rows(scratch.inner[:count], reduction.outputs, scratch.quantized)
    for number in range(count):
        for at in range(0, 2 * GROUPS, LANES):
            store(survivors, (number, at), IMPOSSIBLE)
    for part in range(len(model.screen) - 1):
        expansion = model.screen[1 + part]
        multiply(model, expansion, count, scratch)
        for number in range(count):
            keep_best_two(survivors[number], scratch.inner[number][: expansion.outputs], part * SLICE)
    for number in range(count):
        index = scratch.ranked_rows[number]
        row = exchange.targets[index]
        candidates = scratch.screening.candidates[: list_candidates(survivors[number], row, exchange.lists, scratch)]
        rank_candidates(model, candidates, scratch.states[index], row, exchange.rankings[index], scratch)


@compiled
def keep_best_two(survivors: Floats, logits: Floats, first: int) -> None:
    for at in range(0, len(logits), LANES):
        tag, group = (first + at) // GROUPS, at % GROUPS
        newcomers, best = tagged(load(logits, at), tag, TAGS - 1), load(survivors, group)
        store(survivors, group, max(best, newcomers))
        store(survivors, GROUPS + group, max(load(survivors, GROUPS + group), min(best, newcomers)))


@compiled
def list_candidates(survivors: Floats, row: Record, lists: Indices, scratch: Scratch) -> int:
    """List the best survivors, and the source's tokens, as names and rare words are copied. Return how many."""
    candidates, is_listed = scratch.screening.candidates, scratch.screening.is_listed
    floor, count = lowest_candidate(survivors), 0
    for place in range(2 * GROUPS):
        tag = np.float32(survivors[place]).view(np.int32) & (TAGS - 1)
        candidates[count] = tag * GROUPS + place % GROUPS
        count += survivors[place] > floor
    for cell in lists[row.source_path.start : row.source_path.start + row.source_path.length]:
        candidates[count] = scratch.cell_tokens[cell]
        count += 1

    # Of those, keep each token once, unless it is banned or only the source's vocabulary has it.
    banned = lists[row.banned.start : row.banned.start + row.banned.length]
    for token in banned:
        is_listed[token] = True
    kept = 0
    for token in candidates[:count]:
        if token < len(is_listed) and not is_listed[token]:
            is_listed[token] = True
            candidates[kept] = token
            kept += 1
    for tokens in (banned, candidates[:kept]):
        for token in tokens:
            is_listed[token] = False
    return kept


@compiled
def lowest_candidate(survivors: Floats) -> float:
    """Return a logit that about CANDIDATES survivors exceed, or fewer if the others are far behind."""
    peaks = filled(IMPOSSIBLE)
    for at in range(0, GROUPS, LANES):
        peaks = max(peaks, load(survivors, at))
    step = np.float32(WIDEST_GAP / 2)
    floor = largest(peaks) - step
    for _ in range(BISECTIONS):
        above = 0
        for place in range(2 * GROUPS):
            above += survivors[place] > floor
        step /= np.float32(2)
        floor += step if above > CANDIDATES else -step
    return float(floor)


@compiled
def rank_candidates(
    model: Packed, candidates: Indices, state: Floats, row: Record, ranking: Record, scratch: Scratch
) -> None:
    layer, weights, logits = model.projection[0], model.token_rows, scratch.screening.logits
    last_vector = len(candidates) // LANES * LANES
    store(logits, last_vector, IMPOSSIBLE)
    for index in range(len(candidates)):
        token, later = candidates[index], candidates[min(index + ROWS_AHEAD, len(candidates) - 1)]
        sums = filled(0)
        for at in range(0, layer.inputs, LANES):
            prefetch(weights, (later, at))
            sums += load(weights, (token, at)) * load(state, at)
        logits[index] = total(sums) * model.numbers[layer.scales + token] + model.numbers[layer.biases + token]
    rank_slice(row, ranking, logits[: last_vector + LANES], 0)
    for place in range(row.wanted):
        if ranking.logits[place] > IMPOSSIBLE / 2:
            ranking.tokens[place] = candidates[ranking.tokens[place]]
