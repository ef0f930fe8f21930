"""The whole output layer, fused with the softmax and the top-k: each hypothesis's likeliest next tokens.

The vocabulary goes by in slices that fit the cache, so a row's logits are never all in memory.
"""

import math

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, Floats, Indices, Record
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import compiled, inlined
from nmtserve.engine.stepping.x86.parallel import multiply
from nmtserve.engine.stepping.x86.quantization import quantize_row
from nmtserve.engine.stepping.x86.records import PackedModel, Scratch
from nmtserve.engine.stepping.x86.vectors import LANES, exp, load, reduce_max, reduce_sum, splat

VOCABULARY_SLICE = 1024


@compiled
def rank_unscreened(model: PackedModel, exchange: Exchange, scratch: Scratch) -> None:
    """Fill the rankings of the hypotheses that need the whole layer."""
    row_count = select_hypotheses(model, exchange, scratch, screened=False)
    if not row_count:
        return
    for slice_number in range(len(model.projection)):
        matrix = model.projection[slice_number]
        first_token = slice_number * VOCABULARY_SLICE
        multiply(model, matrix, row_count, scratch)
        for index in range(row_count):
            hypothesis = scratch.ranked_rows[index]
            row = exchange.decoder_rows[hypothesis]
            logits = scratch.hidden[index][: matrix.outputs]
            apply_penalties(row, exchange.lists, logits, first_token)
            add_to_ranking(row, exchange.rankings[hypothesis], logits, first_token)


@compiled
def select_hypotheses(model: PackedModel, exchange: Exchange, scratch: Scratch, screened: bool) -> int:
    """Quantize the states of the screened hypotheses, or else of the others, and clear their rankings.

    Return how many they are. `scratch.ranked_rows` says which.
    """
    width = model.projection[0].inputs
    count = 0
    for hypothesis in range(exchange.counts[0].hypotheses):
        row = exchange.decoder_rows[hypothesis]
        is_screened = row.may_screen and len(model.screen) > 0
        if is_screened == screened:
            clear_ranking(exchange.rankings[hypothesis], row.top_k)
            quantize_row(scratch.states[hypothesis][:width], scratch.quantized, count)
            scratch.ranked_rows[count] = hypothesis
            count += 1
    return count


@compiled
def clear_ranking(ranking: Record, top_k: int) -> None:
    ranking.max_logit = IMPOSSIBLE
    ranking.sum_exp = 0
    for rank in range(top_k):
        ranking.logits[rank] = IMPOSSIBLE


@compiled
def apply_penalties(row: Record, lists: Indices, logits: Floats, first_token: int) -> None:
    """Apply the row's lists of penalized and banned tokens to the logits of the tokens from `first_token` on."""
    for index in range(row.penalized.length):
        column = lists[row.penalized.start + index] - first_token
        if 0 <= column < len(logits):
            logit = logits[column]
            logits[column] = logit * row.penalty if logit < 0 else logit / row.penalty
    for index in range(row.banned.length):
        column = lists[row.banned.start + index] - first_token
        if 0 <= column < len(logits):
            logits[column] = IMPOSSIBLE


@compiled
def add_to_ranking(row: Record, ranking: Record, logits: Floats, first_token: int) -> None:
    """Merge the logits of the tokens from `first_token` on into the row's softmax and its top-k."""
    maxima = splat(IMPOSSIBLE)
    for column in range(0, len(logits), LANES):
        maxima = max(maxima, load(logits, column))
    max_logit = reduce_max(maxima)

    # An online softmax: the sum so far is rescaled when a higher logit comes.
    if max_logit > ranking.max_logit:
        ranking.sum_exp *= math.exp(ranking.max_logit - max_logit)
        ranking.max_logit = max_logit
    sums = splat(0)
    for column in range(0, len(logits), LANES):
        sums += exp(load(logits, column) - ranking.max_logit)
    ranking.sum_exp += reduce_sum(sums)

    # Most slices, and most vectors of the others, have no logit that gets into the top-k.
    last_rank = row.top_k - 1
    threshold = max(ranking.logits[last_rank], ranking.max_logit - row.margin)
    if max_logit <= threshold:
        return
    for start in range(0, len(logits), LANES):
        if reduce_max(load(logits, start)) <= threshold:
            continue
        for column in range(start, start + LANES):
            if logits[column] > threshold:
                insert_token(ranking, last_rank, first_token + column, logits[column])
                threshold = max(threshold, ranking.logits[last_rank])


@inlined
def insert_token(ranking: Record, last_rank: int, token: int, logit: float) -> None:
    """Sort a token into the top-k, from which the last one drops out."""
    rank = last_rank
    while rank and ranking.logits[rank - 1] < logit:
        ranking.logits[rank] = ranking.logits[rank - 1]
        ranking.tokens[rank] = ranking.tokens[rank - 1]
        rank -= 1
    ranking.logits[rank] = logit
    ranking.tokens[rank] = token
