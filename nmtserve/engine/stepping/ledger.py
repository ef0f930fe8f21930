"""The event loop's account of one batch."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from nmtserve.engine.lane import QueuedJob
from nmtserve.engine.numbering import Outcome
from nmtserve.engine.statistics import Statistics
from nmtserve.engine.stepping.conversion import as_new_sentences, read_results
from nmtserve.engine.stepping.model.tokens import TokenIds
from nmtserve.engine.stepping.network import Capacity
from nmtserve.engine.stepping.worker import BatchThread


class Reservation(NamedTuple):
    """What one sentence holds in a batch."""

    batch_slot: int
    hypotheses: int
    kv_slots: int
    queue_seconds: float


class BatchLedger:
    """Which sentence has which batch slot, and how much room is left.

    A sentence reserves its worst case on admission, so the KV cache never runs out and nothing is ever preempted.
    """

    def __init__(self, worker: BatchThread, capacity: Capacity, tokens: TokenIds) -> None:
        self.worker = worker
        self._tokens = tokens
        # By whether the lane is the bulk one.
        self._free_hypotheses = {False: capacity.small.hypotheses, True: capacity.bulk.hypotheses}
        self._free_kv_slots = {False: capacity.small.kv_slots, True: capacity.bulk.kv_slots}
        self._free_batch_slots = list(range(capacity.hypotheses))
        self._entries: dict[int, QueuedJob] = {}  # by batch slot
        self._unsent: dict[int, QueuedJob] = {}  # those that the worker has yet to hear of
        self._reservations: dict[QueuedJob, Reservation] = {}
        self._queue_seconds: list[float] = []  # of the answered sentences that the statistics have yet to count

    def has_room(self, bulk: bool, hypotheses: int, kv_slots: int) -> bool:
        return hypotheses <= self._free_hypotheses[bulk] and kv_slots <= self._free_kv_slots[bulk]

    def free_hypotheses(self, bulk: bool) -> tuple[int, int]:
        """Return how many are free in this lane and, to break ties, in the other."""
        return self._free_hypotheses[bulk], self._free_hypotheses[not bulk]

    def admit(self, entry: QueuedJob, hypotheses: int, kv_slots: int) -> None:
        """Reserve room for a sentence. The worker hears of it with the next `send_admitted`."""
        batch_slot = self._free_batch_slots.pop()
        self._free_hypotheses[entry.ticket.bulk] -= hypotheses
        self._free_kv_slots[entry.ticket.bulk] -= kv_slots
        queue_seconds = time.monotonic() - entry.queued_at
        self._reservations[entry] = Reservation(batch_slot, hypotheses, kv_slots, queue_seconds)
        self._entries[batch_slot] = entry
        self._unsent[batch_slot] = entry

    def send_admitted(self) -> None:
        """Hand the worker all newly admitted sentences in one message."""
        if self._unsent:
            self.worker.add(as_new_sentences(self._unsent, self._tokens))
            self._unsent.clear()

    def drop(self, entry: QueuedJob) -> None:
        """Abort a sentence if it is in this batch. Its room is free once the worker says that it is done."""
        if reservation := self._reservations.get(entry):
            self.worker.abort(reservation.batch_slot)

    def take_outcomes(self, statistics: Statistics) -> Iterator[tuple[QueuedJob, Outcome]]:
        """Free the room of the sentences that are done, and yield each with its hypotheses or its error."""
        while self.worker.outputs:
            output = self.worker.outputs.popleft()
            for batch_slot, hypotheses in read_results(output.done, self._tokens):
                entry = self._entries.pop(batch_slot)
                reservation = self._release(entry)
                was_dropped = not hypotheses and not entry.waiters
                if was_dropped:
                    continue
                self._queue_seconds.append(reservation.queue_seconds)
                if hypotheses:
                    yield entry, hypotheses
                else:
                    yield entry, output.error or ArithmeticError("The model's scores are not numbers.")
            self._count_batches(statistics, output.batch_size)

    def _release(self, entry: QueuedJob) -> Reservation:
        """Free a sentence's room, and return what it had reserved."""
        reservation = self._reservations.pop(entry)
        self._free_batch_slots.append(reservation.batch_slot)
        self._free_hypotheses[entry.ticket.bulk] += reservation.hypotheses
        self._free_kv_slots[entry.ticket.bulk] += reservation.kv_slots
        return reservation

    def _count_batches(self, statistics: Statistics, batch_size: int) -> None:
        """Record a batch each time that as many sentences have been answered as a step holds."""
        while len(self._queue_seconds) >= batch_size > 0:
            longest_wait = max(self._queue_seconds[:batch_size])
            statistics.batches.append((batch_size, longest_wait))
            del self._queue_seconds[:batch_size]
