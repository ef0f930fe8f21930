"""Paged attention over a row's list of KV slots. Nothing is padded to the longest sentence, and no beam is copied."""

import triton
import triton.language as tl

from nmtserve.engine.stepping.cuda.kernels.layout import (
    CROSS_SLOTS,
    IMPOSSIBLE,
    POSITION,
    ROW_WORDS,
    SELF_SLOTS,
    SPAN_LENGTH,
    read_span,
)
from nmtserve.engine.stepping.cuda.kernels.overlap import await_inputs


@triton.jit
def attend(
    rows,
    lists,
    queries,
    kv_cache,
    position_bias,
    results,
    saved_scores,
    IS_CROSS: tl.constexpr,
    ALL_HEADS: tl.constexpr,
    HEADS: tl.constexpr,
    HEAD_SIZE: tl.constexpr,
    BLOCK: tl.constexpr,
    KEYS: tl.constexpr,
    MAX_POSITIONS: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Compute HEADS heads of one row, KEYS slots at a time. BLOCK is a power of two that holds a head.

    Blocks are indexed by [key, head, element of the head], or by two of those in that order.
    """
    WIDTH: tl.constexpr = ALL_HEADS * HEAD_SIZE
    row = tl.program_id(0)
    head = tl.program_id(1) * HEADS + tl.arange(0, HEADS)
    column = head[:, None] * HEAD_SIZE + tl.arange(0, BLOCK)[None, :]
    is_in_head = tl.arange(0, BLOCK)[None, :] < HEAD_SIZE

    slots, length = read_span(rows + row * ROW_WORDS + (CROSS_SLOTS if IS_CROSS else SELF_SLOTS), lists)
    position = tl.load(rows + row * ROW_WORDS + POSITION)
    key = tl.arange(0, KEYS)
    first_slots = slots + key
    slot = tl.load(first_slots, mask=key < length, other=0)
    await_inputs(OVERLAPS)
    query = tl.load(queries + row * WIDTH + column, mask=is_in_head, other=0.0).to(tl.float32)

    max_score = tl.full((HEADS,), IMPOSSIBLE, tl.float32)
    sum_exp = tl.zeros((HEADS,), tl.float32)
    weighted_sum = tl.zeros((HEADS, BLOCK), tl.float32)
    for _ in range(0, length, KEYS):
        is_listed = (key < length)[:, None]
        key_pointers = kv_cache + slot.to(tl.int64)[:, None, None] * (2 * WIDTH) + column[None, :, :]
        is_real = is_listed[:, :, None] & is_in_head[None, :, :]
        keys = tl.load(key_pointers, mask=is_real, other=0.0)
        values = tl.load(key_pointers + WIDTH, mask=is_real, other=0.0)
        next_slots = slots + key + KEYS
        slot = tl.load(next_slots, mask=key + KEYS < length, other=0)

        scores = tl.sum(keys.to(tl.float32) * query[None, :, :], axis=2)
        if position_bias is not None:
            distance = key[:, None] - position
            bias_at_zero = position_bias + head[None, :] * (2 * MAX_POSITIONS) + MAX_POSITIONS
            scores += tl.load(bias_at_zero + distance, mask=is_listed, other=0.0)
        if saved_scores is not None:
            head_scores = saved_scores + (row * ALL_HEADS + head[None, :]) * MAX_POSITIONS
            tl.store(head_scores + key[:, None], scores, mask=is_listed)
        scores = tl.where(is_listed, scores, IMPOSSIBLE)

        # An online softmax: the sums so far are rescaled when a higher score comes.
        new_max = tl.maximum(max_score, tl.max(scores, axis=0))
        weights = tl.exp(scores - new_max[None, :])
        rescale = tl.exp(max_score - new_max)
        weighted_sum = weighted_sum * rescale[:, None] + tl.sum(weights[:, :, None] * values.to(tl.float32), axis=0)
        sum_exp = sum_exp * rescale + tl.sum(weights, axis=0)
        max_score = new_max
        key += KEYS

    sum_exp = tl.where(length > 0, sum_exp, 1.0)  # a row may attend to nothing
    tl.store(results + row * WIDTH + column, (weighted_sum / sum_exp[:, None]).to(tl.float16), mask=is_in_head)


@triton.jit
def report_attention(
    rows,
    saved_scores,
    attention,
    ALL_HEADS: tl.constexpr,
    ALIGNMENT_HEADS: tl.constexpr,
    HEADS: tl.constexpr,
    KEYS: tl.constexpr,
    MAX_POSITIONS: tl.constexpr,
    PADDED_POSITIONS: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Write the mean of the alignment heads' weights to the host. HEADS is a power of two that holds those heads."""
    row = tl.program_id(0)
    head = tl.arange(0, HEADS)[:, None]
    length = tl.load(rows + row * ROW_WORDS + CROSS_SLOTS + SPAN_LENGTH)
    saved_scores += (row * ALL_HEADS + tl.minimum(head, ALIGNMENT_HEADS - 1)) * MAX_POSITIONS
    await_inputs(OVERLAPS)

    # First each head's softmax denominator, and then its weights.
    max_score = tl.full((HEADS, 1), IMPOSSIBLE, tl.float32)
    sum_exp = tl.zeros((HEADS, 1), tl.float32)
    for first_key in range(0, length, KEYS):
        key = first_key + tl.arange(0, KEYS)
        score_pointers = saved_scores + key[None, :]
        scores = tl.load(score_pointers, mask=key[None, :] < length, other=IMPOSSIBLE)
        new_max = tl.maximum(max_score, tl.max(scores, axis=1, keep_dims=True))
        sum_exp = sum_exp * tl.exp(max_score - new_max) + tl.sum(tl.exp(scores - new_max), axis=1, keep_dims=True)
        max_score = new_max

    for first_key in range(0, length, KEYS):
        key = first_key + tl.arange(0, KEYS)
        score_pointers = saved_scores + key[None, :]
        scores = tl.load(score_pointers, mask=key[None, :] < length, other=IMPOSSIBLE)
        weights = tl.where(head < ALIGNMENT_HEADS, tl.exp(scores - max_score) / sum_exp, 0.0)
        mean = tl.sum(weights, axis=0) / ALIGNMENT_HEADS
        tl.store(attention + row * PADDED_POSITIONS + key, mean.to(tl.float16))
