"""Sends work to one Triton, and fails that work when the model's process dies."""

import asyncio
from collections import defaultdict

from nmtserve.contract import tensors
from nmtserve_frontend.cluster.binary_tensors import Outputs
from nmtserve_frontend.cluster.connection import Connection, Inference, ModelDied
from nmtserve_frontend.cluster.merger import Merger, can_share_a_call
from nmtserve_frontend.cluster.state import TritonStatus

CALL_OVERHEAD_BYTES = 20  # so that even a call with no text counts as load


class Replica:
    """One Triton, with the calls that it is working on."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.status = TritonStatus()
        self.bytes_in_flight = 0  # of text
        self._unmerged_calls: dict[str, set[asyncio.Task[Outputs]]] = defaultdict(set)  # by model
        self._mergers: dict[tuple[str, str], Merger] = {}  # by model and version

    def serves(self, name: str) -> bool:
        return name in self.status.models and self.status.models[name].state == "ready"

    def update(self, status: TritonStatus) -> None:
        """Record the Triton's status, and fail the calls that a dead process held, as Triton never answers them."""
        self.status = status
        for name, calls in self._unmerged_calls.items():
            while calls and self._has_died(name):
                calls.pop().cancel()
        for (name, _), merger in self._mergers.items():
            if self._has_died(name):
                merger.fail_all(model_died)

    async def infer(self, call: Inference) -> Outputs:
        size = sum(map(len, call.inputs[tensors.TEXT.name])) + CALL_OVERHEAD_BYTES
        self.bytes_in_flight += size
        try:
            if can_share_a_call(call):
                return await self._merger_for(call.model, call.version).infer(call)
            return await self._infer_unmerged(call)
        finally:
            self.bytes_in_flight -= size

    async def close(self) -> None:
        self.update(TritonStatus())
        await self.connection.close()

    def _has_died(self, name: str) -> bool:
        return name not in self.status.models or self.status.models[name].state in ("recovering", "unavailable")

    def _merger_for(self, model: str, version: str) -> Merger:
        if (model, version) not in self._mergers:
            self._mergers[model, version] = Merger(self.connection, model, version)
        return self._mergers[model, version]

    async def _infer_unmerged(self, call: Inference) -> Outputs:
        """Send a call in a task of its own, which `update` can cancel."""
        calls = self._unmerged_calls[call.model]
        task = asyncio.create_task(self.connection.infer(call))
        calls.add(task)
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
