"""The event loop's account of one worker: which sentence has which slot, and how much room is left."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from nmtserve.engine.lane import QueuedJob
from nmtserve.engine.numbering import Outcome
from nmtserve.engine.statistics import Statistics
from nmtserve.engine.stepping.conversion import as_arrivals, read_endings
from nmtserve.engine.stepping.model.tokens import TokenIds
from nmtserve.engine.stepping.network import Capacity
from nmtserve.engine.stepping.worker import BatchThread


class Reservation(NamedTuple):
    slot: int
    hypotheses: int
    cells: int
    wait: float  # seconds in the queue


class Roster:
    def __init__(self, worker: BatchThread, capacity: Capacity, tokens: TokenIds) -> None:
        self.worker = worker
        self._tokens = tokens
        # By whether the lane is the bulk one.
        self._free_hypotheses = {False: capacity.small.hypotheses, True: capacity.bulk.hypotheses}
        self._free_cells = {False: capacity.small.cells, True: capacity.bulk.cells}
        self._free_slots = list(range(capacity.hypotheses))
        self._entries: dict[int, QueuedJob] = {}  # by slot
        self._newcomers: dict[int, QueuedJob] = {}  # those that the worker has yet to hear of
        self._reservations: dict[QueuedJob, Reservation] = {}
        self._waits: list[float] = []

    def has_room(self, bulk: bool, hypotheses: int, cells: int) -> bool:
        return hypotheses <= self._free_hypotheses[bulk] and cells <= self._free_cells[bulk]

    def leisure(self, bulk: bool) -> tuple[int, int]:
        return self._free_hypotheses[bulk], self._free_hypotheses[not bulk]

    def add(self, entry: QueuedJob, hypotheses: int, cells: int) -> None:
        slot = self._free_slots.pop()
        self._free_hypotheses[entry.ticket.bulk] -= hypotheses
        self._free_cells[entry.ticket.bulk] -= cells
        self._reservations[entry] = Reservation(slot, hypotheses, cells, time.monotonic() - entry.since)
        self._entries[slot] = self._newcomers[slot] = entry

    def send_newcomers(self) -> None:
        if self._newcomers:
            self.worker.join(as_arrivals(self._newcomers, self._tokens))
            self._newcomers.clear()

    def drop(self, entry: QueuedJob) -> None:
        """Stop a sentence if it is here. Its room is free once the worker says that it has ended."""
        if reservation := self._reservations.get(entry):
            self.worker.stop(reservation.slot)

    def take_outcomes(self, statistics: Statistics) -> Iterator[tuple[QueuedJob, Outcome]]:
        """Free the room of the sentences that have ended, and yield what became of them."""
        while self.worker.departures:
            endings, error, batch_size = self.worker.departures.popleft()
            for slot, hypotheses in read_endings(endings, self._tokens):
                entry = self._entries.pop(slot)
                reservation = self._reservations.pop(entry)
                self._free_slots.append(slot)
                self._free_hypotheses[entry.ticket.bulk] += reservation.hypotheses
                self._free_cells[entry.ticket.bulk] += reservation.cells
                if hypotheses or entry.waiters:  # else it was dropped
                    self._waits.append(reservation.wait)
                    yield entry, hypotheses or error or ArithmeticError("The model's scores are not numbers.")
            # For the statistics, a batch is over when as many sentences have ended as a step holds.
            while len(self._waits) >= batch_size > 0:
                statistics.batches.append((batch_size, max(self._waits[:batch_size])))
                del self._waits[:batch_size]
