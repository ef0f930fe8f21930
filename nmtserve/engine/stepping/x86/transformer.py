"""The encoder and the decoder: rows of tokens pass through a list of blocks."""

import math

from nmtserve.engine.stepping.arrays import NONE, Floats, Halves, Record, Records
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import compiled, inlined
from nmtserve.engine.stepping.model.description import CURVE_MAX_SQUARE
from nmtserve.engine.stepping.x86.attention import score_keys, softmax, store_kv, sum_values
from nmtserve.engine.stepping.x86.matmul import unpack_row
from nmtserve.engine.stepping.x86.parallel import multiply
from nmtserve.engine.stepping.x86.quantization import quantize_rows
from nmtserve.engine.stepping.x86.records import (
    CROSS_ATTENTION,
    CROSS_KV,
    FEED_FORWARD,
    NORMALIZE,
    SELF_ATTENTION,
    PackedModel,
    Scratch,
)
from nmtserve.engine.stepping.x86.vectors import LANES, exp, load, reduce_sum, splat, store


@compiled
def run_stack(model: PackedModel, stack: Record, rows: Records, exchange: Exchange, scratch: Scratch) -> None:
    """Take the rows from their tokens to their final states, in `scratch.states`."""
    if not len(rows):
        return
    for index in range(len(rows)):
        row = rows[index]
        embed(model, stack, row, scratch.states[index])
        scratch.slot_tokens[row.kv_slot] = row.token
    for index in range(stack.first_block, stack.end_block):
        run_block(model, model.blocks[index], rows, exchange, scratch)


@inlined
def run_block(model: PackedModel, block: Record, rows: Records, exchange: Exchange, scratch: Scratch) -> None:
    """Apply one block to the residual stream. What happens between its two matrices happens in `scratch.hidden`."""
    states = scratch.states[: len(rows)]
    hidden = scratch.hidden[: len(rows)]
    if block.kind == NORMALIZE:
        normalize(model.floats, block.norm, model.width, states, results=states)
        return

    inputs = states
    if block.norm.gains != NONE:
        normalize(model.floats, block.norm, model.width, states, results=hidden)
        inputs = hidden
    quantize_rows(inputs, block.in_proj.inputs, scratch.quantized)
    multiply(model, block.in_proj, len(rows), scratch)

    if block.kind == CROSS_KV:
        write_kv_cache(model, block, rows, scratch)
        return
    if block.kind == FEED_FORWARD:
        activate(block, hidden)
    else:
        if block.kind == SELF_ATTENTION:
            write_kv_cache(model, block, rows, scratch)
        attend(model, block, rows, exchange, scratch)

    quantize_rows(hidden, block.out_proj.inputs, scratch.quantized)
    multiply(model, block.out_proj, len(rows), scratch)


@compiled
def embed(model: PackedModel, stack: Record, row: Record, state: Floats) -> None:
    """Fill a row's state with the embedding of its token, plus that of its position if the model has one."""
    width = stack.embeddings.inputs
    unpack_row(model.packed, model.floats, stack.embeddings, row.token, state)
    is_zero = stack.starts_from_zero and row.position == 0
    for column in range(0, width, LANES):
        vector = splat(0) if is_zero else load(state, column)
        if stack.positions != NONE:
            vector += load(model.floats, stack.positions + row.position * width + column)
        store(state, column, vector)


@compiled
def normalize(floats: Floats, norm: Record, width: int, states: Floats, results: Floats) -> None:
    """Apply a layer norm or an RMS norm to each state. The padding after `width` is zero, and stays so."""
    for row in range(len(states)):
        sums = splat(0)
        squares = splat(0)
        for column in range(0, width, LANES):
            vector = load(states, (row, column))
            sums += vector
            squares += vector * vector
        mean = reduce_sum(sums) / width if norm.centred else 0.0
        variance = max(reduce_sum(squares) / width - mean * mean, 0.0)
        scale = 1 / math.sqrt(variance + norm.epsilon)

        for column in range(0, width, LANES):
            normalized = (load(states, (row, column)) - mean) * scale
            gains = load(floats, norm.gains + column)
            biases = load(floats, norm.biases + column)
            store(results, (row, column), normalized * gains + biases)


@compiled
def activate(block: Record, hidden: Floats) -> None:
    """Apply a feed-forward block's activation in place. In a gated block, the gate's outputs follow the others."""
    width = block.out_proj.inputs
    is_gated = block.in_proj.outputs > width
    curve = block.curve
    for row in range(len(hidden)):
        for column in range(0, width, LANES):
            x = load(hidden, (row, column))
            if block.out_proj.follows_relu:
                x = max(x, 0)
            else:
                square = min(x * x, CURVE_MAX_SQUARE)
                polynomial = (square * curve[2] + curve[1]) * square + curve[0]
                x = x / (exp(x * -1 * polynomial) + 1)  # x * sigmoid(x * polynomial)
            if is_gated:
                x = x * load(hidden, (row, width + column))
            store(hidden, (row, column), x)


@compiled
def write_kv_cache(model: PackedModel, block: Record, rows: Records, scratch: Scratch) -> None:
    """Store each row's keys and values, which are the last outputs of `in_proj`, in its KV slot."""
    cache = scratch.kv_cache[block.kv_layer]
    scales = scratch.kv_scales[block.kv_layer]
    end = block.in_proj.outputs
    start = end - 2 * model.heads * model.head_size
    for index in range(len(rows)):
        kv_slot = rows[index].kv_slot
        store_kv(scratch.hidden[index][start:end], cache[kv_slot], scales[kv_slot])


@compiled
def attend(model: PackedModel, block: Record, rows: Records, exchange: Exchange, scratch: Scratch) -> None:
    """Replace each row's query, which is the first outputs of `in_proj`, by the result of its attention."""
    cache = scratch.kv_cache[block.kv_layer]
    scales = scratch.kv_scales[block.kv_layer]
    scores = scratch.scores
    width = model.heads * model.head_size
    parts_per_head = model.head_size // LANES
    biases_per_head = 2 * model.max_positions + LANES

    for index in range(len(rows)):
        row = rows[index]
        next_row = rows[min(index + 1, len(rows) - 1)]
        start, end = attended_span(row, block.kind)
        next_start, next_end = attended_span(next_row, block.kind)
        slots = exchange.lists[start:end]
        query = scratch.hidden[index][:width]
        score_keys(query, slots, exchange.lists[next_start:next_end], cache, scales, scores)

        # Distance 0 is in the middle of a head's biases, and the first key is `position` before the query.
        first_key_bias = block.position_bias + model.max_positions - row.position
        for head in range(model.heads):
            head_scores = scores[head * parts_per_head : (head + 1) * parts_per_head]
            biases = model.floats[first_key_bias + head * biases_per_head :]
            softmax(head_scores, len(slots), biases)

        sum_values(scores, parts_per_head, slots, cache, scales, result=query)
        if block.alignment_heads:
            average_heads(scores, block.alignment_heads, parts_per_head, len(slots), exchange.attention[index])


@compiled
def attended_span(row: Record, kind: int) -> tuple[int, int]:
    """Return the start and the end of the row's list of KV slots for this kind of attention."""
    span = row.cross_slots if kind == CROSS_ATTENTION else row.self_slots
    return span.start, span.start + span.length


@inlined
def average_heads(weights: Floats, heads: int, parts_per_head: int, length: int, result: Halves) -> None:
    """Write the mean of the first heads' attention weights."""
    for key in range(0, length, LANES):
        sums = splat(0)
        for head in range(heads):
            sums += load(weights, (head * parts_per_head, key))
        store(result, key, sums / heads)
