"""Decodes jobs without the engine's threads, to see the states that reach the output layer."""

from collections.abc import Sequence

import numpy as np

from nmtserve.engine.lane import QueuedJob, Ticket
from nmtserve.engine.numbering import ID_BYTES, NumberedJob
from nmtserve.engine.stepping.arrays import Floats
from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.conversion import as_new_sentences, room_needed
from nmtserve.engine.stepping.network import Capacity, LaneBudget
from nmtserve.engine.stepping.x86.network import PREFILL_TOKENS, X86Network


def final_states(network: X86Network, jobs: Sequence[NumberedJob]) -> Floats:
    """Return a state for each token that the jobs write. Their search is greedy, so a sentence has one row."""
    model = network.model
    hypotheses, kv_slots = zip(*(room_needed(job, model) for job in jobs), strict=True)
    budget = LaneBudget(sum(hypotheses), sum(kv_slots))
    batch = Batch(network, Capacity(small=LaneBudget(), bulk=budget, prefill_tokens=PREFILL_TOKENS, report_steps=1))

    ticket = Ticket(bulk=True)
    entries = [QueuedJob(job, ticket, len(job.source) // ID_BYTES, 1) for job in jobs]
    batch.add(as_new_sentences(dict(enumerate(entries)), model.tokens))

    states = []
    while not batch.is_empty:
        batch.run(most_steps=1)
        states.append(network.newest_scratch.states[: batch.scheduled_count, : model.width.size].copy())
        batch.take_done()
    return np.concatenate(states)
