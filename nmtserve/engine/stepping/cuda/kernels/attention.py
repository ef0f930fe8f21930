"""Attention along a row's path of cells. Nothing is padded to the longest sentence, and no beam is ever copied."""

import triton
import triton.language as tl

from nmtserve.engine.stepping.cuda.kernels.common import (
    IMPOSSIBLE,
    OWN_PATH,
    POSITION,
    ROW_WORDS,
    SOURCE_PATH,
    await_inputs,
    read_span,
)


@triton.jit
def attend(
    rows,
    lists,
    queries,
    cells,
    position_bias,
    results,
    kept_scores,
    IS_CROSS: tl.constexpr,
    ALL_HEADS: tl.constexpr,
    HEADS: tl.constexpr,
    SIZE: tl.constexpr,
    BLOCK: tl.constexpr,
    KEYS: tl.constexpr,
    LONGEST: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """A program takes HEADS heads of one row, and KEYS cells at a time. BLOCK is a power of two that holds a head."""
    row = tl.program_id(0)
    head = tl.program_id(1) * HEADS + tl.arange(0, HEADS)
    column = head[:, None] * SIZE + tl.arange(0, BLOCK)[None, :]
    is_in_head = tl.arange(0, BLOCK)[None, :] < SIZE
    WIDTH: tl.constexpr = ALL_HEADS * SIZE
    path, length = read_span(rows + row * ROW_WORDS + (SOURCE_PATH if IS_CROSS else OWN_PATH), lists)
    position = tl.load(rows + row * ROW_WORDS + POSITION)
    key = tl.arange(0, KEYS)
    cell = tl.load(path + key, key < length, 0)
    await_inputs(OVERLAPS)
    query = tl.load(queries + row * WIDTH + column, is_in_head, 0.0).to(tl.float32)

    peak = tl.full((HEADS,), IMPOSSIBLE, tl.float32)
    mass = tl.zeros((HEADS,), tl.float32)
    mixed = tl.zeros((HEADS, BLOCK), tl.float32)
    for _ in range(0, length, KEYS):
        is_on_path = (key < length)[:, None]
        places = cells + cell.to(tl.int64)[:, None, None] * (2 * WIDTH) + column[None, :, :]
        is_real = is_on_path[:, :, None] & is_in_head[None, :, :]
        keys, values = tl.load(places, is_real, 0.0), tl.load(places + WIDTH, is_real, 0.0)
        cell = tl.load(path + key + KEYS, key + KEYS < length, 0)

        scores = tl.sum(keys.to(tl.float32) * query[None, :, :], 2)
        if position_bias is not None:
            distance = key[:, None] - position
            scores += tl.load(position_bias + head[None, :] * (2 * LONGEST) + LONGEST + distance, is_on_path, 0.0)
        if kept_scores is not None:
            tl.store(kept_scores + (row * ALL_HEADS + head[None, :]) * LONGEST + key[:, None], scores, is_on_path)
        scores = tl.where(is_on_path, scores, IMPOSSIBLE)

        # The softmax runs along: what has been summed so far fades when a higher score comes.
        new_peak = tl.maximum(peak, tl.max(scores, 0))
        weights, fading = tl.exp(scores - new_peak[None, :]), tl.exp(peak - new_peak)
        mixed = mixed * fading[:, None] + tl.sum(weights[:, :, None] * values.to(tl.float32), 0)
        mass = mass * fading + tl.sum(weights, 0)
        peak = new_peak
        key += KEYS
    mass = tl.where(length > 0, mass, 1.0)
    tl.store(results + row * WIDTH + column, (mixed / mass[:, None]).to(tl.float16), is_in_head)


@triton.jit
def report_attention(
    rows,
    kept_scores,
    attention,
    ALL_HEADS: tl.constexpr,
    ALIGNING_HEADS: tl.constexpr,
    HEADS: tl.constexpr,
    KEYS: tl.constexpr,
    LONGEST: tl.constexpr,
    PADDED_LONGEST: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Write the mean of the aligning heads' weights to the host. HEADS is a power of two that holds those heads."""
    row, head = tl.program_id(0), tl.arange(0, HEADS)[:, None]
    length = tl.load(rows + row * ROW_WORDS + SOURCE_PATH + 1)
    kept_scores += (row * ALL_HEADS + tl.minimum(head, ALIGNING_HEADS - 1)) * LONGEST
    await_inputs(OVERLAPS)

    peak = tl.full((HEADS, 1), IMPOSSIBLE, tl.float32)
    mass = tl.zeros((HEADS, 1), tl.float32)
    for first in range(0, length, KEYS):
        key = first + tl.arange(0, KEYS)
        scores = tl.load(kept_scores + key[None, :], key[None, :] < length, IMPOSSIBLE)
        new_peak = tl.maximum(peak, tl.max(scores, 1, keep_dims=True))
        mass = mass * tl.exp(peak - new_peak) + tl.sum(tl.exp(scores - new_peak), 1, keep_dims=True)
        peak = new_peak
    for first in range(0, length, KEYS):
        key = first + tl.arange(0, KEYS)
        scores = tl.load(kept_scores + key[None, :], key[None, :] < length, IMPOSSIBLE)
        weights = tl.where(head < ALIGNING_HEADS, tl.exp(scores - peak) / mass, 0.0)
        mean = tl.sum(weights, 0) / ALIGNING_HEADS
        tl.store(attention + row * PADDED_LONGEST + key, mean.to(tl.float16))
