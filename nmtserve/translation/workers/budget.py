"""Whether the event loop has time to do a call itself."""

import time

BURST_SECONDS = 0.1
MOST_DEBT_SECONDS = 0.01


class Budget:
    """The loop's thread may be busy for a share of the time, and for a short burst beyond that."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._credit = BURST_SECONDS if share else 0.0
        self._clocks = time.monotonic(), time.thread_time()

    @property
    def is_rested(self) -> bool:
        return self._credit > BURST_SECONDS / 2

    def has_time(self) -> bool:
        then, used_then = self._clocks
        now, used = self._clocks = time.monotonic(), time.thread_time()
        credit = self._credit + (now - then) * self._share - max(used - used_then, 0)
        self._credit = min(max(credit, -MOST_DEBT_SECONDS), BURST_SECONDS)
        return self._credit > 0
