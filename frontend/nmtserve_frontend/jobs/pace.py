"""When a job will be done, by how fast its own text has been translated so far."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Pace:
    """Requests that run side by side share the engine, so their clock runs slower by their number."""

    def __init__(self) -> None:
        self.characters_left = 0
        self._characters_done = 0
        self._seconds_taken = 0.0  # by the requests that have ended
        self._running: list[float] = []  # the shared clock when each began
        self._shared_clock = 0.0
        self._last_read = 0.0  # when that was brought up to date

    @property
    def due(self) -> float | None:
        """The time at which the job will be done, once a request has shown its speed."""
        if not self._characters_done:
            return None
        seconds_per_character = self._seconds_taken / self._characters_done
        already_spent = sum(self._read_clock() - start for start in self._running)
        return time.time() + self.characters_left * seconds_per_character - already_spent

    @contextmanager
    def request(self, characters: int) -> Iterator[None]:
        """Time a request. One that fails does not count."""
        start = self._read_clock()
        self._running.append(start)
        try:
            yield
        finally:
            end = self._read_clock()
            self._running.remove(start)
        self._seconds_taken += end - start
        self._characters_done += characters
        self.characters_left -= characters

    def _read_clock(self) -> float:
        now = time.monotonic()
        if self._running:
            self._shared_clock += (now - self._last_read) / len(self._running)
        self._last_read = now
        return self._shared_clock
