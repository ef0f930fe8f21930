"""Decides when a batch that has the machine to itself is decoded with several threads.

That is nearly twice as fast on free cores, and slower than one thread when another program is using them.
"""

import time

MAX_STRIKES = 2  # slow decodes in a row
REST_SECONDS = 20


class ThreadingRecord:
    """How the threaded decodes have fared against one thread. After a few slow ones, threading rests for a while."""

    def __init__(self, one_thread_step_seconds: float) -> None:
        self._one_thread_step_seconds = one_thread_step_seconds
        self._strikes = 0
        self._resting_until = 0.0

    @property
    def pays_off(self) -> bool:
        return time.monotonic() >= self._resting_until

    def add(self, step_seconds: float) -> None:
        """Record how long a step took in a threaded decode."""
        if step_seconds > self._one_thread_step_seconds:
            self._strikes += 1
        else:
            self._strikes = 0
        if self._strikes >= MAX_STRIKES:
            self._resting_until = time.monotonic() + REST_SECONDS
