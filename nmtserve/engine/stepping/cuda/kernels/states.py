"""Kernels that take one row's state each. BLOCK is a power of two that holds a row."""

import triton
import triton.language as tl

from nmtserve.engine.stepping.cuda.kernels.common import POSITION, ROW_WORDS, TOKEN, await_inputs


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
    row, column = tl.program_id(0), tl.arange(0, BLOCK)
    is_real = column < WIDTH
    token = tl.load(rows + row * ROW_WORDS + TOKEN).to(tl.int64)
    position = tl.load(rows + row * ROW_WORDS + POSITION)
    await_inputs(OVERLAPS)
    state = tl.load(table + token * WIDTH + column, is_real).to(tl.float32) * tl.load(scales + token)
    if STARTS_FROM_ZERO:
        state = tl.where(position == 0, 0.0, state)
    if positions is not None:
        state += tl.load(positions + position * WIDTH + column, is_real)
    tl.store(states + row * WIDTH + column, state, is_real)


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
    places, is_real = tl.program_id(0) * WIDTH + column, column < WIDTH
    if gains is not None:
        gain, bias = tl.load(gains + column, is_real), tl.load(biases + column, is_real)
    await_inputs(OVERLAPS)
    state = tl.load(states + places, is_real, 0.0)
    if CENTRED:
        state = tl.where(column < UNPADDED_WIDTH, state - tl.sum(state) / UNPADDED_WIDTH, 0.0)
    if gains is not None:
        state = state * tl.rsqrt(tl.sum(state * state) / UNPADDED_WIDTH + EPSILON) * gain + bias
    tl.store(inputs + places, state.to(tl.float16), is_real)
    if REPLACES_STATES:
        tl.store(states + places, state, is_real)
