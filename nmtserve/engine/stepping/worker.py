"""A thread that steps one batch, and lets sentences join and leave between steps."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue

from nmtserve.engine.jobs import Outcome
from nmtserve.engine.lane import Entry
from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.turns import choose_turns

JOINING_TOKENS = 128  # in one step, unless one sentence has more: the others wait while they are encoded


class Worker:
    def __init__(self, batch: Batch) -> None:
        self.ended: deque[tuple[Entry, Outcome | None]] = deque()  # None for one that nobody waits for any more
        self.batches: deque[tuple[int, float]] = deque()  # as in Statistics
        self.step_started = math.inf
        self._batch = batch
        self._arrivals: SimpleQueue[Entry | None] = SimpleQueue()
        self._slots: dict[Entry, int | None] = {}  # oldest first; None until it has joined
        self._waits: list[float] = []
        self._report: Callable[[], None]
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def add(self, entry: Entry, report: Callable[[], None]) -> None:
        """`report` is called from the thread when `ended` has news."""
        self._report = report
        self._arrivals.put(entry)

    def close(self) -> None:
        self._arrivals.put(None)
        self._thread.join()

    def _run(self) -> None:
        unreported = 0  # steps
        while True:
            while not (self._slots and self._arrivals.empty()):
                if (arrival := self._arrivals.get()) is None:
                    return
                self._slots[arrival] = None
            for entry in [entry for entry in self._slots if not entry.waiters]:
                self._leave(entry, None)
            turns = choose_turns([*self._slots])
            for turn in turns:
                self._step(turn)
            # The fuller the batch, the more endings are reported at once. Each step empties the processor's caches,
            # so the code that sends a reply is slow the first time, and quick for those that follow.
            unreported += 1
            if self.ended and (unreported >= sum(map(len, turns)) / 2 or not self._slots):
                unreported = 0
                self._report()

    def _step(self, entries: list[Entry]) -> None:
        self._join(entries)
        running = {slot: entry for entry in entries if (slot := self._slots.get(entry)) is not None}
        self.step_started = time.monotonic()
        try:
            ended = self._batch.step([*running])
        except Exception as error:
            for entry in running.values():
                self._leave(entry, error)
            return
        finally:
            self.step_started = math.inf
        for slot in ended:
            try:
                self._leave(running[slot], self._batch.results(slot, running[slot].job))
            except ArithmeticError as error:
                self._leave(running[slot], error)
        # For the statistics, a batch is over when as many sentences have joined as it holds.
        if len(self._waits) >= len(running) > 0:
            self.batches.append((len(running), max(self._waits)))
            self._waits.clear()

    def _join(self, entries: list[Entry]) -> None:
        tokens = 0
        for entry in entries:
            if self._slots[entry] is None:
                size = entry.length + len(entry.job.prefix) + 1
                if tokens and tokens + size > JOINING_TOKENS:
                    return
                tokens += size
                self._waits.append(time.monotonic() - entry.since)
                try:
                    self._slots[entry] = self._batch.join(entry.job)
                except ValueError as error:
                    self._leave(entry, error)

    def _leave(self, entry: Entry, outcome: Outcome | None) -> None:
        if (slot := self._slots.pop(entry)) is not None:
            self._batch.leave(slot)
        self.ended.append((entry, outcome))
