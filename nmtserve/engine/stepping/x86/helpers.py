"""Threads that sleep until one batch has the processor to itself, and then share its products."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from nmtserve.engine.stepping.search.records import State
from nmtserve.engine.stepping.x86.records import Crew

NO_CALL = 0


class HelpedBatch(NamedTuple):
    """A batch, as the helpers know it."""

    state: State
    crew: Crew
    assist: Callable[[int, int], None]  # takes a seat and the call's number


class Helpers:
    def __init__(self, count: int) -> None:
        self._threads = [ThreadPoolExecutor(1) for _ in range(count)]  # one for each seat
        self._calls = itertools.count(NO_CALL + 1)
        self.clients: list[HelpedBatch] = []

    @contextmanager
    def helping(self, client: HelpedBatch) -> Iterator[None]:
        """Call the helpers if no other batch has a sentence. Any batch that starts to step sends them home."""
        others = [other for other in self.clients if other is not client]
        for other in others:
            other.crew.call[0] = NO_CALL
        if not any(other.state.progress[0]["present"] for other in others):
            client.crew.call[0] = call = next(self._calls)
            for seat, thread in enumerate(self._threads, start=1):
                thread.submit(client.assist, seat, call)
        try:
            yield
        finally:
            client.crew.call[0] = NO_CALL

    def close(self) -> None:
        for thread in self._threads:
            thread.shutdown()
