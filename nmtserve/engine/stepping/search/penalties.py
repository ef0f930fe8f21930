"""Which tokens a hypothesis is kept from writing next. The network applies the lists before it ranks."""

from nmtserve.engine.stepping.arrays import Indices, Record, Records
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.records import State


@inlined
def list_penalties(state: State, job: Record, row: Record, exchange: Exchange) -> None:
    path = row.own_path
    written = exchange.lists[path.start + 1 : path.start + path.length]  # cells, without the start token's
    row.penalty = job.repetition_penalty
    begin_list(row.penalized, exchange)
    if job.repetition_penalty != 1:
        list_distinct_tokens(state, written, row.penalized, exchange)

    begin_list(row.banned, exchange)
    if len(written) == 0:  # no translation is empty
        append(row.banned, state.progress[0].end_token, exchange)
    if job.no_repeat_ngram_size:
        for index in range(len(written)):
            if follows_same_tokens(written, index, state.nodes, job.no_repeat_ngram_size - 1):
                append(row.banned, state.nodes[written[index]].token, exchange)


@inlined
def list_distinct_tokens(state: State, cells: Indices, span: Record, exchange: Exchange) -> None:
    for cell in cells:
        token = state.nodes[cell].token
        if not state.is_listed[token]:
            state.is_listed[token] = True
            append(span, token, exchange)
    for cell in cells:
        state.is_listed[state.nodes[cell].token] = False


@inlined
def follows_same_tokens(path: Indices, index: int, nodes: Records, count: int) -> bool:
    """Tell whether the `count` tokens before `index` are also the last of the path."""
    same = 0
    while same < min(count, index) and nodes[path[index - 1 - same]].token == nodes[path[-1 - same]].token:
        same += 1
    return same == count


@inlined
def begin_list(span: Record, exchange: Exchange) -> None:
    span.start = exchange.counts[0].listed
    span.length = 0


@inlined
def append(span: Record, token: int, exchange: Exchange) -> None:
    """Add to the list that was begun last."""
    exchange.lists[span.start + span.length] = token
    span.length += 1
    exchange.counts[0].listed += 1
