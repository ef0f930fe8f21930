"""Kernels in which a program takes one row of the residual stream. BLOCK is a power of two that holds a row."""

import triton
import triton.language as tl

from nmtserve.engine.stepping.cuda.kernels.layout import POSITION, ROW_WORDS, TOKEN
from nmtserve.engine.stepping.cuda.kernels.overlap import await_inputs


@triton.jit
def embed(
    rows,
    table,
    scales,
    positions,
    states,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
    STARTS_FROM_ZERO: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Fill a state with the embedding of its row's token, plus that of its position if the model has one."""
    row = tl.program_id(0)
    column = tl.arange(0, BLOCK)
    is_real = column < WIDTH
    token = tl.load(rows + row * ROW_WORDS + TOKEN).to(tl.int64)
    position = tl.load(rows + row * ROW_WORDS + POSITION)
    await_inputs(OVERLAPS)

    state = tl.load(table + token * WIDTH + column, mask=is_real).to(tl.float32) * tl.load(scales + token)
    if STARTS_FROM_ZERO:
        state = tl.where(position == 0, 0.0, state)
    if positions is not None:
        state += tl.load(positions + position * WIDTH + column, mask=is_real)
    tl.store(states + row * WIDTH + column, state, mask=is_real)


@triton.jit
def make_inputs(
    states,
    gains,
    biases,
    inputs,
    WIDTH: tl.constexpr,
    UNPADDED_WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
    CENTRED: tl.constexpr,
    EPSILON: tl.constexpr,
    REPLACES_STATES: tl.constexpr,
    OVERLAPS: tl.constexpr,
):
    """Round a state to float16 for the next product. With gains, normalize it first."""
    column = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * WIDTH + column
    is_real = column < WIDTH
    if gains is not None:
        gain = tl.load(gains + column, mask=is_real)
        bias = tl.load(biases + column, mask=is_real)
    await_inputs(OVERLAPS)

    state = tl.load(states + offsets, mask=is_real, other=0.0)
    if CENTRED:
        state = tl.where(column < UNPADDED_WIDTH, state - tl.sum(state) / UNPADDED_WIDTH, 0.0)
    if gains is not None:
        variance = tl.sum(state * state) / UNPADDED_WIDTH
        state = state * tl.rsqrt(variance + EPSILON) * gain + bias
    tl.store(inputs + offsets, state.to(tl.float16), mask=is_real)
    if REPLACES_STATES:
        tl.store(states + offsets, state, mask=is_real)
