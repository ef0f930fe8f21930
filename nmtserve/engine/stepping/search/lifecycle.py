"""Adds sentences to a batch, many in one call, and ends them. `results.py` takes them out."""

from typing import NamedTuple

from nmtserve.engine.stepping.arrays import NONE, Indices, Record, Records
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.kv_slots import add_token
from nmtserve.engine.stepping.search.state import SearchState

GIVEN = 0.0  # the log-probability of a token that the model did not choose


class NewSentences(NamedTuple):
    """Sentences on their way into a batch."""

    jobs: Records
    sources: Indices  # each job's tokens in turn
    prefixes: Indices  # likewise: the start token, and the forced ones


def add_sentences(state: SearchState, new: NewSentences) -> None:
    """Make the sentences active. The first step that schedules one is its prefill."""
    control = state.control[0]
    sources = new.sources
    prefixes = new.prefixes
    for job in new.jobs:
        state.active[control.active_count] = job.batch_slot
        control.active_count += 1

        sentence = state.sentences[job.batch_slot]
        sentence.job = job
        sentence.needs_prefill = True
        sentence.newest_slot = NONE
        sentence.spare_slot = NONE
        sentence.ended_count = 0
        sentence.best_has_ended = False

        add_source(state, sentence, sources[: job.source_length])
        sources = sources[job.source_length :]
        add_prefix(state, sentence, prefixes[: 1 + job.prefix_length])
        prefixes = prefixes[1 + job.prefix_length :]


@inlined
def add_source(state: SearchState, sentence: Record, tokens: Indices) -> None:
    """Give each source token a KV slot."""
    kv_slot = NONE
    for position in range(len(tokens)):
        kv_slot = add_token(state, sentence, kv_slot, tokens[position], GIVEN)
        state.source_slots[sentence.job.batch_slot, position] = kv_slot


@inlined
def add_prefix(state: SearchState, sentence: Record, tokens: Indices) -> None:
    """Give each token of the target's prefix a KV slot, and make the prefix the only hypothesis."""
    kv_slot = NONE
    for token in tokens:
        kv_slot = add_token(state, sentence, kv_slot, token, GIVEN)
    sentence.live[0] = kv_slot
    sentence.live_count = 1


def abort_sentences(state: SearchState, batch_slots: Indices) -> None:
    """End these sentences without a result, unless they are done already."""
    for batch_slot in batch_slots:
        sentence = state.sentences[batch_slot]
        if sentence.live_count:
            sentence.live_count = 0
            sentence.ended_count = 0
            mark_as_done(state, batch_slot)


@inlined
def mark_as_done(state: SearchState, batch_slot: int) -> None:
    control = state.control[0]
    state.done[control.done_count] = batch_slot
    control.done_count += 1
    control.has_unreported_results = True
