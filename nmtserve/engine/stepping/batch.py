"""The sentences that one thread is decoding. No method loops over them in Python."""

import numpy as np

from nmtserve.engine.stepping.arrays import Indices
from nmtserve.engine.stepping.jit import entry_point
from nmtserve.engine.stepping.network import Capacity, Network
from nmtserve.engine.stepping.search import membership
from nmtserve.engine.stepping.search.membership import RESULT, Arrivals, Endings
from nmtserve.engine.stepping.search.records import JOB, allocate_state


class Batch:
    """Compiled code checks no bounds: the caller keeps its sentences within the capacity, and gives each a slot."""

    def __init__(self, network: Network, capacity: Capacity) -> None:
        model = network.model
        state = allocate_state(capacity.hypotheses, capacity.cells, model.longest, model.tokens.target_count)
        self._state = state
        self._progress = state.progress[0]
        self._progress["end_token"] = model.tokens.end
        self._progress["tokens_before"] = model.tokens.before
        self._progress["tokens_added"] = model.tokens.added
        self._progress["joining_tokens"] = capacity.joining_tokens
        self._progress["report_steps"] = capacity.report_steps
        self._run = network.stepper(capacity, state)
        # These are brief, and keep the GIL rather than wait for it again.
        self._join = entry_point(membership.join, state, Arrivals(np.zeros(0, JOB), state.present, state.present))
        self._stop = entry_point(membership.stop, state, state.present)
        self._measure_endings = entry_point(membership.measure_endings, state)
        self._leave = entry_point(membership.leave, state, allocate_endings(0, 0, 0, 0))

    @property
    def is_empty(self) -> bool:
        return not self._progress["present"]

    @property
    def turn_size(self) -> int:
        """How many sentences the latest step had."""
        return int(self._progress["turn"])

    def join(self, arrivals: Arrivals) -> None:
        self._join(self._state, arrivals)

    def stop(self, slots: Indices) -> None:
        self._stop(self._state, slots)

    def stop_all(self) -> None:
        self.stop(self._state.present[: self._progress["present"]])

    def run(self, most_steps: int) -> None:
        """Step until a report is due, there is news, or all sentences are over."""
        self._progress["steps_left"] = most_steps
        self._run()

    def set_news(self, has_news: bool) -> None:
        """With news, `run` returns after its current step. Any thread may call this."""
        self._progress["has_news"] = has_news

    def take_endings(self) -> Endings | None:
        """Remove the sentences that are over, if there are any."""
        if not (sentences := self._progress["leaving"]):
            return None
        endings = allocate_endings(sentences, *self._measure_endings(self._state))
        self._leave(self._state, endings)
        return endings

    def take_report(self) -> bool:
        """Tell whether the endings so far should be announced now, and if so begin to wait for the next."""
        progress = self._progress
        if not (progress["report_is_due"] or (progress["has_unreported_endings"] and self.is_empty)):
            return False
        progress["report_is_due"] = progress["has_unreported_endings"] = False
        progress["unreported_steps"] = 0
        return True


def allocate_endings(sentences: int, results: int, tokens: int, weights: int) -> Endings:
    return Endings(
        slots=np.empty(sentences, np.int32),
        result_counts=np.empty(sentences, np.int32),
        results=np.empty(results, RESULT),
        tokens=np.empty(tokens, np.int32),
        attention=np.empty(weights, np.uint16),
    )
