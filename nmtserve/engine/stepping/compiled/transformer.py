"""The encoder and the decoder: rows of tokens pass through a list of blocks."""

import math

from nmtserve.engine.stepping.compiled.attention import mix_values, remember, score_keys, softmax
from nmtserve.engine.stepping.compiled.jit import compiled
from nmtserve.engine.stepping.compiled.linear import multiply, quantize_rows, unpack_row
from nmtserve.engine.stepping.compiled.records import (
    CROSS_ATTENTION,
    FEED_FORWARD,
    NONE,
    NORMALIZE,
    REMEMBER,
    Cells,
    Floats,
    Model,
    Quantized,
    Record,
    Scratch,
    Sentences,
)
from nmtserve.engine.stepping.compiled.vectors import LANES, exp, filled, load, store, total

CURVE_RANGE = 64.0  # of the input's square; the sigmoid is flat beyond, and its polynomial may turn


@compiled
def run_stack(
    model: Model, stack: Record, count: int, sentences: Sentences, cells: Cells, scratch: Scratch, quantized: Quantized
) -> None:
    """Takes the first `count` rows from their tokens to their final states."""
    packed, numbers = model.packed, model.numbers
    states, inner = scratch.states[:count], scratch.inner[:count]
    if not count:
        return
    for index in range(count):
        embed(model, stack, cells.nodes[sentences.rows[index].cell], states[index])
    for number in range(stack.first_block, stack.end_block):
        block = model.blocks[number]
        inputs = states
        if block.norm.gains != NONE:
            inputs = states if block.kind == NORMALIZE else inner
            normalize(numbers, block.norm, model.width, states, inputs)
        if block.kind == NORMALIZE:
            continue
        quantize_rows(inputs, block.inward.inputs, quantized)
        multiply(packed, numbers, block.inward, quantized, inner)
        if block.kind == FEED_FORWARD:
            activate(block, inner)
        else:
            run_attention(model, block, sentences, cells, inner, scratch.scores)
        if block.kind != REMEMBER:
            quantize_rows(inner, block.outward.inputs, quantized)
            multiply(packed, numbers, block.outward, quantized, states)


@compiled
def embed(model: Model, stack: Record, node: Record, state: Floats) -> None:
    width = stack.embeddings.inputs
    unpack_row(model.packed, model.numbers, stack.embeddings, node.token, state)
    for at in range(0, width, LANES):
        vector = filled(0) if stack.starts_from_zero and node.position == 0 else load(state, at)
        if stack.positions != NONE:
            vector += load(model.numbers, stack.positions + node.position * width + at)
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
    """Swish and both kinds of GELU are x times the sigmoid of an odd polynomial. A gated layer is twice as wide."""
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
def run_attention(
    model: Model, block: Record, sentences: Sentences, cells: Cells, inner: Floats, scores: Floats
) -> None:
    """A row of `inner` holds a query, or keys and values, or all three in that order."""
    width = model.heads * model.head_size
    contents, scales = cells.contents[block.layer], cells.scales[block.layer]
    if block.kind != CROSS_ATTENTION:
        end = block.inward.outputs
        for index in range(len(inner)):
            cell = sentences.rows[index].cell
            remember(inner[index][end - 2 * width : end], contents[cell], scales[cell])
    if block.kind == REMEMBER:
        return
    kind, per_head = block.kind, model.head_size // LANES
    for index in range(len(inner)):
        row, query = sentences.rows[index], inner[index][:width]
        path = sentences.paths[row.paths[kind], : row.lengths[kind]]
        following = sentences.rows[min(index + 1, len(inner) - 1)]
        next_path = sentences.paths[following.paths[kind], : following.lengths[kind]]
        score_keys(query, path, next_path, contents, scales, scores)
        for head in range(model.heads):
            biases = block.position_bias + head * (2 * model.longest + LANES) + model.longest
            own = scores[head * per_head : (head + 1) * per_head]
            softmax(own, len(path), model.numbers[biases - cells.nodes[row.cell].position :])
        mix_values(scores, per_head, path, contents, scales, query)
        if block.aligning_heads:
            for at in range(0, len(path), LANES):
                weights = filled(0)
                for head in range(block.aligning_heads):
                    weights += load(scores, (head * per_head, at))
                store(cells.attention, (row.cell, at), weights / block.aligning_heads)
