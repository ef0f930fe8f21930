"""Gives each waiting sentence to the least busy thread that has room for it."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.protocol import Work
from nmtserve.engine.stepping.batch import Batch, beam_of, cell_bytes, cells_for
from nmtserve.engine.stepping.compiled.records import WIDEST_BEAM
from nmtserve.engine.stepping.network import Network
from nmtserve.engine.stepping.worker import Worker

# Each lane has this much room on each thread, so that neither waits for the other.
HYPOTHESES = 64
CELL_BYTES = 96 << 20  # or what the largest single job needs; only the part in use takes memory


@dataclass
class Room:
    hypotheses: int
    cells: int

    def fits(self, job: Job) -> bool:
        return beam_of(job) <= self.hypotheses and cells_for(job) <= self.cells

    def change(self, job: Job, sign: int) -> None:
        self.hypotheses += sign * beam_of(job)
        self.cells += sign * cells_for(job)


class SteppingEngine:
    name = "stepping"
    compute_type = "int8_float32"

    def __init__(self, network: Network, replicas: int, cell_memory: int = CELL_BYTES) -> None:
        self.network, longest = network, network.model.longest
        largest_job = Job(("",) * longest, (), longest, Search(WIDEST_BEAM))
        cells = max(cell_memory // cell_bytes(network.model), cells_for(largest_job))
        self._workers = [Worker(Batch(network, 2 * HYPOTHESES, 2 * cells)) for _ in range(replicas)]
        self._rooms = {(worker, bulk): Room(HYPOTHESES, cells) for worker in self._workers for bulk in (False, True)}

    def doubt_threshold(self, target: str) -> float:
        return math.inf  # the quick search has had its beam already

    def take(self, work: Work) -> None:
        for worker in self._workers:
            while worker.ended:
                ended, outcome = worker.ended.popleft()
                self._rooms[worker, ended.ticket.bulk].change(ended.job, +1)
                if outcome is not None:
                    work.report(ended, outcome)
            while worker.batches:
                work.statistics.batches.append(worker.batches.popleft())
        report = partial(self._take_soon, asyncio.get_running_loop(), work)
        for lane in (work.small, work.bulk):
            while (entry := lane.first()) is not None:
                bulk = entry.ticket.bulk
                if not (fitting := [worker for worker in self._workers if self._rooms[worker, bulk].fits(entry.job)]):
                    break
                worker = max(fitting, key=partial(self._leisure, bulk))
                lane.start(entry)
                self._rooms[worker, bulk].change(entry.job, -1)
                worker.add(entry, report)

    def longest_running(self) -> float:
        return time.monotonic() - min(time.monotonic(), *(worker.step_started for worker in self._workers))

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _leisure(self, bulk: bool, worker: Worker) -> tuple[int, int]:
        return self._rooms[worker, bulk].hypotheses, self._rooms[worker, not bulk].hypotheses

    def _take_soon(self, loop: asyncio.AbstractEventLoop, work: Work) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(self.take, work)
