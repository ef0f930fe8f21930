"""A step encodes the sentences that have joined, and gives each hypothesis in the turn its next token.

A network runs `while begin_step(...)`: its own arithmetic, then `end_step(...)`.
"""

from nmtserve.engine.stepping.arrays import ALIGNMENT
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.beam import advance
from nmtserve.engine.stepping.search.membership import mark_as_over
from nmtserve.engine.stepping.search.records import State
from nmtserve.engine.stepping.search.rows import list_rows
from nmtserve.engine.stepping.search.turns import choose_turn


@inlined
def begin_step(state: State, exchange: Exchange) -> bool:
    """List the next rows, or return false if all sentences are over or Python has something to do first."""
    progress = state.progress[0]
    if not progress.steps_left or progress.leaving == progress.present:
        return False
    choose_turn(state)
    list_rows(state, exchange)
    return True


@inlined
def end_step(state: State, exchange: Exchange) -> None:
    progress = state.progress[0]
    keep_attention(state, exchange)
    for slot in state.turn[: progress.turn]:
        sentence = state.sentences[slot]
        first, end = sentence.first_row, sentence.first_row + sentence.live_count
        advance(state, sentence, exchange.targets[first:end], exchange.rankings[first:end])
        sentence.is_new = False
        if not sentence.live_count:
            mark_as_over(state, slot)

    # The fuller the batch, the more endings are reported at once. On a CPU each step empties the caches, so the code
    # that sends a reply is slow the first time, and quick for those that follow.
    progress.unreported_steps += 1
    has_waited = progress.unreported_steps >= min(progress.turn / 2, progress.report_steps)
    progress.report_is_due = progress.has_unreported_endings and has_waited
    progress.steps_left = 0 if progress.report_is_due or progress.has_news else progress.steps_left - 1


@inlined
def keep_attention(state: State, exchange: Exchange) -> None:
    for index in range(exchange.counts[0].targets):
        row = exchange.targets[index]
        for start in range(0, row.source_path.length, ALIGNMENT):
            kept, weights = state.attention[start // ALIGNMENT, row.cell], exchange.attention[index, start:]
            for position in range(min(row.source_path.length - start, ALIGNMENT)):
                kept[position] = weights[position]
