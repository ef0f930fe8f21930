"""What the queue and the rest of the model need of an engine."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from nmtserve.engine.lane import Lane, QueuedJob
from nmtserve.engine.numbering import Outcome
from nmtserve.engine.statistics import Statistics


class PendingJobs(NamedTuple):
    """The queue as an engine sees it. It is for the event loop's thread only."""

    small: Lane
    bulk: Lane
    report: Callable[[QueuedJob, Outcome], None]  # to be called as each job ends
    statistics: Statistics


class Engine(Protocol):
    """A decoder that takes jobs from the queue whenever it has room for them."""

    name: str
    compute_type: str
    screened_pairs: frozenset[tuple[str, str]]  # the languages whose searches may say `may_screen`
    failure: Exception | None  # of its device, from which only a new process recovers

    def doubt_threshold(self, target: str) -> float:
        """Return the doubt beyond which a result of the quick search is worth a second decode with a beam."""

    def take(self, work: PendingJobs) -> None:
        """Start the waiting jobs that there is room for, and more as those end. Called when new ones are waiting."""

    def drop(self, entry: QueuedJob) -> None:
        """Stop work, if possible, on a job that has started and that nobody waits for any more."""

    def longest_running(self) -> float:
        """Return for how many seconds the slowest thread has been in its current call."""

    def close(self) -> None:
        """Stop the engine's threads."""
