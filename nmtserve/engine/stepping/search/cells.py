"""Taking and freeing cells. A sentence's own are chained, so neither looks at any other's."""

from nmtserve.engine.stepping.arrays import NONE, Record
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.records import State


@inlined
def add_token(state: State, sentence: Record, parent: int, token: int, log_probability: float) -> int:
    """Give a token a cell that follows `parent`, and return the cell."""
    cell = take_cell(state, sentence)
    node = state.nodes[cell]
    node.token = token
    node.position = 0 if parent == NONE else state.nodes[parent].position + 1
    node.parent = parent
    node.log_probability = log_probability
    return cell


@inlined
def take_cell(state: State, sentence: Record) -> int:
    if sentence.spare_cell != NONE:
        spare, sentence.spare_cell = sentence.spare_cell, NONE
        return int(spare)
    progress = state.progress[0]
    progress.free_cells -= 1
    cell = state.free_cells[progress.free_cells]
    state.nodes[cell].older_cell = sentence.newest_cell
    sentence.newest_cell = cell
    return int(cell)


@inlined
def free_cells(state: State, sentence: Record) -> None:
    progress = state.progress[0]
    while sentence.newest_cell != NONE:
        state.free_cells[progress.free_cells] = sentence.newest_cell
        progress.free_cells += 1
        sentence.newest_cell = state.nodes[sentence.newest_cell].older_cell
