"""What a run tells its user."""

from collections import Counter
from collections.abc import Callable, Iterable

from nmtserve.cli.run.folders import is_for_people
from nmtserve.cli.run.task import COPY, Outcome, OutputState, Task

COUNTED = OutputState.TRANSLATED, OutputState.COPIED, OutputState.UNCHANGED, OutputState.LEFT_ALONE, OutputState.FAILED
COUNTED_BY_A_CHECK = (
    OutputState.MISSING,
    OutputState.STALE,
    OutputState.UNCHANGED,
    OutputState.LEFT_ALONE,
    OutputState.FAILED,
)
OMITTED_IF_NONE = OutputState.UNCHANGED, OutputState.LEFT_ALONE
LISTED_BY_NAME = OutputState.LEFT_ALONE, OutputState.MISSING, OutputState.STALE
FAILURES = OutputState.FAILED, OutputState.MISSING, OutputState.STALE


class Summary:
    """Tells errors at once, and collects all else for the end of the run."""

    def __init__(self, say: Callable[[str], object], has_many_outputs: bool, only_checks: bool) -> None:
        self._say = say
        self._has_many_outputs = has_many_outputs
        self._only_checks = only_checks
        self._states: Counter[OutputState] = Counter()
        self._entries: Counter[str] = Counter()
        self._review_lines: list[str] = []
        self._output_lines: list[str] = []

    @property
    def is_success(self) -> bool:
        return not any(self._states[state] for state in FAILURES)

    def add(self, task: Task, outcome: Outcome) -> None:
        self._states[outcome.state] += 1
        if outcome.state is OutputState.FAILED:
            self._say(with_colons("Error", task.source_label, outcome.remark))
        elif outcome.state in LISTED_BY_NAME:
            self._output_lines.append(with_colons(outcome.state.value.capitalize(), task.output_label, outcome.remark))
        elif task.format == COPY and is_for_people(task.source) and not task.is_in_place:
            self._output_lines.append(f"Copied, not translated: {task.output_label}")

        heading = "Needs review" if task.record or outcome.entries else "Warning"
        output_name = f"{task.output_label}, " if self._has_many_outputs else ""
        self._review_lines += [f"{heading}: {output_name}{review}" for review in outcome.reviews]
        self._review_lines += [f"Note: {output_name}{note}" for note in outcome.notes]
        if outcome.entries:
            entries = outcome.entries
            self._entries.update(translated=entries.translated, kept=entries.kept, reviews=len(outcome.reviews))

    def tell(self, remarks: Iterable[str]) -> None:
        """Print it all, after the remarks about files that had no task."""
        for line in (*remarks, *self._review_lines, *self._output_lines):
            self._say(line)
        if self._has_many_outputs or self._only_checks:
            states = COUNTED_BY_A_CHECK if self._only_checks else COUNTED
            shown = [state for state in states if self._states[state] or state not in OMITTED_IF_NONE]
            self._say(", ".join(f"{self._states[state]} {state.value}" for state in shown) + ".")
        if self._entries and not self._only_checks:
            self._say("Entries: {translated} translated, {kept} kept, {reviews} need review.".format(**self._entries))


def with_colons(*parts: str) -> str:
    return ": ".join(filter(None, parts))
