"""One Triton, as far as it takes to send it work."""

import asyncio
from collections import defaultdict

from nmtserve.contract import tensors
from nmtserve_frontend.cluster.binary_tensors import Outputs
from nmtserve_frontend.cluster.connection import Connection, Inference, ModelDied
from nmtserve_frontend.cluster.state import View


class Replica:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.view = View()
        self.busy = 0  # bytes of text in flight
        self._calls: dict[str, set[asyncio.Task[Outputs]]] = defaultdict(set)

    def serves(self, name: str) -> bool:
        return name in self.view.models and self.view.models[name].state == "ready"

    def show(self, view: View) -> None:
        """Triton never answers the requests that a dead process held, so they are failed here."""
        self.view = view
        for name, calls in self._calls.items():
            while calls and (name not in view.models or view.models[name].state in ("recovering", "unavailable")):
                calls.pop().cancel()

    async def infer(self, call: Inference) -> Outputs:
        calls, size = self._calls[call.model], sum(map(len, call.inputs[tensors.TEXT.name])) + 20
        calls.add(task := asyncio.create_task(self.connection.infer(call)))
        self.busy += size
        try:
            return await task
        except asyncio.CancelledError:
            if task in calls:  # our caller was cancelled, not the call
                raise
            raise ModelDied("The model's process has died; it is being started again.") from None
        finally:
            calls.discard(task)
            self.busy -= size

    async def close(self) -> None:
        self.show(View())
        await self.connection.close()
