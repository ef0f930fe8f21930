"""What is known of a model on one Triton, and the one function that changes it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from nmtserve.contract.errors import Unavailable
from nmtserve.contract.replies import Description

# From the most hopeful to the least.
State = Literal["ready", "loading", "recovering", "unloaded", "failed", "unavailable"]
STATES = get_args(State)


class ModelStatus(NamedTuple):
    """What is known of one model."""

    state: State = "loading"
    description: Description | None = None  # outlives an unload, so that its pairs are still known
    error: str | None = None  # why its last load failed


class Answered(NamedTuple):
    """The event of a model describing itself, which proves that its process is alive."""

    description: Description
    is_new: bool = False  # it has just been loaded


class LoadFailed(NamedTuple):
    """The event of a failed load."""

    reason: str | None  # None where Triton no longer says
    old_one_serves: bool = False


Event = Answered | LoadFailed | Literal["load started", "seen loading", "unloaded", "died", "lost contact"]


def apply_event(status: ModelStatus, event: Event) -> ModelStatus:
    """Return a model's status after an event."""
    match event:
        case Answered(description, is_new):
            return ModelStatus("ready", description, error=None if is_new else status.error)
        case LoadFailed(reason, old_one_serves):
            state: State = "ready" if old_one_serves else "failed"
            return ModelStatus(state, status.description, error=reason or status.error)
        case "load started" if status.state in ("ready", "recovering"):
            return status  # the old process serves meanwhile, or the load is the recovery
        case "load started" | "seen loading":
            return status._replace(state="loading")
        case "unloaded":
            return status._replace(state="unloaded")
        case "died":
            return status._replace(state="recovering")
        case "lost contact":
            return status._replace(state="unavailable")


class TritonStatus(NamedTuple):
    """What is known of one Triton, or of the whole cluster."""

    models: Mapping[str, ModelStatus] = {}
    error: str | None = "Triton cannot be reached."  # why it cannot be used

    @property
    def is_starting(self) -> bool:
        """Whether Triton does not answer yet, or is still loading a model."""
        return bool(self.error) or any(model.state == "loading" for model in self.models.values())

    def not_served(self, name: str) -> Unavailable:
        """Return the error that says why a model cannot translate."""
        model = self.models.get(name)
        if self.error or model is None:
            return Unavailable(self.error or "No model is loaded.")
        if model.state == "failed":
            return Unavailable(f"The model {name} failed to load: {model.error}")
        return Unavailable(f"The model {name} is {model.state}.")


def combine_statuses(tritons: list[TritonStatus]) -> TritonStatus:
    """Return the cluster's status: each model in the best state that it has on any Triton, in order of name."""
    if not tritons:
        return TritonStatus()

    def by_name_with_best_last(item: tuple[str, ModelStatus]) -> tuple[str, int, bool]:
        name, model = item
        return name, -STATES.index(model.state), model.description is not None

    every_copy = [item for triton in tritons for item in triton.models.items()]
    models = dict(sorted(every_copy, key=by_name_with_best_last))
    is_any_usable = any(triton.error is None for triton in tritons)
    return TritonStatus(models, error=None if is_any_usable else tritons[0].error)
