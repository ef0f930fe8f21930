"""The encoder and the decoder: rows of tokens pass through a list of blocks."""

import math

from nmtserve.engine.stepping.arrays import NONE, Floats, Record, Records
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import compiled
from nmtserve.engine.stepping.model.description import CURVE_RANGE
from nmtserve.engine.stepping.x86.attention import mix_values, remember, score_keys, softmax
from nmtserve.engine.stepping.x86.linear import quantize_rows, unpack_row
from nmtserve.engine.stepping.x86.records import CROSS_ATTENTION, FEED_FORWARD, NORMALIZE, REMEMBER, Packed, Scratch
from nmtserve.engine.stepping.x86.sharing import multiply
from nmtserve.engine.stepping.x86.vectors import LANES, exp, filled, load, store, total


@compiled
def run_stack(model: Packed, stack: Record, rows: Records, exchange: Exchange, scratch: Scratch) -> None:
    """Take the rows from their tokens to their final states."""
    numbers, quantized = model.numbers, scratch.quantized
    states, inner = scratch.states[: len(rows)], scratch.inner[: len(rows)]
    if not len(rows):
        return
    for index in range(len(rows)):
        embed(model, stack, rows[index], states[index])
        scratch.cell_tokens[rows[index].cell] = rows[index].token
    for number in range(stack.first_block, stack.end_block):
        block = model.blocks[number]
        inputs = states
        if block.norm.gains != NONE:
            inputs = states if block.kind == NORMALIZE else inner
            normalize(numbers, block.norm, model.width, states, inputs)
        if block.kind == NORMALIZE:
            continue
        quantize_rows(inputs, block.inward.inputs, quantized)
        multiply(model, block.inward, len(rows), scratch)
        if block.kind == FEED_FORWARD:
            activate(block, inner)
        else:
            run_attention(model, block, rows, exchange, scratch)
        if block.kind != REMEMBER:
            quantize_rows(inner, block.outward.inputs, quantized)
            multiply(model, block.outward, len(rows), scratch)


@compiled
def embed(model: Packed, stack: Record, row: Record, state: Floats) -> None:
    width = stack.embeddings.inputs
    unpack_row(model.packed, model.numbers, stack.embeddings, row.token, state)
    for at in range(0, width, LANES):
        vector = filled(0) if stack.starts_from_zero and row.position == 0 else load(state, at)
        if stack.positions != NONE:
            vector += load(model.numbers, stack.positions + row.position * width + at)
        store(state, at, vector)


@compiled
def normalize(numbers: Floats, norm: Record, width: int, states: Floats, results: Floats) -> None:
    """The padding after `width` is zero, and stays so."""
    for row in range(len(states)):
        sums = squares = filled(0)
        for at in range(0, width, LANES):
            vector = load(states, (row, at))
            sums += vector
            squares += vector * vector
        mean = total(sums) / width if norm.centred else 0.0
        scale = 1 / math.sqrt(max(total(squares) / width - mean * mean, 0.0) + norm.epsilon)
        for at in range(0, width, LANES):
            scaled = (load(states, (row, at)) - mean) * scale
            store(results, (row, at), scaled * load(numbers, norm.gains + at) + load(numbers, norm.biases + at))


@compiled
def activate(block: Record, rows: Floats) -> None:
    """In a gated layer, the gate's outputs follow those to activate."""
    width, curve = block.outward.inputs, block.curve
    for row in range(len(rows)):
        for at in range(0, width, LANES):
            x = load(rows, (row, at))
            if block.outward.follows_relu:
                x = max(x, 0)
            else:
                square = min(x * x, CURVE_RANGE)
                x = x / (exp(x * -1 * ((square * curve[2] + curve[1]) * square + curve[0])) + 1)
            store(rows, (row, at), x * load(rows, (row, width + at)) if block.inward.outputs > width else x)


@compiled
def run_attention(model: Packed, block: Record, rows: Records, exchange: Exchange, scratch: Scratch) -> None:
    """A row of `scratch.inner` holds a query, or keys and values, or all three in that order."""
    inner, scores, width = scratch.inner, scratch.scores, model.heads * model.head_size
    contents, scales = scratch.cells[block.layer], scratch.cell_scales[block.layer]
    if block.kind != CROSS_ATTENTION:
        end = block.inward.outputs
        for index in range(len(rows)):
            cell = rows[index].cell
            remember(inner[index][end - 2 * width : end], contents[cell], scales[cell])
    if block.kind == REMEMBER:
        return
    per_head = model.head_size // LANES
    for index in range(len(rows)):
        query = inner[index][:width]
        start, end = path_of(rows[index], block.kind)
        next_start, next_end = path_of(rows[min(index + 1, len(rows) - 1)], block.kind)
        path, next_path = exchange.lists[start:end], exchange.lists[next_start:next_end]
        score_keys(query, path, next_path, contents, scales, scores)
        for head in range(model.heads):
            biases = block.position_bias + head * (2 * model.longest + LANES) + model.longest
            head_scores = scores[head * per_head : (head + 1) * per_head]
            softmax(head_scores, len(path), model.numbers[biases - rows[index].position :])
        mix_values(scores, per_head, path, contents, scales, query)
        if block.aligning_heads:
            for at in range(0, len(path), LANES):
                weights = filled(0)
                for head in range(block.aligning_heads):
                    weights += load(scores, (head * per_head, at))
                store(exchange.attention, (index, at), weights / block.aligning_heads)


@compiled
def path_of(row: Record, kind: int) -> tuple[int, int]:
    span = row.source_path if kind == CROSS_ATTENTION else row.own_path
    return span.start, span.start + span.length
