"""A thread that steps one batch. It handles whole arrays only, so that it holds the GIL for moments."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.search.membership import Arrivals, Endings

MOST_STEPS = 32  # in one call, so that a call which takes minutes is known to be stuck


class Departure(NamedTuple):
    endings: Endings
    error: Exception | None  # that stopped those without a result
    batch_size: int


class BatchThread:
    def __init__(self, batch: Batch, report: Callable[[], None]) -> None:
        """The thread calls `report` when `departures` is worth reading."""
        self.batch = batch
        self.departures: deque[Departure] = deque()
        self.call_started = math.inf
        self._report = report
        self._inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def join(self, arrivals: Arrivals) -> None:
        self._send(partial(self.batch.join, arrivals))

    def stop(self, slot: int) -> None:
        self._send(partial(self.batch.stop, np.array([slot], np.int32)))

    def close(self) -> None:
        self._send(None)
        self._thread.join()

    def _send(self, change: Callable[[], None] | None) -> None:
        self._inbox.put(change)
        self.batch.set_news(True)

    def _run(self) -> None:
        while self._read_inbox():
            error = self._step()
            if endings := self.batch.take_endings():
                self.departures.append(Departure(endings, error, self.batch.turn_size))
            if self.batch.take_report():
                self._report()

    def _read_inbox(self) -> bool:
        """Make the changes that wait, and wait for one while the batch is empty. Return false once it is closed."""
        self.batch.set_news(False)
        while self.batch.is_empty or not self._inbox.empty():
            if (change := self._inbox.get()) is None:
                return False
            self.batch.set_news(False)
            change()
        return True

    def _step(self) -> Exception | None:
        self.call_started = time.monotonic()
        try:
            self.batch.run(MOST_STEPS)
        except Exception as error:
            self.batch.stop_all()
            return error
        finally:
            self.call_started = math.inf
        return None
