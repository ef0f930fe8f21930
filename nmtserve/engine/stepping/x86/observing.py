"""Decodes jobs without the engine's threads, to see the states that reach the output layer."""

from collections.abc import Sequence

import numpy as np

from nmtserve.engine.lane import QueuedJob, Ticket
from nmtserve.engine.numbering import ID_BYTES, NumberedJob
from nmtserve.engine.stepping.arrays import Floats
from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.conversion import as_arrivals, needs_of
from nmtserve.engine.stepping.network import Capacity, Room
from nmtserve.engine.stepping.x86.network import JOINING_TOKENS, X86Network


def final_states(network: X86Network, jobs: Sequence[NumberedJob]) -> Floats:
    """Return a state for each token that the jobs write. Their search is greedy, so a sentence has one row."""
    model, ticket = network.model, Ticket(bulk=True)
    hypotheses, cells = map(sum, zip(*(needs_of(job, model) for job in jobs), strict=True))
    batch = Batch(network, Capacity(Room(), Room(hypotheses, cells), JOINING_TOKENS, report_steps=1))
    entries = {slot: QueuedJob(job, ticket, len(job.source) // ID_BYTES, 1) for slot, job in enumerate(jobs)}
    batch.join(as_arrivals(entries, model.tokens))
    states = []
    while not batch.is_empty:
        batch.run(most_steps=1)
        states.append(network.newest_scratch.states[: batch.turn_size, : model.width.size].copy())
        batch.take_endings()
    return np.concatenate(states)
