"""What is known of a model on one Triton, and the one function that changes it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from nmtserve.contract.errors import Unavailable
from nmtserve.contract.replies import Description

# From the most hopeful to the least.
State = Literal["ready", "loading", "recovering", "unloaded", "failed", "unavailable"]
STATES = get_args(State)


class ModelStatus(NamedTuple):
    state: State = "loading"
    description: Description | None = None  # outlives an unload, so that its pairs are still known
    error: str | None = None  # why its last load failed


class Answered(NamedTuple):
    description: Description
    is_new: bool = False  # it has just been loaded


class LoadFailed(NamedTuple):
    reason: str | None  # None where Triton no longer says
    old_one_serves: bool = False


Event = Answered | LoadFailed | Literal["load started", "seen loading", "unloaded", "died", "lost contact"]


def after(status: ModelStatus, event: Event) -> ModelStatus:
    match event:
        case Answered(description, is_new):
            return ModelStatus("ready", description, None if is_new else status.error)
        case LoadFailed(reason, old_one_serves):
            return ModelStatus("ready" if old_one_serves else "failed", status.description, reason or status.error)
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
    """One Triton, or all as one."""

    models: Mapping[str, ModelStatus] = {}
    error: str | None = "Triton cannot be reached."  # why it cannot be used

    def not_served(self, name: str) -> Unavailable:
        status = self.models.get(name)
        if self.error or status is None:
            return Unavailable(self.error or "No model is loaded.")
        if status.state == "failed":
            return Unavailable(f"The model {name} failed to load: {status.error}")
        return Unavailable(f"The model {name} is {status.state}.")


def combined(views: list[TritonStatus]) -> TritonStatus:
    """Each model as it is where it is best off."""
    everywhere = [item for view in views for item in view.models.items()]
    everywhere.sort(key=lambda item: (item[0], -STATES.index(item[1].state), item[1].description is not None))
    errors = [view.error for view in views] or [TritonStatus().error]
    return TritonStatus(dict(everywhere), None if None in errors else errors[0])
