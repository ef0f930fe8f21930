"""Python's handle on the compiled search. No method loops over sentences in Python."""

import numpy as np

from nmtserve.engine.stepping.arrays import Indices
from nmtserve.engine.stepping.jit import entry_point
from nmtserve.engine.stepping.network import Capacity, Network
from nmtserve.engine.stepping.search.lifecycle import NewSentences, abort_sentences, add_sentences
from nmtserve.engine.stepping.search.results import DoneSentences, allocate_results, collect_results, measure_results
from nmtserve.engine.stepping.search.state import JOB, allocate_state


class Batch:
    """The sentences that one thread is decoding.

    Compiled code checks no bounds: the caller keeps its sentences within the capacity, and gives each a batch slot.
    """

    def __init__(self, network: Network, capacity: Capacity) -> None:
        model = network.model
        state = allocate_state(
            batch_slots=capacity.hypotheses,
            kv_slots=capacity.kv_slots,
            max_positions=model.max_positions,
            vocabulary_size=model.tokens.target_count,
        )
        self._state = state
        self._control = state.control[0]
        self._control["end_token"] = model.tokens.end
        self._control["special_tokens"] = model.tokens.special_count
        self._control["leading_special_tokens"] = model.tokens.leading_special_count
        self._control["prefill_tokens"] = capacity.prefill_tokens
        self._control["report_steps"] = capacity.report_steps
        self._run_steps = network.build_step_loop(capacity, state)

        # These calls are brief, and keep the GIL rather than wait for it again. The examples only give their types.
        indices = np.zeros(0, np.int32)
        self._add = entry_point(add_sentences, state, NewSentences(np.zeros(0, JOB), indices, indices))
        self._abort = entry_point(abort_sentences, state, indices)
        self._measure_results = entry_point(measure_results, state)
        self._collect_results = entry_point(collect_results, state, allocate_results(0, 0, 0, 0))

    @property
    def is_empty(self) -> bool:
        return not self._control["active_count"]

    @property
    def scheduled_count(self) -> int:
        """The number of sentences in the latest step."""
        return int(self._control["scheduled_count"])

    def add(self, sentences: NewSentences) -> None:
        self._add(self._state, sentences)

    def abort(self, batch_slots: Indices) -> None:
        """End these sentences without a result, unless they are done already."""
        self._abort(self._state, batch_slots)

    def abort_all(self) -> None:
        self.abort(self._state.active[: self._control["active_count"]])

    def run(self, most_steps: int) -> None:
        """Step until a report is due, the batch is interrupted, or all sentences are done."""
        self._control["steps_left"] = most_steps
        self._run_steps()

    def interrupt(self) -> None:
        """Make `run` return after its current step. Any thread may call this."""
        self._control["is_interrupted"] = True

    def clear_interrupt(self) -> None:
        self._control["is_interrupted"] = False

    def take_done(self) -> DoneSentences | None:
        """Remove the sentences that are done and return their results, or None if there are none."""
        done_count = self._control["done_count"]
        if not done_count:
            return None
        done = allocate_results(done_count, *self._measure_results(self._state))
        self._collect_results(self._state, done)
        return done

    def take_report(self) -> bool:
        """Tell whether the results so far should be announced now, and if so start the wait for the next report."""
        control = self._control
        is_due = control["report_is_due"] or (control["has_unreported_results"] and self.is_empty)
        if not is_due:
            return False
        control["report_is_due"] = False
        control["has_unreported_results"] = False
        control["unreported_steps"] = 0
        return True
