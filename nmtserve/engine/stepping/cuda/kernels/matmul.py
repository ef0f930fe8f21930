"""Matrix products, each with its epilogue fused in. A program computes one tile of ROWS by COLUMNS."""

import triton
import triton.language as tl

from nmtserve.engine.stepping.cuda.kernels.layout import KV_SLOT, ROW_WORDS
from nmtserve.engine.stepping.cuda.kernels.overlap import await_inputs
from nmtserve.engine.stepping.cuda.kernels.ranking import summarize
from nmtserve.engine.stepping.model import description

CURVE_MAX_SQUARE = tl.constexpr(description.CURVE_MAX_SQUARE)


@triton.jit
def multiply_tile(
    inputs,
    weights,
    scales,
    biases,
    INPUTS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Return the tile, and the numbers of its rows and columns. The sums run in one order, whatever the tile."""
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    depth = tl.arange(0, DEPTH)
    inputs += row[:, None] * INPUTS + depth[None, :]
    weights += tl.program_id(1).to(tl.int64) * (COLUMNS * INPUTS)
    weights += tl.arange(0, COLUMNS)[None, :] * INPUTS + depth[:, None]
    scale = tl.load(scales + column)
    bias = tl.load(biases + column)
    await_inputs(OVERLAPS)

    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(INPUTS // DEPTH):
        sums = tl.dot(tl.load(inputs), tl.load(weights), sums)
        inputs += DEPTH
        weights += DEPTH
    return tl.fma(sums, scale[None, :], bias[None, :]), row, column


@triton.jit
def project_qkv(
    inputs,
    weights,
    scales,
    biases,
    rows,
    queries,
    kv_cache,
    QUERY_WIDTH: tl.constexpr,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Store the first QUERY_WIDTH outputs as queries, and the others as keys and values in each row's KV slot."""
    tile, row, column = multiply_tile(inputs, weights, scales, biases, INPUTS, ROWS, COLUMNS, DEPTH, OVERLAPS)
    if tl.program_id(1) * COLUMNS < QUERY_WIDTH:
        tl.store(queries + row[:, None] * QUERY_WIDTH + column[None, :], tile.to(tl.float16))
    else:
        kv_slot = tl.load(rows + row * ROW_WORDS + KV_SLOT).to(tl.int64)
        slot_starts = kv_cache + kv_slot[:, None] * (OUTPUTS - QUERY_WIDTH)
        tl.store(slot_starts + (column - QUERY_WIDTH)[None, :], tile.to(tl.float16))


@triton.jit
def project_and_activate(
    inputs,
    weights,
    scales,
    biases,
    results,
    CURVE: tl.constexpr,
    IS_GATED: tl.constexpr,
    HEADROOM: tl.constexpr,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Compute the first half of a feed-forward block. If it is gated, every second output gates the one before."""
    tile, row, column = multiply_tile(inputs, weights, scales, biases, INPUTS, ROWS, COLUMNS, DEPTH, OVERLAPS)
    if IS_GATED:
        tile, gate = tl.split(tl.reshape(tile, (ROWS, COLUMNS // 2, 2)))
        tile = activate(tile, CURVE) * gate
        column = tl.program_id(1) * (COLUMNS // 2) + tl.arange(0, COLUMNS // 2)
        results += row[:, None] * (OUTPUTS // 2) + column[None, :]
    else:
        tile = activate(tile, CURVE)
        results += row[:, None] * OUTPUTS + column[None, :]
    tl.store(results, (tile * (1 / HEADROOM)).to(tl.float16))


@triton.jit
def activate(x, CURVE: tl.constexpr):
    if CURVE is None:
        x = tl.maximum(x, 0.0)
    else:
        square = tl.minimum(x * x, CURVE_MAX_SQUARE)
        polynomial = (square * CURVE[2] + CURVE[1]) * square + CURVE[0]
        x *= tl.sigmoid(x * polynomial)
    return x


@triton.jit
def add_to_states(
    inputs,
    weights,
    scales,
    biases,
    states,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Add the product to the residual stream."""
    tile, row, column = multiply_tile(inputs, weights, scales, biases, INPUTS, ROWS, COLUMNS, DEPTH, OVERLAPS)
    states += row[:, None] * OUTPUTS + column[None, :]
    tl.store(states, tl.load(states) + tile)


@triton.jit
def compute_logits(
    inputs,
    weights,
    scales,
    biases,
    logits,
    chunk_maxima,
    chunk_sums,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Compute the output layer. A tile is one chunk of the vocabulary wide, and leaves each row's summary of it."""
    tile, row, column = multiply_tile(inputs, weights, scales, biases, INPUTS, ROWS, COLUMNS, DEPTH, OVERLAPS)
    tl.store(logits + row.to(tl.int64)[:, None] * OUTPUTS + column[None, :], tile)
    chunk_max, chunk_sum = summarize(tile)
    chunk = row * (OUTPUTS // COLUMNS) + tl.program_id(1)
    tl.store(chunk_maxima + chunk, chunk_max)
    tl.store(chunk_sums + chunk, chunk_sum)
