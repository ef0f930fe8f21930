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
    report: Callable[[QueuedJob, Outcome], None]
    statistics: Statistics


class Engine(Protocol):
    name: str
    compute_type: str
    screened_pairs: frozenset[tuple[str, str]]  # the languages whose searches may say `may_screen`
    failure: Exception | None  # of its device, from which only a new process recovers

    def doubt_threshold(self, target: str) -> float:
        """Beyond this doubt, a result of its quick search is worth a second decode with a beam."""

    def take(self, work: PendingJobs) -> None:
        """Starts the waiting jobs that it has room for, and more as those end. Called when new ones are waiting."""

    def drop(self, entry: QueuedJob) -> None:
        """Stops work on a job that it has started and nobody waits for any more, if it can."""

    def longest_running(self) -> float:
        """For how many seconds a thread has been in one call."""

    def close(self) -> None: ...
