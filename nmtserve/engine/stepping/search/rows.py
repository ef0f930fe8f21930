"""Lists the rows that the network is to compute in a step."""

import math

from nmtserve.engine.stepping.arrays import Record
from nmtserve.engine.stepping.exchange import Exchange
from nmtserve.engine.stepping.jit import inlined
from nmtserve.engine.stepping.search.penalties import list_penalties
from nmtserve.engine.stepping.search.state import SearchState


@inlined
def list_rows(state: SearchState, exchange: Exchange) -> None:
    """Fill the exchange for the scheduled sentences: first all their hypotheses, and then their prefills."""
    counts = exchange.counts[0]
    counts.encoder_rows = 0
    counts.decoder_rows = 0
    counts.lists = 0

    scheduled = state.scheduled[: state.control[0].scheduled_count]
    for batch_slot in scheduled:
        list_hypothesis_rows(state, state.sentences[batch_slot], exchange)
    counts.hypotheses = counts.decoder_rows
    for batch_slot in scheduled:
        if state.sentences[batch_slot].needs_prefill:
            list_prefill_rows(state, state.sentences[batch_slot], exchange)


@inlined
def list_hypothesis_rows(state: SearchState, sentence: Record, exchange: Exchange) -> None:
    """Add a decoder row for the last token of each live hypothesis."""
    counts = exchange.counts[0]
    job = sentence.job
    sentence.first_row = counts.decoder_rows
    source_start = list_source_slots(state, job, exchange)
    # Any other search follows CTranslate2's rules, and penalties can make a token of any rank the best.
    is_plain_quick_search = job.margin < math.inf and job.repetition_penalty == 1 and not job.no_repeat_ngram_size

    for hypothesis in range(sentence.live_count):
        kv_slot = sentence.live[hypothesis]
        length = state.nodes[kv_slot].position + 1
        target_start = list_target_slots(state, kv_slot, length, exchange)

        row = exchange.decoder_rows[counts.decoder_rows]
        counts.decoder_rows += 1
        fill_row(state, row, kv_slot, target_start, length)
        row.cross_slots.start = source_start
        row.cross_slots.length = job.source_length
        row.top_k = 2 * job.beam_size  # so that others can take the places of hypotheses that end
        row.margin = job.margin
        row.may_screen = job.may_screen and is_plain_quick_search
        list_penalties(state, job, row, exchange)


@inlined
def list_prefill_rows(state: SearchState, sentence: Record, exchange: Exchange) -> None:
    """Add rows for a new sentence's source and forced prefix, which share the lists of its only hypothesis."""
    counts = exchange.counts[0]
    hypothesis_row = exchange.decoder_rows[sentence.first_row]
    source = hypothesis_row.cross_slots
    target = hypothesis_row.self_slots

    for position in range(source.length):
        row = exchange.encoder_rows[counts.encoder_rows]
        counts.encoder_rows += 1
        kv_slot = exchange.lists[source.start + position]
        fill_row(state, row, kv_slot, source.start, source.length)

    for position in range(sentence.job.prefix_length):
        row = exchange.decoder_rows[counts.decoder_rows]
        counts.decoder_rows += 1
        kv_slot = exchange.lists[target.start + position]
        fill_row(state, row, kv_slot, target.start, position + 1)  # the shorter list is the causal mask
        row.cross_slots.start = source.start
        row.cross_slots.length = source.length


@inlined
def list_source_slots(state: SearchState, job: Record, exchange: Exchange) -> int:
    """List the KV slots of a job's source, and return where the list starts."""
    counts = exchange.counts[0]
    start: int = counts.lists
    counts.lists += job.source_length
    source_slots = state.source_slots[job.batch_slot]
    listed = exchange.lists[start:]
    for position in range(job.source_length):
        listed[position] = source_slots[position]
    return start


@inlined
def list_target_slots(state: SearchState, kv_slot: int, length: int, exchange: Exchange) -> int:
    """List the KV slots from the start token up to `kv_slot`, and return where the list starts."""
    counts = exchange.counts[0]
    start: int = counts.lists
    counts.lists += length
    for position in range(length - 1, -1, -1):
        exchange.lists[start + position] = kv_slot
        kv_slot = state.nodes[kv_slot].parent
    return start


@inlined
def fill_row(state: SearchState, row: Record, kv_slot: int, self_start: int, self_length: int) -> None:
    """Make the row compute the token in a KV slot, with self-attention over the given list, and rank nothing."""
    row.token = state.nodes[kv_slot].token
    row.position = state.nodes[kv_slot].position
    row.kv_slot = kv_slot
    row.top_k = 0
    row.self_slots.start = self_start
    row.self_slots.length = self_length
