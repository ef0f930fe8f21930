"""The KV cache's allocator. A sentence chains its slots together, and frees them all when it leaves."""

from nmtserve.engine.stepping.arrays import NONE, Record
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.state import SearchState


@inlined
def add_token(state: SearchState, sentence: Record, parent: int, token: int, log_probability: float) -> int:
    """Give a token a KV slot that follows the slot `parent`, and return it."""
    kv_slot = allocate_slot(state, sentence)
    node = state.nodes[kv_slot]
    node.token = token
    node.position = 0 if parent == NONE else state.nodes[parent].position + 1
    node.parent = parent
    node.log_probability = log_probability
    return kv_slot


@inlined
def allocate_slot(state: SearchState, sentence: Record) -> int:
    """Return the sentence's spare slot if it has one, and else a free one, which joins its chain."""
    spare_slot = sentence.spare_slot
    if spare_slot != NONE:
        sentence.spare_slot = NONE
        return int(spare_slot)

    control = state.control[0]
    control.free_slots_count -= 1
    kv_slot = state.free_slots[control.free_slots_count]
    state.nodes[kv_slot].older_slot = sentence.newest_slot
    sentence.newest_slot = kv_slot
    return int(kv_slot)


@inlined
def free_all_slots(state: SearchState, sentence: Record) -> None:
    control = state.control[0]
    while sentence.newest_slot != NONE:
        state.free_slots[control.free_slots_count] = sentence.newest_slot
        control.free_slots_count += 1
        sentence.newest_slot = state.nodes[sentence.newest_slot].older_slot
