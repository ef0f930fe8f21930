"""Threads that sleep until one batch has the processor to itself, and then share its matrix products."""

import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from nmtserve.engine.stepping.search.state import SearchState
from nmtserve.engine.stepping.x86.records import Team

NO_INVITATION = 0


class HelpedBatch(NamedTuple):
    """A batch, as the helpers know it."""

    state: SearchState
    team: Team
    run_helper: Callable[[int, int], None]  # takes the helper's number in the team, and the invitation

    @property
    def has_sentences(self) -> bool:
        return bool(self.state.control[0]["active_count"])

    def dismiss_helpers(self) -> None:
        self.team.invitation[0] = NO_INVITATION


class HelperThreads:
    """One network's helpers, which work for at most one of its batches at a time."""

    def __init__(self, count: int) -> None:
        self._threads = [ThreadPoolExecutor(1) for _ in range(count)]  # one for each place in a team
        self._invitations = itertools.count(NO_INVITATION + 1)
        self.batches: list[HelpedBatch] = []

    @contextmanager
    def helping(self, batch: HelpedBatch) -> Iterator[None]:
        """Invite the helpers if no other batch has a sentence. Any batch that starts to step dismisses another's."""
        others = [other for other in self.batches if other is not batch]
        for other in others:
            other.dismiss_helpers()
        if not any(other.has_sentences for other in others):
            invitation = next(self._invitations)
            batch.team.invitation[0] = invitation
            for helper, thread in enumerate(self._threads, start=1):
                thread.submit(batch.run_helper, helper, invitation)
        try:
            yield
        finally:
            batch.dismiss_helpers()

    def close(self) -> None:
        for thread in self._threads:
            thread.shutdown()
