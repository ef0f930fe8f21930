"""From a row's logits to its likeliest tokens.

The vocabulary is in chunks, and the output layer leaves a summary of each: its largest logit and its sum of
exponentials. The softmax needs only those, and the top-k reads only the chunks that have a winner.
"""

import triton
import triton.language as tl

from nmtserve.engine.stepping.cuda.kernels.layout import (
    BANNED,
    IMPOSSIBLE,
    LOGITS,
    MAX_LOGIT,
    PENALIZED,
    PENALTY,
    RANKING_WORDS,
    ROW_WORDS,
    SUM_EXP,
    TOKENS,
    TOP_K,
    read_span,
)
from nmtserve.engine.stepping.cuda.kernels.overlap import await_inputs

FIXED_POINT_ONE = tl.constexpr(2.0**23)


@triton.jit
def summarize(chunks):
    """Return each chunk's largest logit, and its sum of `exp(logit - largest)`.

    That is in fixed point, as a sum of integers is the same in any order.
    """
    chunk_max = tl.max(chunks, axis=-1)
    exponentials = tl.exp(chunks - tl.expand_dims(chunk_max, -1))
    return chunk_max, tl.sum((exponentials * FIXED_POINT_ONE).to(tl.int32), axis=-1)


@triton.jit
def penalize(tokens, count, penalty, logits, chunk_maxima, chunk_sums, CHUNK: tl.constexpr):
    """Change the listed tokens' logits, and the summaries of their chunks. Without a penalty they are banned."""
    for index in range(count):
        token = tl.load(tokens + index)
        chunk = token // CHUNK
        chunk_tokens = chunk * CHUNK + tl.arange(0, CHUNK)
        old_logits = tl.load(logits + chunk_tokens)
        if penalty is None:
            penalized = IMPOSSIBLE
        else:
            penalized = tl.where(old_logits < 0, old_logits * penalty, old_logits / penalty)
        new_logits = tl.where(chunk_tokens == token, penalized, old_logits)

        chunk_max, chunk_sum = summarize(new_logits)
        tl.store(logits + chunk_tokens, new_logits)
        tl.store(chunk_maxima + chunk, chunk_max)
        tl.store(chunk_sums + chunk, chunk_sum)
        tl.debug_barrier()  # other threads read those next


@triton.jit
def rank(
    rows,
    lists,
    logits,
    chunk_maxima,
    chunk_sums,
    rankings,
    CHUNK: tl.constexpr,
    CHUNKS: tl.constexpr,
    BLOCK: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Write one hypothesis's ranking to the host. BLOCK is a power of two that holds the summaries of all CHUNKS."""
    hypothesis = tl.program_id(0)
    row = rows + hypothesis * ROW_WORDS
    ranking = rankings + hypothesis * RANKING_WORDS
    top_k = tl.load(row + TOP_K)
    penalized, penalized_count = read_span(row + PENALIZED, lists)
    banned, banned_count = read_span(row + BANNED, lists)
    penalty = tl.load((row + PENALTY).to(tl.pointer_type(tl.float64))).to(tl.float32)
    await_inputs(OVERLAPS)
    if top_k == 0:  # a row of padding or of a prefill
        return

    logits += hypothesis.to(tl.int64) * (CHUNKS * CHUNK)
    chunk_maxima += hypothesis * CHUNKS
    chunk_sums += hypothesis * CHUNKS
    penalize(penalized, penalized_count, penalty, logits, chunk_maxima, chunk_sums, CHUNK)
    penalize(banned, banned_count, None, logits, chunk_maxima, chunk_sums, CHUNK)

    chunk = tl.arange(0, BLOCK)
    chunk_maxima += chunk
    maxima = tl.load(chunk_maxima, mask=chunk < CHUNKS, other=IMPOSSIBLE)
    max_logit = tl.max(maxima)
    chunk_sums += chunk
    sums = tl.load(chunk_sums, mask=chunk < CHUNKS, other=0).to(tl.float32)
    sum_exp = tl.sum(sums * tl.exp(maxima - max_logit)) / FIXED_POINT_ONE
    tl.store((ranking + MAX_LOGIT).to(tl.pointer_type(tl.float64)), max_logit.to(tl.float64))
    tl.store((ranking + SUM_EXP).to(tl.pointer_type(tl.float64)), sum_exp.to(tl.float64))

    # Each round takes the next token in the order of falling logits, and among equals of rising ids. From here on,
    # `maxima` leaves out the tokens that are ranked.
    logit = max_logit
    token = -1
    for place in range(top_k):
        best_chunk = tl.minimum(tl.argmax(maxima, axis=0), CHUNKS - 1)  # in range even if they are not numbers
        tokens = best_chunk * CHUNK + tl.arange(0, CHUNK)
        candidates = tl.load(logits + tokens)
        is_unranked = (candidates < logit) | ((candidates == logit) & (tokens > token))
        candidates = tl.where(is_unranked, candidates, IMPOSSIBLE)
        logit, index_in_chunk = tl.max(candidates, axis=0, return_indices=True)
        token = best_chunk * CHUNK + index_in_chunk
        tl.store(ranking + TOKENS + place, token)
        tl.store(ranking + LOGITS + place, logit.to(tl.int32, bitcast=True))

        is_best_chunk = chunk == best_chunk
        runner_up = tl.max(tl.where(tokens == token, IMPOSSIBLE, candidates))
        maxima = tl.where(is_best_chunk, runner_up, maxima)
