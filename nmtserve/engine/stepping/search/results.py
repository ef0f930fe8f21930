"""Takes the sentences that are done out of a batch, with their best hypotheses.

Compiled code cannot allocate, so Python calls `measure_results`, `allocate_results` and `collect_results` in turn.
"""

from typing import NamedTuple

import numpy as np

from nmtserve.engine.stepping.arrays import ALIGNMENT, NONE, Halves, Indices, Record, Records, record
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.kv_slots import free_all_slots
from nmtserve.engine.stepping.search.state import SearchState

RESULT = record(
    length=int,  # with the prefix and the end token
    source_length=int,  # without the model's special tokens
    chosen_tokens=int,
    finished=bool,  # by the end token, and not by the limit
    log_probability=float,
)


class DoneSentences(NamedTuple):
    """Sentences on their way out of a batch. All arrays have them in one order, and each one's results best first."""

    batch_slots: Indices
    result_counts: Indices  # 0 for a sentence that was aborted, or whose scores are not numbers
    results: Records
    tokens: Indices
    attention: Halves  # for each token, a weight for each token of the job's source


def measure_results(state: SearchState) -> tuple[int, int, int]:
    """Return how many results, tokens and attention weights `collect_results` will write."""
    control = state.control[0]
    results = tokens = weights = 0
    for batch_slot in state.done[: control.done_count]:
        sentence = state.sentences[batch_slot]
        source_length = sentence.job.source_length - control.special_tokens
        for rank in range(count_results(sentence)):
            length = state.nodes[sentence.ended[rank]].position
            results += 1
            tokens += length
            weights += length * source_length
    return results, tokens, weights


def allocate_results(sentences: int, results: int, tokens: int, weights: int) -> DoneSentences:
    return DoneSentences(
        batch_slots=np.empty(sentences, np.int32),
        result_counts=np.empty(sentences, np.int32),
        results=np.empty(results, RESULT),
        tokens=np.empty(tokens, np.int32),
        attention=np.empty(weights, np.uint16),
    )


def collect_results(state: SearchState, done: DoneSentences) -> None:
    """Copy out the sentences that are done, free their KV slots, and remove them from the batch."""
    control = state.control[0]
    # What is still to be filled of each array.
    results = done.results
    tokens = done.tokens
    attention = done.attention
    for index in range(control.done_count):
        sentence = state.sentences[state.done[index]]
        source_length = sentence.job.source_length - control.special_tokens
        done.batch_slots[index] = sentence.job.batch_slot
        done.result_counts[index] = count_results(sentence)
        for rank in range(count_results(sentence)):
            last_node = state.nodes[sentence.ended[rank]]
            length = last_node.position
            result = results[0]
            result.length = length
            result.source_length = source_length
            result.chosen_tokens = length - sentence.job.prefix_length
            result.finished = last_node.token == control.end_token
            result.log_probability = last_node.log_probability
            copy_hypothesis(state, last_node, source_length, tokens, attention)

            results = results[1:]
            tokens = tokens[length:]
            attention = attention[length * source_length :]
        free_all_slots(state, sentence)
    control.done_count = 0
    remove_done_from_active(state)


@inlined
def count_results(sentence: Record) -> int:
    return int(min(sentence.ended_count, sentence.job.n_best))


@inlined
def copy_hypothesis(state: SearchState, node: Record, source_length: int, tokens: Indices, attention: Halves) -> None:
    """Copy the tokens up to `node`, each with the attention under which it was chosen, which is its parent's."""
    first_position = state.control[0].leading_special_tokens
    while node.parent != NONE:
        index = node.position - 1  # the start token is left out
        tokens[index] = node.token
        weights = attention[index * source_length :]
        for column in range(source_length):
            position = np.uint32(first_position + column)
            weights[column] = state.attention[position // ALIGNMENT, node.parent, position % ALIGNMENT]
        node = state.nodes[node.parent]


@inlined
def remove_done_from_active(state: SearchState) -> None:
    control = state.control[0]
    batch_slots = state.active[: control.active_count]
    control.active_count = 0
    for batch_slot in batch_slots:
        if state.sentences[batch_slot].live_count:
            state.active[control.active_count] = batch_slot
            control.active_count += 1
