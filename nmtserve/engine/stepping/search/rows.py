"""Lists the rows that the network is to compute in a step."""

import math

from nmtserve.engine.stepping.arrays import Record
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.penalties import list_penalties
from nmtserve.engine.stepping.search.records import State


@inlined
def list_rows(state: State, exchange: Exchange) -> None:
    counts, turn = exchange.counts[0], state.turn[: state.progress[0].turn]
    counts.sources = counts.targets = counts.listed = 0
    for slot in turn:
        list_hypotheses(state, state.sentences[slot], exchange)
    counts.hypotheses = counts.targets
    for slot in turn:
        if state.sentences[slot].is_new:
            list_given_tokens(state, state.sentences[slot], exchange)


@inlined
def list_hypotheses(state: State, sentence: Record, exchange: Exchange) -> None:
    """Add a row for the last token of each hypothesis."""
    counts, job = exchange.counts[0], sentence.job
    sentence.first_row = counts.targets
    source_start = counts.listed
    counts.listed += job.source_length
    source, listed = state.sources[job.slot], exchange.lists[source_start:]
    for position in range(job.source_length):
        listed[position] = source[position]
    for index in range(sentence.live_count):
        cell, row = sentence.live[index], exchange.targets[counts.targets]
        counts.targets += 1
        length = state.nodes[cell].position + 1
        fill_row(state, row, cell, list_path(state, cell, length, exchange), length)
        row.source_path.start = source_start
        row.source_path.length = job.source_length
        row.wanted = 2 * job.beam  # so that others can take the places of hypotheses that end
        row.margin = job.margin
        # Any other search follows CTranslate2's rules, and penalties can make a token of any rank the best.
        is_plain = job.margin < math.inf and job.repetition_penalty == 1 and not job.no_repeat_ngram_size
        row.may_screen = job.may_screen and is_plain
        list_penalties(state, job, row, exchange)


@inlined
def list_given_tokens(state: State, sentence: Record, exchange: Exchange) -> None:
    """Add rows for a new sentence's source and its forced tokens, which all pass in one step."""
    counts, hypothesis = exchange.counts[0], exchange.targets[sentence.first_row]
    source, target = hypothesis.source_path, hypothesis.own_path
    for position in range(source.length):
        row = exchange.sources[counts.sources]
        counts.sources += 1
        fill_row(state, row, exchange.lists[source.start + position], source.start, source.length)
    for position in range(sentence.job.forced):
        row = exchange.targets[counts.targets]
        counts.targets += 1
        fill_row(state, row, exchange.lists[target.start + position], target.start, position + 1)
        row.source_path.start = source.start
        row.source_path.length = source.length


@inlined
def list_path(state: State, cell: int, length: int, exchange: Exchange) -> int:
    """List the cells that lead to `cell`, and return where the list starts."""
    counts = exchange.counts[0]
    start: int = counts.listed
    counts.listed += length
    for position in range(length - 1, -1, -1):
        exchange.lists[start + position] = cell
        cell = state.nodes[cell].parent
    return start


@inlined
def fill_row(state: State, row: Record, cell: int, path_start: int, path_length: int) -> None:
    row.token = state.nodes[cell].token
    row.position = state.nodes[cell].position
    row.cell = cell
    row.wanted = 0
    row.own_path.start = path_start
    row.own_path.length = path_length
