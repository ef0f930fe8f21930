"""Chooses which of a batch's sentences take part in its next step.

It lists candidates in `state.scheduled`, and each limit then filters that list in place.
"""

from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.state import SearchState

BULK_BESIDE_SMALL = 2  # a step with so few bulk sentences takes little longer than one that only reads the weights


@inlined
def schedule(state: SearchState) -> None:
    """Fill `state.scheduled`. Unless every sentence is done, it gets at least one."""
    control = state.control[0]
    control.scheduled_count = 0

    # A request with a low `max_batch_size` holds up no other: those that it displaced get the step after it.
    list_deferred(state)
    serves_deferred = control.scheduled_count > 0
    if not serves_deferred:
        list_by_priority(state)

    apply_max_batch_sizes(state)
    if serves_deferred:
        control.deferred_count = 0  # they get one step, and then all compete again
    apply_prefill_budget(state)


@inlined
def list_deferred(state: SearchState) -> None:
    for batch_slot in state.deferred[: state.control[0].deferred_count]:
        if state.sentences[batch_slot].live_count:
            add_to_step(state, batch_slot)


@inlined
def list_by_priority(state: SearchState) -> None:
    """List small requests first. While there are some, most bulk sentences pause, but never all."""
    control = state.control[0]
    list_lane(state, is_bulk=False, max_scheduled=control.active_count)
    small_count = control.scheduled_count
    max_bulk = max(small_count, BULK_BESIDE_SMALL) if small_count else control.active_count
    list_lane(state, is_bulk=True, max_scheduled=small_count + max_bulk)


@inlined
def list_lane(state: SearchState, is_bulk: bool, max_scheduled: int) -> None:
    """List one lane's unfinished sentences, oldest first, until the step has `max_scheduled` in all."""
    control = state.control[0]
    for batch_slot in state.active[: control.active_count]:
        sentence = state.sentences[batch_slot]
        if sentence.live_count and sentence.job.is_bulk == is_bulk and control.scheduled_count < max_scheduled:
            add_to_step(state, batch_slot)


@inlined
def apply_max_batch_sizes(state: SearchState) -> None:
    """Keep the sentences that can share a step under each one's `max_batch_size`, and defer other requests' rest."""
    control = state.control[0]
    candidates = state.scheduled[: control.scheduled_count]
    control.scheduled_count = 0
    control.deferred_count = 0
    step_limit = len(candidates)
    for batch_slot in candidates:
        job = state.sentences[batch_slot].job
        limit_with_job = min(step_limit, job.max_batch_size) if job.max_batch_size else step_limit
        if control.scheduled_count < limit_with_job:
            add_to_step(state, batch_slot)
            step_limit = limit_with_job
            continue
        first_job = state.sentences[state.scheduled[0]].job
        if job.request != first_job.request:
            state.deferred[control.deferred_count] = batch_slot
            control.deferred_count += 1


@inlined
def apply_prefill_budget(state: SearchState) -> None:
    """Of the new sentences, keep only as many as one step prefills. The first is kept however long it is."""
    control = state.control[0]
    candidates = state.scheduled[: control.scheduled_count]
    control.scheduled_count = 0
    prefill_tokens = 0
    for batch_slot in candidates:
        sentence = state.sentences[batch_slot]
        if sentence.needs_prefill:
            is_first = prefill_tokens == 0
            prefill_tokens += sentence.job.source_length + 1 + sentence.job.prefix_length  # with the start token
            if prefill_tokens > control.prefill_tokens and not is_first:
                continue
        add_to_step(state, batch_slot)


@inlined
def add_to_step(state: SearchState, batch_slot: int) -> None:
    control = state.control[0]
    state.scheduled[control.scheduled_count] = batch_slot
    control.scheduled_count += 1
