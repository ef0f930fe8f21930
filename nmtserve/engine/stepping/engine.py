"""Admits each waiting sentence to the least busy batch that has room for it. This runs on the event loop."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

from nmtserve.engine.driver import CudaError
from nmtserve.engine.lane import Lane, QueuedJob
from nmtserve.engine.protocol import PendingJobs
from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.conversion import room_needed
from nmtserve.engine.stepping.ledger import BatchLedger
from nmtserve.engine.stepping.network import Network
from nmtserve.engine.stepping.worker import BatchThread


class SteppingEngine:
    """The `Engine` that decodes on a network, with a thread for each of the network's batches."""

    name = "stepping"

    def __init__(self, network: Network, replicas: int) -> None:
        """Start the threads. The engine owns the network, and closes it even if it fails to start."""
        self.network = network
        self.compute_type = network.compute_type
        self.screened_pairs = network.screened_pairs
        self.failure: Exception | None = None
        self._ledgers: list[BatchLedger] = []
        self._wake_loop: Callable[[], object] = lambda: None
        with ExitStack() as cleanup:
            cleanup.callback(network.close)
            for capacity in network.capacities(replicas):
                worker = BatchThread(Batch(network, capacity), self._on_results)
                cleanup.callback(worker.close)
                self._ledgers.append(BatchLedger(worker, capacity, network.model.tokens))
            self._cleanup = cleanup.pop_all()

    def doubt_threshold(self, target: str) -> float:
        return math.inf  # the quick search has had its beam already

    def take(self, work: PendingJobs) -> None:
        """Answer the sentences that are done, and admit waiting ones into the room that is free."""
        self._wake_loop = partial(asyncio.get_running_loop().call_soon_threadsafe, self.take, work)
        for ledger in self._ledgers:
            for entry, outcome in ledger.take_outcomes(work.statistics):
                if isinstance(outcome, CudaError):
                    self.failure = outcome
                work.report(entry, outcome)

        for lane in (work.small, work.bulk):
            self._admit(lane, work)
        for ledger in self._ledgers:
            ledger.send_admitted()

    def drop(self, entry: QueuedJob) -> None:
        for ledger in self._ledgers:
            ledger.drop(entry)

    def longest_running(self) -> float:
        now = time.monotonic()
        earliest_start = min(now, *(ledger.worker.call_started for ledger in self._ledgers))
        return now - earliest_start

    def close(self) -> None:
        self._cleanup.close()

    def _admit(self, lane: Lane, work: PendingJobs) -> None:
        """Take the lane's sentences in order, until one fits into no batch."""
        while (entry := lane.first()) is not None:
            try:
                hypotheses, kv_slots = room_needed(entry.job, self.network.model)
            except ValueError as error:
                work.report(entry, error)
                continue
            ledger = self._least_busy(entry.ticket.bulk, hypotheses, kv_slots)
            if ledger is None:
                return
            lane.start(entry)
            ledger.admit(entry, hypotheses, kv_slots)

    def _least_busy(self, bulk: bool, hypotheses: int, kv_slots: int) -> BatchLedger | None:
        """Return the batch with the most free hypotheses, among those that have room for a sentence."""
        chosen = None
        most_free = (0, 0)
        for ledger in self._ledgers:
            if not ledger.has_room(bulk, hypotheses, kv_slots):
                continue
            free = ledger.free_hypotheses(bulk)
            if free > most_free:
                chosen = ledger
                most_free = free
        return chosen

    def _on_results(self) -> None:
        """Have the event loop call `take` again. The batches' threads call this."""
        with suppress(RuntimeError):  # the loop has closed
            self._wake_loop()
