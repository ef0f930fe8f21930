"""Matrix products, each with what follows it. A program computes one tile of ROWS by COLUMNS."""

import triton
import triton.language as tl

from nmtserve.engine.stepping.cuda.kernels.common import CELL, ROW_WORDS, await_inputs
from nmtserve.engine.stepping.cuda.kernels.ranking import summarize
from nmtserve.engine.stepping.model import description

CURVE_RANGE = tl.constexpr(description.CURVE_RANGE)


@triton.jit
def multiply(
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
    scale, bias = tl.load(scales + column), tl.load(biases + column)
    await_inputs(OVERLAPS)
    sums = tl.zeros((ROWS, COLUMNS), tl.float32)
    for _ in range(INPUTS // DEPTH):
        sums = tl.dot(tl.load(inputs), tl.load(weights), sums)
        inputs += DEPTH
        weights += DEPTH
    return tl.fma(sums, scale[None, :], bias[None, :]), row, column


@triton.jit
def project(
    inputs,
    weights,
    scales,
    biases,
    rows,
    queries,
    cells,
    QUERIES: tl.constexpr,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """The first QUERIES outputs are queries. The others are keys and values, and go straight into the row's cell."""
    tile, row, column = multiply(inputs, weights, scales, biases, INPUTS, ROWS, COLUMNS, DEPTH, OVERLAPS)
    if tl.program_id(1) * COLUMNS < QUERIES:
        tl.store(queries + row[:, None] * QUERIES + column[None, :], tile.to(tl.float16))
    else:
        cell = tl.load(rows + row * ROW_WORDS + CELL).to(tl.int64)
        tl.store(cells + cell[:, None] * (OUTPUTS - QUERIES) + (column - QUERIES)[None, :], tile.to(tl.float16))


@triton.jit
def expand(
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
    """The first half of a feed-forward block. In a gated one, every second output is the gate of the one before."""
    tile, row, column = multiply(inputs, weights, scales, biases, INPUTS, ROWS, COLUMNS, DEPTH, OVERLAPS)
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
        square = tl.minimum(x * x, CURVE_RANGE)
        x *= tl.sigmoid(x * ((square * CURVE[2] + CURVE[1]) * square + CURVE[0]))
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
    tile, row, column = multiply(inputs, weights, scales, biases, INPUTS, ROWS, COLUMNS, DEPTH, OVERLAPS)
    states += row[:, None] * OUTPUTS + column[None, :]
    tl.store(states, tl.load(states) + tile)


@triton.jit
def score_tokens(
    inputs,
    weights,
    scales,
    biases,
    logits,
    peaks,
    masses,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    DEPTH: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """The output layer. A tile is one chunk of the vocabulary wide, and leaves each row's summary of it."""
    tile, row, column = multiply(inputs, weights, scales, biases, INPUTS, ROWS, COLUMNS, DEPTH, OVERLAPS)
    tl.store(logits + row.to(tl.int64)[:, None] * OUTPUTS + column[None, :], tile)
    peak, mass = summarize(tile)
    chunk = row * (OUTPUTS // COLUMNS) + tl.program_id(1)
    tl.store(peaks + chunk, peak)
    tl.store(masses + chunk, mass)
