"""What a run tells its user."""

from collections import Counter
from collections.abc import Callable, Iterable

from nmtserve.cli.run.folders import is_for_people
from nmtserve.cli.run.task import COPY, Outcome, OutputState, Task

ALWAYS_COUNTED = OutputState.TRANSLATED, OutputState.COPIED, OutputState.FAILED
COUNTED = OutputState.TRANSLATED, OutputState.COPIED, OutputState.UNCHANGED, OutputState.LEFT_ALONE, OutputState.FAILED
COUNTED_BY_A_CHECK = (
    OutputState.MISSING,
    OutputState.STALE,
    OutputState.UNCHANGED,
    OutputState.LEFT_ALONE,
    OutputState.FAILED,
)
NAMED = OutputState.LEFT_ALONE, OutputState.MISSING, OutputState.STALE


class Summary:
    def __init__(self, say: Callable[[str], object], has_many_outputs: bool, only_checks: bool) -> None:
        self._say, self._has_many_outputs, self._only_checks = say, has_many_outputs, only_checks
        self._states: Counter[OutputState] = Counter()
        self._entries: Counter[str] = Counter()
        self._reviews: list[str] = []
        self._named: list[str] = []

    @property
    def is_success(self) -> bool:
        return not any(self._states[state] for state in (OutputState.FAILED, OutputState.MISSING, OutputState.STALE))

    def add(self, task: Task, outcome: Outcome) -> None:
        self._states[outcome.state] += 1
        if outcome.state is OutputState.FAILED:
            self._say(": ".join(filter(None, ("Error", task.source_label, outcome.remark))))
        elif outcome.state in NAMED:
            self._named.append(
                ": ".join(filter(None, (outcome.state.value.capitalize(), task.output_label, outcome.remark)))
            )
        elif task.format == COPY and is_for_people(task.source) and not task.is_in_place:
            self._named.append(f"Copied, not translated: {task.output_label}")
        kind = "Needs review" if task.record or outcome.entries else "Warning"
        prefix = f"{task.output_label}, " if self._has_many_outputs else ""
        self._reviews += (f"{kind}: {prefix}{review}" for review in outcome.reviews)
        if outcome.entries:
            self._entries.update(outcome.entries._asdict() | {"reviews": len(outcome.reviews)})

    def tell(self, remarks: Iterable[str]) -> None:
        """The remarks are about files that had no task."""
        for line in (*remarks, *self._reviews, *self._named):
            self._say(line)
        if self._has_many_outputs or self._only_checks:
            states = COUNTED_BY_A_CHECK if self._only_checks else COUNTED
            shown = [state for state in states if self._states[state] or state in (*ALWAYS_COUNTED, *NAMED[1:])]
            self._say(", ".join(f"{self._states[state]} {state.value}" for state in shown) + ".")
        if self._entries and not self._only_checks:
            self._say("Entries: {translated} translated, {kept} kept, {reviews} need review.".format(**self._entries))
