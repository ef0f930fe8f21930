"""Sentences join a batch and leave it, many in one call."""

from typing import NamedTuple

import numpy as np

from nmtserve.engine.stepping.arrays import ALIGNMENT, NONE, Halves, Indices, Record, Records, record
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.cells import add_token, free_cells
from nmtserve.engine.stepping.search.records import State

RESULT = record(length=int, log_probability=float)


class Arrivals(NamedTuple):
    jobs: Records
    tokens: Indices  # for each job in turn: its source, the start token, and the forced ones


class Endings(NamedTuple):
    """Each array has the sentences in the same order, and then their results, best first."""

    slots: Indices
    result_counts: Indices  # 0 for a sentence that was stopped, or whose scores are not numbers
    results: Records
    tokens: Indices
    attention: Halves  # for each token, a weight for each position of the source


def join(state: State, arrivals: Arrivals) -> None:
    progress, tokens = state.progress[0], arrivals.tokens
    for job in arrivals.jobs:
        state.present[progress.present] = job.slot
        progress.present += 1
        sentence = state.sentences[job.slot]
        sentence.job = job
        sentence.is_new = True
        sentence.newest_cell = sentence.spare_cell = NONE
        sentence.ended_count = 0
        sentence.best_has_ended = False
        # These tokens are given, and so have no log-probability.
        cell = NONE
        for position in range(job.source_length):
            cell = add_token(state, sentence, cell, tokens[position], 0.0)
            state.sources[job.slot, position] = cell
        tokens = tokens[job.source_length :]
        cell = NONE
        for position in range(1 + job.forced):
            cell = add_token(state, sentence, cell, tokens[position], 0.0)
        tokens = tokens[1 + job.forced :]
        sentence.live[0] = cell
        sentence.live_count = 1


def stop(state: State, slots: Indices) -> None:
    """End these sentences without a result, unless they are over already."""
    for slot in slots:
        sentence = state.sentences[slot]
        if sentence.live_count:
            sentence.live_count = sentence.ended_count = 0
            mark_as_over(state, slot)


@inlined
def mark_as_over(state: State, slot: int) -> None:
    progress = state.progress[0]
    state.leaving[progress.leaving] = slot
    progress.leaving += 1
    progress.has_unreported_endings = True


def measure_endings(state: State) -> tuple[int, int, int]:
    """Return how many results, tokens and weights of attention `leave` will write."""
    results = tokens = weights = 0
    for slot in state.leaving[: state.progress[0].leaving]:
        sentence = state.sentences[slot]
        for index in range(count_results(sentence)):
            length = state.nodes[sentence.ended[index]].position
            results += 1
            tokens += length
            weights += length * sentence.job.source_length
    return results, tokens, weights


def leave(state: State, endings: Endings) -> None:
    """Copy out the sentences that are over, and free their cells."""
    progress = state.progress[0]
    results, tokens, attention = endings.results, endings.tokens, endings.attention
    for number in range(progress.leaving):
        sentence = state.sentences[state.leaving[number]]
        endings.slots[number] = sentence.job.slot
        endings.result_counts[number] = count_results(sentence)
        for index in range(count_results(sentence)):
            last, width = state.nodes[sentence.ended[index]], sentence.job.source_length
            results[0].length = last.position
            results[0].log_probability = last.log_probability
            copy_path(state, last, width, tokens, attention)
            results, tokens, attention = results[1:], tokens[last.position :], attention[last.position * width :]
        free_cells(state, sentence)
    progress.leaving = 0

    slots = state.present[: progress.present]
    progress.present = 0
    for slot in slots:
        if state.sentences[slot].live_count:
            state.present[progress.present] = slot
            progress.present += 1


@inlined
def count_results(sentence: Record) -> int:
    return int(min(sentence.ended_count, sentence.job.hypotheses))


@inlined
def copy_path(state: State, node: Record, width: int, tokens: Indices, attention: Halves) -> None:
    """Copy the tokens up to `node`, each with the attention under which it was chosen, which is its parent's."""
    while node.parent != NONE:
        tokens[node.position - 1] = node.token
        for start in range(0, width, ALIGNMENT):
            kept, weights = state.attention[start // ALIGNMENT, node.parent], attention[(node.position - 1) * width :]
            for position in range(min(width - start, ALIGNMENT)):
                weights[np.uint32(start + position)] = kept[position]
        node = state.nodes[node.parent]
