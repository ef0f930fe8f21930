"""Whether the event loop has time to do a call itself."""

import time

BURST_SECONDS = 0.1
MOST_DEBT_SECONDS = 0.01


class Budget:
    """Lets the loop's thread be busy for a share of the time, and for a short burst beyond that."""

    def __init__(self, share: float) -> None:
        self._share = share
        self._credit = BURST_SECONDS if share else 0.0
        self._last_wall_time = time.monotonic()
        self._last_thread_time = time.thread_time()

    @property
    def is_rested(self) -> bool:
        return self._credit > BURST_SECONDS / 2

    def has_time(self) -> bool:
        """Bring the credit up to date, and return whether any is left."""
        wall_time = time.monotonic()
        thread_time = time.thread_time()
        earned = (wall_time - self._last_wall_time) * self._share
        spent = max(thread_time - self._last_thread_time, 0)
        self._last_wall_time = wall_time
        self._last_thread_time = thread_time

        self._credit = min(max(self._credit + earned - spent, -MOST_DEBT_SECONDS), BURST_SECONDS)
        return self._credit > 0
