"""When a job will be done, by how fast its own text has been translated so far."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Pace:
    """Requests that run side by side share the engine, so each is charged only its share of the time."""

    def __init__(self) -> None:
        self.left = 0  # characters
        self._done, self._charged = 0, 0.0  # the characters and seconds of the requests that have ended
        self._running: list[float] = []  # the clock when each began
        self._clock, self._wound = 0.0, 0.0  # it runs slower by their number

    @property
    def due(self) -> float | None:
        if not self._done:
            return None
        spent = sum(self._read_clock() - start for start in self._running)
        return time.time() + self.left * self._charged / self._done - spent

    @contextmanager
    def request(self, characters: int) -> Iterator[None]:
        self._running.append(start := self._read_clock())
        try:
            yield
        finally:
            end = self._read_clock()
            self._running.remove(start)
        self._charged += end - start
        self._done += characters
        self.left -= characters

    def _read_clock(self) -> float:
        now = time.monotonic()
        self._clock += (now - self._wound) / len(self._running) if self._running else 0
        self._wound = now
        return self._clock
