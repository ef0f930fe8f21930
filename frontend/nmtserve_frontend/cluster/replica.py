"""One Triton, as far as it takes to send it work."""

import asyncio
from collections import defaultdict

from nmtserve.contract import tensors
from nmtserve_frontend.cluster.binary_tensors import Outputs
from nmtserve_frontend.cluster.connection import Connection, Inference, ModelDied
from nmtserve_frontend.cluster.merger import Merger, is_small
from nmtserve_frontend.cluster.state import TritonStatus


class Replica:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.view = TritonStatus()
        self.busy = 0  # bytes of text in flight
        self._calls: dict[str, set[asyncio.Task[Outputs]]] = defaultdict(set)
        self._mergers: dict[tuple[str, str], Merger] = {}  # by model and version

    def serves(self, name: str) -> bool:
        return name in self.view.models and self.view.models[name].state == "ready"

    def show(self, view: TritonStatus) -> None:
        """Triton never answers the requests that a dead process held, so they are failed here."""
        self.view = view
        for name, calls in self._calls.items():
            while calls and self._has_died(name):
                calls.pop().cancel()
        for (name, _), merger in self._mergers.items():
            if self._has_died(name):
                merger.fail_all(model_died)

    async def infer(self, call: Inference) -> Outputs:
        size = sum(map(len, call.inputs[tensors.TEXT.name])) + 20
        self.busy += size
        try:
            return await (self._merger(call.model, call.version).infer(call) if is_small(call) else self._alone(call))
        finally:
            self.busy -= size

    async def close(self) -> None:
        self.show(TritonStatus())
        await self.connection.close()

    def _has_died(self, name: str) -> bool:
        return name not in self.view.models or self.view.models[name].state in ("recovering", "unavailable")

    def _merger(self, model: str, version: str) -> Merger:
        if (model, version) not in self._mergers:
            self._mergers[model, version] = Merger(self.connection, model, version)
        return self._mergers[model, version]

    async def _alone(self, call: Inference) -> Outputs:
        calls = self._calls[call.model]
        calls.add(task := asyncio.create_task(self.connection.infer(call)))
        try:
            return await task
        except asyncio.CancelledError:
            if task in calls:  # our caller was cancelled, not the call
                raise
            raise model_died() from None
        finally:
            calls.discard(task)


def model_died() -> ModelDied:
    return ModelDied("The model's process has died; it is being started again.")
