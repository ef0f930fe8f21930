"""All Tritons as one: work goes to the least busy."""

from collections.abc import Mapping
from typing import Protocol

from nmtserve.contract.errors import Unavailable
from nmtserve_frontend.cluster.binary_tensors import Outputs
from nmtserve_frontend.cluster.connection import Connection, Inference
from nmtserve_frontend.cluster.replica import Replica
from nmtserve_frontend.cluster.state import TritonStatus, combined

MOST_ATTEMPTS = 3  # a request that kills its model must not go on to kill them all


class Management(Protocol):
    """For one model, or for all."""

    async def reload(self, name: str | None) -> None: ...

    async def unload(self, name: str | None) -> None: ...


class Cluster:
    """It is told how things stand, by the manager or by the process that has the manager."""

    def __init__(self, secret: str | None) -> None:
        self.view = TritonStatus()
        self.replicas: dict[str, Replica] = {}  # by URL
        self._secret = secret

    @property
    def views(self) -> Mapping[str, TritonStatus]:
        return {url: replica.view for url, replica in self.replicas.items()}

    def show(self, url: str, view: TritonStatus) -> None:
        if url not in self.replicas:
            self.replicas[url] = Replica(Connection(url, self._secret))
        self.replicas[url].show(view)
        self.view = combined([*self.views.values()])

    async def drop(self, url: str) -> None:
        replica = self.replicas.pop(url)
        self.view = combined([*self.views.values()])
        await replica.close()

    async def infer(self, call: Inference) -> Outputs:
        untried, error = [*self.replicas.values()], None
        for _ in range(MOST_ATTEMPTS):
            if not (serving := [replica for replica in untried if replica.serves(call.model)]):
                break
            replica = min(serving, key=lambda replica: replica.busy)
            untried.remove(replica)
            try:
                return await replica.infer(call)
            except Unavailable as failure:
                error = failure
        raise error or self.view.not_served(call.model)
