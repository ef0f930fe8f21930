"""The output layer over a shortlist: the screen's approximate logits pick candidates, and only those are computed.

A token's bucket is its id modulo BUCKETS, and the best two of each bucket survive. That takes no branch, and loses a
likely token only if two of its bucket seem likelier. The best of the survivors are the candidates.
"""

import numpy as np

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, Floats, Indices, Record
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import compiled, inlined
from nmtserve.engine.stepping.model.screen import CANDIDATES, MOST_TOKENS
from nmtserve.engine.stepping.x86.parallel import multiply
from nmtserve.engine.stepping.x86.quantization import quantize_rows
from nmtserve.engine.stepping.x86.ranking import VOCABULARY_SLICE, add_to_ranking, select_hypotheses
from nmtserve.engine.stepping.x86.records import PackedModel, Scratch, Shortlist
from nmtserve.engine.stepping.x86.vectors import LANES, load, prefetch, reduce_max, reduce_sum, splat, store, with_tag

BUCKETS = 512
SURVIVORS = 2 * BUCKETS
TAG_MASK = MOST_TOKENS // BUCKETS - 1  # these lowest bits of a survivor's logit say which token of its bucket it is
MAX_GAP = 12.0  # behind the best approximate logit; a token further back is no candidate
BISECTIONS = 6
PREFETCH_DISTANCE = 4  # in candidates


@compiled
def rank_screened(model: PackedModel, exchange: Exchange, scratch: Scratch) -> None:
    """Fill the rankings of the hypotheses that may be screened."""
    row_count = select_hypotheses(model, exchange, scratch, screened=True)
    if not row_count:
        return
    find_survivors(model, row_count, scratch)
    shortlist = scratch.shortlist
    for index in range(row_count):
        hypothesis = scratch.ranked_rows[index]
        row = exchange.decoder_rows[hypothesis]
        candidate_count = list_candidates(shortlist.survivors[index], row, exchange.lists, scratch)
        candidates = shortlist.candidates[:candidate_count]
        rank_candidates(model, candidates, scratch.states[hypothesis], row, exchange.rankings[hypothesis], scratch)


@inlined
def find_survivors(model: PackedModel, row_count: int, scratch: Scratch) -> None:
    """Pass the quantized states through the screen, and keep each row's best two logits of each bucket."""
    reduction = model.screen[0]
    multiply(model, reduction, row_count, scratch)
    quantize_rows(scratch.hidden[:row_count], reduction.outputs, scratch.quantized)

    survivors = scratch.shortlist.survivors
    for row in range(row_count):
        for column in range(0, SURVIVORS, LANES):
            store(survivors, (row, column), IMPOSSIBLE)

    expansion = model.screen[1:]
    for slice_number in range(len(expansion)):
        matrix = expansion[slice_number]
        multiply(model, matrix, row_count, scratch)
        for row in range(row_count):
            logits = scratch.hidden[row][: matrix.outputs]
            keep_best_two(survivors[row], logits, slice_number * VOCABULARY_SLICE)


@compiled
def keep_best_two(survivors: Floats, logits: Floats, first_token: int) -> None:
    """Merge the logits of the tokens from `first_token` on into each bucket's best and second best."""
    for column in range(0, len(logits), LANES):
        tag = (first_token + column) // BUCKETS
        bucket = column % BUCKETS
        challengers = with_tag(load(logits, column), tag, TAG_MASK)
        best = load(survivors, bucket)
        store(survivors, bucket, max(best, challengers))
        second_best = load(survivors, BUCKETS + bucket)
        store(survivors, BUCKETS + bucket, max(second_best, min(best, challengers)))


@compiled
def list_candidates(survivors: Floats, row: Record, lists: Indices, scratch: Scratch) -> int:
    """List the best survivors, and the source's tokens, as names and rare words are copied. Return how many."""
    candidates = scratch.shortlist.candidates
    threshold = candidate_threshold(survivors)
    count = 0
    for index in range(SURVIVORS):
        # To take no branch, every survivor is written, and one below the threshold is then overwritten.
        tag = np.float32(survivors[index]).view(np.int32) & TAG_MASK
        candidates[count] = tag * BUCKETS + index % BUCKETS
        count += survivors[index] > threshold

    source = row.cross_slots
    for kv_slot in lists[source.start : source.start + source.length]:
        candidates[count] = scratch.slot_tokens[kv_slot]
        count += 1

    banned = lists[row.banned.start : row.banned.start + row.banned.length]
    return filter_candidates(scratch.shortlist, count, banned)


@inlined
def filter_candidates(shortlist: Shortlist, count: int, banned: Indices) -> int:
    """Keep each candidate once, unless it is banned or only the source's vocabulary has it. Return how many remain."""
    candidates = shortlist.candidates
    is_listed = shortlist.is_listed
    for token in banned:
        is_listed[token] = True
    kept = 0
    for token in candidates[:count]:
        if token < len(is_listed) and not is_listed[token]:
            is_listed[token] = True
            candidates[kept] = token
            kept += 1

    for token in banned:
        is_listed[token] = False
    for token in candidates[:kept]:
        is_listed[token] = False
    return kept


@compiled
def candidate_threshold(survivors: Floats) -> float:
    """Bisect for a logit that about CANDIDATES survivors exceed, or fewer if the others are far behind."""
    maxima = splat(IMPOSSIBLE)
    for bucket in range(0, BUCKETS, LANES):
        maxima = max(maxima, load(survivors, bucket))

    step = np.float32(MAX_GAP / 2)
    threshold = reduce_max(maxima) - step
    for _ in range(BISECTIONS):
        count_above = 0
        for index in range(SURVIVORS):
            count_above += survivors[index] > threshold  # without a branch, so that it is vectorized
        step /= np.float32(2)
        threshold += step if count_above > CANDIDATES else -step
    return float(threshold)


@compiled
def rank_candidates(
    model: PackedModel, candidates: Indices, state: Floats, row: Record, ranking: Record, scratch: Scratch
) -> None:
    """Compute the candidates' exact logits, and rank them as if they were the whole vocabulary."""
    projection = model.projection[0]  # the other slices' scales and biases follow this one's
    weights = model.token_rows
    logits = scratch.shortlist.logits
    last_vector = len(candidates) // LANES * LANES
    store(logits, last_vector, IMPOSSIBLE)  # masks the lanes after the last candidate

    for index in range(len(candidates)):
        token = candidates[index]
        later_token = candidates[min(index + PREFETCH_DISTANCE, len(candidates) - 1)]
        sums = splat(0)
        for column in range(0, projection.inputs, LANES):
            prefetch(weights, (later_token, column))
            sums += load(weights, (token, column)) * load(state, column)
        scale = model.floats[projection.scales + token]
        bias = model.floats[projection.biases + token]
        logits[index] = reduce_sum(sums) * scale + bias

    add_to_ranking(row, ranking, logits[: last_vector + LANES], 0)
    # So far the ranking has indices into the candidates.
    for rank in range(row.top_k):
        if ranking.logits[rank] > IMPOSSIBLE / 2:
            ranking.tokens[rank] = candidates[ranking.tokens[rank]]
