"""Sentences join a batch and leave it, many in one call."""

from typing import NamedTuple

import numpy as np

from nmtserve.engine.stepping.arrays import ALIGNMENT, NONE, Halves, Indices, Record, Records, record
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.cells import add_token, free_cells
from nmtserve.engine.stepping.search.records import State

RESULT = record(length=int, width=int, chosen_tokens=int, finished=bool, log_probability=float)


class Arrivals(NamedTuple):
    jobs: Records
    sources: Indices  # each job's in turn
    prefixes: Indices  # likewise: the start token, and the forced ones


class Endings(NamedTuple):
    """Each array has the sentences in the same order, and then their results, best first."""

    slots: Indices
    result_counts: Indices  # 0 for a sentence that was stopped, or whose scores are not numbers
    results: Records
    tokens: Indices
    attention: Halves  # for each token, `width` weights: one for each token of the job's source


def join(state: State, arrivals: Arrivals) -> None:
    progress, sources, prefixes = state.progress[0], arrivals.sources, arrivals.prefixes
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
            cell = add_token(state, sentence, cell, sources[position], 0.0)
            state.sources[job.slot, position] = cell
        sources = sources[job.source_length :]
        cell = NONE
        for position in range(1 + job.forced):
            cell = add_token(state, sentence, cell, prefixes[position], 0.0)
        prefixes = prefixes[1 + job.forced :]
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
            weights += length * (sentence.job.source_length - state.progress[0].tokens_added)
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
            last, result = state.nodes[sentence.ended[index]], results[0]
            width = sentence.job.source_length - progress.tokens_added
            result.length = last.position
            result.width = width
            result.chosen_tokens = last.position - sentence.job.forced
            result.finished = last.token == progress.end_token
            result.log_probability = last.log_probability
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
    skipped = state.progress[0].tokens_before
    while node.parent != NONE:
        tokens[node.position - 1] = node.token
        weights = attention[(node.position - 1) * width :]
        for column in range(width):
            position = np.uint32(skipped + column)
            weights[column] = state.attention[position // ALIGNMENT, node.parent, position % ALIGNMENT]
        node = state.nodes[node.parent]
