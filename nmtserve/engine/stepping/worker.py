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
from nmtserve.engine.stepping.search.lifecycle import NewSentences
from nmtserve.engine.stepping.search.results import DoneSentences

MAX_STEPS_PER_CALL = 32  # so that a call which takes minutes is known to be stuck


class BatchOutput(NamedTuple):
    """The sentences that left a batch after one call of its step loop."""

    done: DoneSentences
    error: Exception | None  # that ended those without a result
    batch_size: int  # sentences in the latest step


class BatchThread:
    """Owns a batch. The event loop sends it changes, which it applies between steps, and reads its `outputs`."""

    def __init__(self, batch: Batch, on_results: Callable[[], None]) -> None:
        """Start the thread, which calls `on_results` when `outputs` is worth reading."""
        self.batch = batch
        self.outputs: deque[BatchOutput] = deque()
        self.call_started = math.inf  # when the step loop was entered, while it runs
        self._on_results = on_results
        self._inbox: SimpleQueue[Callable[[], None] | None] = SimpleQueue()  # None ends the thread
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def add(self, sentences: NewSentences) -> None:
        self._send(partial(self.batch.add, sentences))

    def abort(self, batch_slot: int) -> None:
        self._send(partial(self.batch.abort, np.array([batch_slot], np.int32)))

    def close(self) -> None:
        self._send(None)
        self._thread.join()

    def _send(self, change: Callable[[], None] | None) -> None:
        self._inbox.put(change)
        self.batch.interrupt()

    def _run(self) -> None:
        while self._apply_changes():
            error = self._run_steps()
            if done := self.batch.take_done():
                self.outputs.append(BatchOutput(done, error, self.batch.scheduled_count))
            if self.batch.take_report():
                self._on_results()

    def _apply_changes(self) -> bool:
        """Apply the changes in the inbox, waiting for one while the batch is empty. Return false once it is closed."""
        self.batch.clear_interrupt()
        while self.batch.is_empty or not self._inbox.empty():
            change = self._inbox.get()
            if change is None:
                return False
            self.batch.clear_interrupt()
            change()
        return True

    def _run_steps(self) -> Exception | None:
        """Run the step loop once. If it fails, abort all sentences and return the error."""
        self.call_started = time.monotonic()
        try:
            self.batch.run(MAX_STEPS_PER_CALL)
        except Exception as error:
            self.batch.abort_all()
            return error
        finally:
            self.call_started = math.inf
        return None
