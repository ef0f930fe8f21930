"""The output layer: each hypothesis's likeliest next tokens.

The vocabulary goes by in slices that fit the cache, so a row's logits are never all in memory.
"""

import math

from nmtserve.engine.stepping.compiled.jit import compiled
from nmtserve.engine.stepping.compiled.linear import multiply, quantize_rows
from nmtserve.engine.stepping.compiled.records import (
    IMPOSSIBLE,
    SELF_ATTENTION,
    Floats,
    Indices,
    Model,
    Quantized,
    Record,
    Records,
    Scratch,
    Sentences,
)
from nmtserve.engine.stepping.compiled.vectors import LANES, exp, filled, largest, load, total

SLICE = 1024


@compiled
def rank_tokens(
    model: Model, count: int, sentences: Sentences, nodes: Records, scratch: Scratch, quantized: Quantized
) -> None:
    """Fills the rankings of the first `count` rows."""
    quantize_rows(scratch.states[:count], model.projection[0].inputs, quantized)
    for number in range(len(model.projection)):
        matrix = model.projection[number]
        first, end = number * SLICE, number * SLICE + matrix.outputs
        multiply(model.packed, model.numbers, matrix, quantized, scratch.inner[:count])
        for index in range(count):
            row, logits = sentences.rows[index], scratch.inner[index][: end - first]
            sentence = sentences.states[row.sentence]
            written = sentences.paths[row.paths[SELF_ATTENTION], 1 : row.lengths[SELF_ATTENTION]]
            if len(written) == 0 and first <= model.end_token < end:
                logits[model.end_token - first] = IMPOSSIBLE  # no translation is empty
            if sentence.repetition_penalty != 1 or sentence.no_repeat_ngram_size:
                penalize(sentence, written, nodes, logits, first, scratch.scores[0])
            rank_slice(sentences.rankings[index], logits, first)


@compiled
def penalize(sentence: Record, path: Indices, nodes: Records, logits: Floats, first: int, before: Floats) -> None:
    # Read first and written after, so that a token which has occurred twice is penalized once.
    for index in range(len(path)):
        place = nodes[path[index]].token - first
        if 0 <= place < len(logits):
            before[index] = logits[place]
    penalty = sentence.repetition_penalty
    for index in range(len(path)):
        place = nodes[path[index]].token - first
        if 0 <= place < len(logits):
            penalized = before[index] * penalty if before[index] < 0 else before[index] / penalty
            # Likewise, a ban must outlast a later occurrence.
            if logits[place] > IMPOSSIBLE / 2:
                is_banned = follows_same_tokens(path, index, nodes, sentence.no_repeat_ngram_size - 1)
                logits[place] = IMPOSSIBLE if is_banned else penalized


@compiled
def follows_same_tokens(path: Indices, index: int, nodes: Records, count: int) -> bool:
    """Whether the `count` tokens before `index` are also the last of the path."""
    same = 0
    while same < min(count, index) and nodes[path[index - 1 - same]].token == nodes[path[-1 - same]].token:
        same += 1
    return same == count


@compiled
def rank_slice(ranking: Record, logits: Floats, first: int) -> None:
    peaks = filled(IMPOSSIBLE)
    for at in range(0, len(logits), LANES):
        peaks = max(peaks, load(logits, at))
    peak = largest(peaks)
    if peak > ranking.peak:
        ranking.mass *= math.exp(ranking.peak - peak)
        ranking.peak = peak
    masses = filled(0)
    for at in range(0, len(logits), LANES):
        masses += exp(load(logits, at) - ranking.peak)
    ranking.mass += total(masses)

    last = ranking.wanted - 1
    floor = max(ranking.logits[last], ranking.peak - ranking.margin)
    if peak <= floor:
        return
    for at in range(0, len(logits), LANES):
        if largest(load(logits, at)) <= floor:
            continue
        for index in range(at, at + LANES):
            if logits[index] > floor:
                place = last
                while place and ranking.logits[place - 1] < logits[index]:
                    ranking.logits[place], ranking.tokens[place] = ranking.logits[place - 1], ranking.tokens[place - 1]
                    place -= 1
                ranking.logits[place], ranking.tokens[place] = logits[index], first + index
                floor = max(floor, ranking.logits[last])
