"""Which of a batch's sentences take part in its next step."""

from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.records import State

BULK_BESIDE_SMALL = 2  # a step with so few takes little longer than one that only reads the weights


@inlined
def choose_turn(state: State) -> None:
    """Fill `state.turn`. Unless every sentence is over, it gets at least one."""
    progress = state.progress[0]
    # A request with a low `max_batch_size` holds up no other: they take turns.
    progress.turn = 0
    for slot in state.left_out[: progress.left_out]:
        if state.sentences[slot].live_count:
            state.turn[progress.turn] = slot
            progress.turn += 1
    is_second_turn = progress.turn > 0
    if not is_second_turn:
        list_candidates(state)
    keep_within_batch_sizes(state)
    if is_second_turn:
        progress.left_out = 0
    keep_within_joining_tokens(state)


@inlined
def list_candidates(state: State) -> None:
    """List small requests first. While there are some, most bulk sentences pause, but never all."""
    progress = state.progress[0]
    list_lane(state, False, progress.present)
    small = progress.turn
    list_lane(state, True, small + max(small, BULK_BESIDE_SMALL) if small else progress.present)


@inlined
def list_lane(state: State, is_bulk: bool, most: int) -> None:
    progress = state.progress[0]
    for slot in state.present[: progress.present]:
        sentence = state.sentences[slot]
        if sentence.live_count and sentence.job.is_bulk == is_bulk and progress.turn < most:
            state.turn[progress.turn] = slot
            progress.turn += 1


@inlined
def keep_within_batch_sizes(state: State) -> None:
    """Keep those that can share a step under each one's `max_batch_size`."""
    progress = state.progress[0]
    candidates = state.turn[: progress.turn]
    most = len(candidates)
    progress.turn = progress.left_out = 0
    for slot in candidates:
        job = state.sentences[slot].job
        limit = min(most, job.max_batch_size) if job.max_batch_size else most
        if progress.turn < limit:
            state.turn[progress.turn] = slot
            progress.turn += 1
            most = limit
        elif job.request != state.sentences[state.turn[0]].job.request:
            state.left_out[progress.left_out] = slot
            progress.left_out += 1


@inlined
def keep_within_joining_tokens(state: State) -> None:
    """Keep the first of the new sentences, as many as one step encodes."""
    progress = state.progress[0]
    candidates = state.turn[: progress.turn]
    progress.turn = tokens = 0
    for slot in candidates:
        sentence = state.sentences[slot]
        if sentence.is_new:
            is_first = tokens == 0
            tokens += sentence.job.source_length + sentence.job.forced + 1
            if tokens > progress.joining_tokens and not is_first:
                continue
        state.turn[progress.turn] = slot
        progress.turn += 1
