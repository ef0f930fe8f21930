"""A step prefills the scheduled sentences that are new, and gives each scheduled hypothesis its next token.

Each network has a loop of this form:

    while begin_step(state, exchange):
        ...  # run the encoder, the decoder and the output layer on the exchange's rows
        end_step(state, exchange)
"""

from nmtserve.engine.stepping.arrays import ALIGNMENT, Record
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.beam import advance_beam
from nmtserve.engine.stepping.search.lifecycle import mark_as_done
from nmtserve.engine.stepping.search.rows import list_rows
from nmtserve.engine.stepping.search.scheduler import schedule
from nmtserve.engine.stepping.search.state import SearchState


@inlined
def begin_step(state: SearchState, exchange: Exchange) -> bool:
    """List the next rows, or return false if all sentences are done or Python has something to do first."""
    control = state.control[0]
    if not control.steps_left or control.done_count == control.active_count:
        return False
    schedule(state)
    list_rows(state, exchange)
    return True


@inlined
def end_step(state: SearchState, exchange: Exchange) -> None:
    """Advance each scheduled sentence's beam by the network's rankings."""
    control = state.control[0]
    save_attention(state, exchange)
    for batch_slot in state.scheduled[: control.scheduled_count]:
        sentence = state.sentences[batch_slot]
        first_row = sentence.first_row
        end_row = first_row + sentence.live_count
        advance_beam(state, sentence, exchange.decoder_rows[first_row:end_row], exchange.rankings[first_row:end_row])
        sentence.needs_prefill = False
        if not sentence.live_count:
            mark_as_done(state, batch_slot)
    count_step(control)


@inlined
def save_attention(state: SearchState, exchange: Exchange) -> None:
    """Keep each decoder row's attention to the source under its KV slot, until the results are collected."""
    for index in range(exchange.counts[0].decoder_rows):
        row = exchange.decoder_rows[index]
        source_length = row.cross_slots.length
        for start in range(0, source_length, ALIGNMENT):
            block = state.attention[start // ALIGNMENT, row.kv_slot]
            weights = exchange.attention[index, start:]
            for position in range(min(source_length - start, ALIGNMENT)):
                block[position] = weights[position]


@inlined
def count_step(control: Record) -> None:
    """Decide whether a report is due, and whether the loop goes on.

    The fuller the batch, the more results are reported at once. On a CPU each step empties the caches, so the code
    that sends a reply is slow the first time, and quick for the replies that follow.
    """
    control.unreported_steps += 1
    steps_between_reports = min(control.scheduled_count / 2, control.report_steps)
    control.report_is_due = control.has_unreported_results and control.unreported_steps >= steps_between_reports
    if control.report_is_due or control.is_interrupted:
        control.steps_left = 0
    else:
        control.steps_left -= 1
