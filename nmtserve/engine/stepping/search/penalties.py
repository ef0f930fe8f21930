"""Lists the tokens that a hypothesis should avoid next. The network applies the lists to the logits before it ranks."""

from nmtserve.engine.stepping.arrays import Indices, Record, Records
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.state import SearchState


@inlined
def list_penalties(state: SearchState, job: Record, row: Record, exchange: Exchange) -> None:
    """Fill the row's lists of penalized and of banned tokens."""
    span = row.self_slots
    history = exchange.lists[span.start + 1 : span.start + span.length]  # KV slots, without the start token's

    row.penalty = job.repetition_penalty
    begin_list(row.penalized, exchange)
    if job.repetition_penalty != 1:
        list_distinct_tokens(state, history, row.penalized, exchange)

    begin_list(row.banned, exchange)
    if len(history) == 0:  # no translation is empty
        append(row.banned, state.control[0].end_token, exchange)
    if job.no_repeat_ngram_size:
        for index in range(len(history)):
            if would_repeat_ngram(history, index, state.nodes, job.no_repeat_ngram_size):
                append(row.banned, state.nodes[history[index]].token, exchange)


@inlined
def list_distinct_tokens(state: SearchState, kv_slots: Indices, span: Record, exchange: Exchange) -> None:
    for kv_slot in kv_slots:
        token = state.nodes[kv_slot].token
        if not state.is_listed[token]:
            state.is_listed[token] = True
            append(span, token, exchange)
    for kv_slot in kv_slots:
        state.is_listed[state.nodes[kv_slot].token] = False


@inlined
def would_repeat_ngram(history: Indices, index: int, nodes: Records, ngram_size: int) -> bool:
    """Tell whether writing the token at `index` again would repeat the n-gram that ends there."""
    context_length = ngram_size - 1
    if index < context_length:
        return False
    for distance in range(1, context_length + 1):
        if nodes[history[index - distance]].token != nodes[history[-distance]].token:
            return False
    return True


@inlined
def begin_list(span: Record, exchange: Exchange) -> None:
    span.start = exchange.counts[0].lists
    span.length = 0


@inlined
def append(span: Record, token: int, exchange: Exchange) -> None:
    """Add a token to the list that was begun last."""
    exchange.lists[span.start + span.length] = token
    span.length += 1
    exchange.counts[0].lists += 1
