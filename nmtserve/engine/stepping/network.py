"""What the engine needs of a network. A network only computes: it knows rows and KV slots, but no sentences."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from nmtserve.engine.stepping.exchange import RowCounts
from nmtserve.engine.stepping.model.description import ModelDescription
from nmtserve.engine.stepping.search.state import SearchState


class LaneBudget(NamedTuple):
    """How much the sentences of one lane may reserve in one batch."""

    hypotheses: int = 0
    kv_slots: int = 0


class Capacity(NamedTuple):
    """The limits of one batch. Each lane has a budget of its own, so that neither waits for the other."""

    small: LaneBudget
    bulk: LaneBudget
    prefill_tokens: int  # in one step, unless one sentence has more: running sentences wait while they are encoded
    report_steps: int  # the most steps for which a sentence that is done waits to be reported along with others

    @property
    def hypotheses(self) -> int:
        return self.small.hypotheses + self.bulk.hypotheses

    @property
    def kv_slots(self) -> int:
        return self.small.kv_slots + self.bulk.kv_slots

    def max_rows(self, max_positions: int) -> RowCounts:
        """Return the most rows that a step can have. Its prefill can be all sources, or all forced prefixes."""
        prefill_rows = max(self.prefill_tokens, max_positions)
        return RowCounts(encoder=prefill_rows, decoder=prefill_rows + self.hypotheses, hypotheses=self.hypotheses)


class Network(Protocol):
    """A model's weights on a device, and the code that computes a step with them."""

    model: ModelDescription
    compute_type: str
    screened_pairs: frozenset[tuple[str, str]]  # the languages whose jobs may say `may_screen`

    def capacities(self, replicas: int) -> list[Capacity]:
        """Return the batches that suit the device, each of which gets a thread."""

    def build_step_loop(self, capacity: Capacity, state: SearchState) -> Callable[[], None]:
        """Allocate all that a batch needs, and return a function that steps it for as long as `begin_step` asks.

        The function is compiled and leaves the GIL alone throughout, as taking that back can cost more than a step.
        """

    def close(self) -> None: ...
