"""Gives each waiting sentence to the least busy batch that has room for it. This runs on the event loop."""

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
from nmtserve.engine.stepping.conversion import needs_of
from nmtserve.engine.stepping.network import Network
from nmtserve.engine.stepping.roster import Roster
from nmtserve.engine.stepping.worker import BatchThread


class SteppingEngine:
    name = "stepping"

    def __init__(self, network: Network, replicas: int) -> None:
        """The engine closes the network, also if it cannot start."""
        self.network = network
        self.compute_type = network.compute_type
        self.screened_pairs = network.screened_pairs
        self.failure: Exception | None = None
        self._rosters: list[Roster] = []
        self._wake_loop: Callable[[], object] = lambda: None
        with ExitStack() as cleanup:
            cleanup.callback(network.close)
            for capacity in network.capacities(replicas):
                worker = BatchThread(Batch(network, capacity), self._report)
                cleanup.callback(worker.close)
                self._rosters.append(Roster(worker, capacity, network.model.tokens))
            self._cleanup = cleanup.pop_all()

    def doubt_threshold(self, target: str) -> float:
        return math.inf  # the quick search has had its beam already

    def take(self, work: PendingJobs) -> None:
        self._wake_loop = partial(asyncio.get_running_loop().call_soon_threadsafe, self.take, work)
        for roster in self._rosters:
            for entry, outcome in roster.take_outcomes(work.statistics):
                if isinstance(outcome, CudaError):
                    self.failure = outcome
                work.report(entry, outcome)
        for lane in (work.small, work.bulk):
            self._admit(lane, work)
        for roster in self._rosters:
            roster.send_newcomers()

    def drop(self, entry: QueuedJob) -> None:
        for roster in self._rosters:
            roster.drop(entry)

    def longest_running(self) -> float:
        now = time.monotonic()
        return now - min(now, *(roster.worker.call_started for roster in self._rosters))

    def close(self) -> None:
        self._cleanup.close()

    def _admit(self, lane: Lane, work: PendingJobs) -> None:
        while (entry := lane.first()) is not None:
            try:
                hypotheses, cells = needs_of(entry.job, self.network.model)
            except ValueError as error:
                work.report(entry, error)
                continue
            if (roster := self._least_busy(entry.ticket.bulk, hypotheses, cells)) is None:
                return
            lane.start(entry)
            roster.add(entry, hypotheses, cells)

    def _least_busy(self, bulk: bool, hypotheses: int, cells: int) -> Roster | None:
        """Choose among those that have room."""
        chosen, most = None, (0, 0)
        for roster in self._rosters:
            if roster.has_room(bulk, hypotheses, cells) and (leisure := roster.leisure(bulk)) > most:
                chosen, most = roster, leisure
        return chosen

    def _report(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._wake_loop()
