"""The sentences of one batch. All of it is allocated once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.stepping.arrays import ALIGNMENT, Halves, Indices, Records, aligned_zeros, padded, record
from nmtserve.engine.stepping.exchange import WIDEST_BEAM

# A hypothesis is the cell of its last token, so hypotheses share their common start.
NODE = record(
    token=np.int32,
    position=np.int32,
    parent=np.int32,
    older_cell=np.int32,  # the one that its sentence took before it
    log_probability=float,
)
JOB = record(
    slot=int,
    request=int,  # equal for the sentences of one request
    is_bulk=bool,
    max_batch_size=int,  # 0 is no limit
    source_length=int,
    forced=int,
    limit=int,
    beam=int,
    hypotheses=int,
    margin=float,
    length_penalty=float,
    repetition_penalty=float,
    no_repeat_ngram_size=int,
    may_screen=bool,
)
SENTENCE = record(
    job=JOB,
    is_new=bool,  # not yet encoded
    newest_cell=np.int32,
    spare_cell=np.int32,  # of a hypothesis that ended and has been outdone
    first_row=int,
    live_count=int,  # with none, it is over
    live=(np.int32, WIDEST_BEAM),
    taken=(np.int32, WIDEST_BEAM),  # how much of each one's ranking the step has used
    ended_count=int,
    ended=(np.int32, WIDEST_BEAM),  # the best of them, as many as the beam is wide, best first
    best_has_ended=bool,
)
PROGRESS = record(
    end_token=int,
    tokens_before=int,  # that the model puts before a source, and the next on both sides; replies leave them out
    tokens_added=int,
    joining_tokens=int,
    report_steps=int,
    present=int,  # this and the next four count what is in use of the arrays with their names
    turn=int,
    left_out=int,
    leaving=int,
    free_cells=int,
    steps_left=int,  # before the thread returns to Python
    has_news=bool,  # set by another thread, to make it return sooner
    unreported_steps=int,
    has_unreported_endings=bool,
    report_is_due=bool,
)


class State(NamedTuple):
    progress: Records  # one record
    sentences: Records  # by slot
    present: Indices  # slots, oldest first
    turn: Indices  # the slots in this step
    left_out: Indices  # those that get the next step, as `max_batch_size` kept them out of this one
    leaving: Indices  # those that are over
    sources: Indices  # by slot: the cells of its source
    nodes: Records  # by cell
    free_cells: Indices  # a stack, so that no more memory is touched than is needed at once
    attention: Halves  # by block of source positions, cell and position, so that short sources touch one block
    is_listed: NDArray[np.bool_]  # by token; all false between uses


def allocate_state(slots: int, cells: int, longest: int, tokens: int) -> State:
    progress = np.zeros(1, PROGRESS)
    progress["free_cells"] = cells
    return State(
        progress=progress,
        sentences=np.zeros(slots, SENTENCE),
        present=np.zeros(slots, np.int32),
        turn=np.zeros(slots, np.int32),
        left_out=np.zeros(slots, np.int32),
        leaving=np.zeros(slots, np.int32),
        sources=np.zeros((slots, longest), np.int32),
        nodes=np.zeros(cells, NODE),
        free_cells=np.arange(cells - 1, -1, -1, dtype=np.int32),
        attention=aligned_zeros((padded(longest) // ALIGNMENT, cells, ALIGNMENT), np.uint16),
        is_listed=np.zeros(tokens, bool),
    )
