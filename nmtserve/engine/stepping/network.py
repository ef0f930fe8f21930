"""What the scheduler needs of a network. A network only computes: it knows rows and cells, but no sentences."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from nmtserve.engine.stepping.model.description import Model
from nmtserve.engine.stepping.search.records import State


class Room(NamedTuple):
    """How much the sentences of one lane may reserve in one batch."""

    hypotheses: int = 0
    cells: int = 0


class Capacity(NamedTuple):
    """The size and the habits of one batch. Each lane has its own room, so that neither waits for the other."""

    small: Room
    bulk: Room
    joining_tokens: int  # in one step, unless one sentence has more: the others wait while they are encoded
    report_steps: int  # the most steps for which a sentence that has ended waits for others to end too

    @property
    def hypotheses(self) -> int:
        return self.small.hypotheses + self.bulk.hypotheses

    @property
    def cells(self) -> int:
        return self.small.cells + self.bulk.cells

    def joining_rows(self, longest: int) -> int:
        """Return the most source tokens in a step, which is also the most forced tokens."""
        return max(self.joining_tokens, longest)


class Network(Protocol):
    model: Model
    compute_type: str
    screened_pairs: frozenset[tuple[str, str]]  # the languages whose jobs may say `may_screen`

    def capacities(self, replicas: int) -> list[Capacity]:
        """Return the batches that suit the device, each of which gets a thread."""

    def stepper(self, capacity: Capacity, state: State) -> Callable[[], None]:
        """Allocate all that a batch needs, and return a function that steps it for as long as `begin_step` asks.

        The function is compiled and leaves the GIL alone throughout, as taking that back can cost more than a step.
        """

    def close(self) -> None: ...
