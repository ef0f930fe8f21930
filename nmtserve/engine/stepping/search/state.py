"""The state of one batch's search. All of it is allocated once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.stepping.arrays import ALIGNMENT, Halves, Indices, Records, aligned_zeros, padded, record
from nmtserve.engine.stepping.exchange import MAX_BEAM_SIZE

# The token in a KV slot. Nodes form a tree, in which a hypothesis is just the slot of its last token.
NODE = record(
    token=np.int32,
    position=np.int32,  # the start token has 0, so this is also a hypothesis's length
    parent=np.int32,  # the slot of the token before it
    older_slot=np.int32,  # the slot that its sentence allocated before this one
    log_probability=float,  # of the hypothesis up to here
)
# What a sentence asks for.
JOB = record(
    batch_slot=int,
    request=int,  # equal for the sentences of one request
    is_bulk=bool,
    max_batch_size=int,  # 0 is no limit
    source_length=int,  # with the model's special tokens
    prefix_length=int,  # forced target tokens, without the start token
    limit=int,  # of target tokens, prefix included
    beam_size=int,
    n_best=int,
    margin=float,  # a hypothesis that is further behind the best is pruned; infinite except in the quick search
    length_penalty=float,
    repetition_penalty=float,
    no_repeat_ngram_size=int,
    may_screen=bool,
)
# A job, and how far its search has come.
SENTENCE = record(
    job=JOB,
    needs_prefill=bool,
    newest_slot=np.int32,  # the head of the chain of its KV slots
    spare_slot=np.int32,  # of a hypothesis that ended and has been outdone
    first_row=int,  # of its hypotheses among this step's decoder rows
    live_count=int,  # with none, the sentence is done
    live=(np.int32, MAX_BEAM_SIZE),  # the hypotheses that go on
    next_rank=(np.int32, MAX_BEAM_SIZE),  # for each, the first token in its ranking that this step has not used
    ended_count=int,
    ended=(np.int32, MAX_BEAM_SIZE),  # the best hypotheses that have ended, as many as the beam is wide, best first
    best_has_ended=bool,
)
# The batch's scalars. They are a record so that compiled code can change them in place.
CONTROL = record(
    # Constants.
    end_token=int,
    leading_special_tokens=int,  # that the model puts before a source
    special_tokens=int,  # on both sides of a source; results leave them out
    prefill_tokens=int,  # this and the next are the batch's `Capacity`
    report_steps=int,
    # How much of the arrays with these names is in use.
    active_count=int,
    scheduled_count=int,
    deferred_count=int,
    done_count=int,
    free_slots_count=int,
    # When the step loop returns to Python.
    steps_left=int,
    is_interrupted=bool,  # set by another thread, to make it return sooner
    unreported_steps=int,
    has_unreported_results=bool,
    report_is_due=bool,
)


class SearchState(NamedTuple):
    """One batch's sentences, its scheduler's lists, and the tokens in its KV slots."""

    control: Records  # one record
    sentences: Records  # by batch slot
    # Lists of batch slots.
    active: Indices  # all sentences in the batch, oldest first
    scheduled: Indices  # those in this step
    deferred: Indices  # those that get the next step, as `max_batch_size` kept them out of this one
    done: Indices  # those whose results wait to be collected
    # The bookkeeping of the KV cache. The keys and values themselves are the network's.
    source_slots: Indices  # by batch slot and source position
    nodes: Records  # by KV slot
    free_slots: Indices  # a stack, so that no more memory is touched than is needed at once
    attention: Halves  # by block of source positions, KV slot and position, so that short sources touch one block
    is_listed: NDArray[np.bool_]  # by token, for listing each once; all false between uses


def allocate_state(batch_slots: int, kv_slots: int, max_positions: int, vocabulary_size: int) -> SearchState:
    control = np.zeros(1, CONTROL)
    control["free_slots_count"] = kv_slots
    attention_blocks = padded(max_positions) // ALIGNMENT
    return SearchState(
        control=control,
        sentences=np.zeros(batch_slots, SENTENCE),
        active=np.zeros(batch_slots, np.int32),
        scheduled=np.zeros(batch_slots, np.int32),
        deferred=np.zeros(batch_slots, np.int32),
        done=np.zeros(batch_slots, np.int32),
        source_slots=np.zeros((batch_slots, max_positions), np.int32),
        nodes=np.zeros(kv_slots, NODE),
        free_slots=np.arange(kv_slots - 1, -1, -1, dtype=np.int32),  # with slot 0 on top
        attention=aligned_zeros((attention_blocks, kv_slots, ALIGNMENT), np.uint16),
        is_listed=np.zeros(vocabulary_size, bool),
    )
