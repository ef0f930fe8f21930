"""One step: encode the sentences that have joined, and give each running hypothesis its next token."""

from nmtserve.engine.stepping.compiled.jit import compiled
from nmtserve.engine.stepping.compiled.ranking import rank_tokens
from nmtserve.engine.stepping.compiled.records import (
    CROSS_ATTENTION,
    DECODER,
    ENCODER,
    IMPOSSIBLE,
    SELF_ATTENTION,
    Cells,
    Model,
    Quantized,
    Record,
    Records,
    Scratch,
    Sentences,
)
from nmtserve.engine.stepping.compiled.search import advance
from nmtserve.engine.stepping.compiled.transformer import run_stack


def step(model: Model, sentences: Sentences, cells: Cells, scratch: Scratch, quantized: Quantized) -> int:
    """Returns how many sentences have ended."""
    run_stack(model, model.stacks[ENCODER], list_sources(sentences), sentences, cells, scratch, quantized)
    hypotheses = list_hypotheses(sentences, cells.nodes)
    run_stack(model, model.stacks[DECODER], list_prefixes(sentences, hypotheses), sentences, cells, scratch, quantized)
    rank_tokens(model, hypotheses, sentences, cells.nodes, scratch, quantized)

    ended = free = 0
    for slot in range(len(sentences.states)):
        sentence = sentences.states[slot]
        if sentence.is_running:
            rows, rankings = sentences.rows[sentence.first_row :], sentences.rankings[sentence.first_row :]
            free = advance(sentence, slot, rows, rankings, cells, model.end_token, free)
            sentence.is_new = False
            ended += sentence.live_count == 0
    return ended


@compiled
def list_sources(sentences: Sentences) -> int:
    """A row for each source token of the new sentences. Like the two below, it returns the count of rows."""
    count = 0
    for slot in range(len(sentences.states)):
        sentence = sentences.states[slot]
        if sentence.is_running and sentence.is_new:
            for position in range(sentence.source_length):
                cell = sentences.paths[slot, position]
                fill(sentences.rows[count], cell, slot, sentence, slot, sentence.source_length)
                count += 1
    return count


@compiled
def list_hypotheses(sentences: Sentences, nodes: Records) -> int:
    """A row and an empty ranking for the last token of each hypothesis."""
    count = 0
    for slot in range(len(sentences.states)):
        sentence = sentences.states[slot]
        sentence.first_row = count
        for index in range(sentence.live_count if sentence.is_running else 0):
            cell, path = sentence.live[index], len(sentences.states) + count
            fill(sentences.rows[count], cell, slot, sentence, path, nodes[cell].position + 1)
            for position in range(nodes[cell].position, -1, -1):
                sentences.paths[path, position], cell = cell, nodes[cell].parent
            ranking = sentences.rankings[count]
            # Twice the beam, so that others can take the places of hypotheses that end.
            ranking.wanted, ranking.margin = 2 * sentence.beam, sentence.margin
            ranking.taken, ranking.peak, ranking.mass = 0, IMPOSSIBLE, 0
            for place in range(ranking.wanted + 1):
                ranking.logits[place] = IMPOSSIBLE
            count += 1
    return count


@compiled
def list_prefixes(sentences: Sentences, count: int) -> int:
    """Further rows for the new sentences' forced tokens, which pass all at once and skip the output layer."""
    for slot in range(len(sentences.states)):
        sentence = sentences.states[slot]
        if sentence.is_running and sentence.is_new:
            path = sentences.rows[sentence.first_row].paths[SELF_ATTENTION]
            for position in range(sentence.forced):
                fill(sentences.rows[count], sentences.paths[path, position], slot, sentence, path, position + 1)
                count += 1
    return count


@compiled
def fill(row: Record, cell: int, slot: int, sentence: Record, path: int, length: int) -> None:
    row.cell, row.sentence = cell, slot
    row.paths[SELF_ATTENTION], row.lengths[SELF_ATTENTION] = path, length
    row.paths[CROSS_ATTENTION], row.lengths[CROSS_ATTENTION] = slot, sentence.source_length
