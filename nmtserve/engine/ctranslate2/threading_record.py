"""Decides when a batch that has the machine to itself is decoded with several threads.

That is nearly twice as fast on free cores, and slower than one thread when another program is using them.
"""

import time

STRIKES = 2
REST_SECONDS = 20


class ThreadingRecord:
    def __init__(self, one_thread_step_seconds: float) -> None:
        self._to_beat = one_thread_step_seconds
        self._strikes = 0
        self._resting_until = 0.0

    @property
    def pays_off(self) -> bool:
        return time.monotonic() >= self._resting_until

    def add(self, step_seconds: float) -> None:
        self._strikes = self._strikes + 1 if step_seconds > self._to_beat else 0
        if self._strikes >= STRIKES:
            self._resting_until = time.monotonic() + REST_SECONDS
