"""All Tritons as one: work goes to the least busy."""

from collections.abc import Mapping
from typing import Protocol

from nmtserve.contract.errors import Unavailable
from nmtserve_frontend.cluster.binary_tensors import Outputs
from nmtserve_frontend.cluster.connection import Connection, Inference
from nmtserve_frontend.cluster.replica import Replica
from nmtserve_frontend.cluster.state import TritonStatus, combine_statuses

MOST_ATTEMPTS = 3  # a request that kills its model must not go on to kill them all


class Management(Protocol):
    """Loads and unloads the named model, or all models if the name is None."""

    async def reload(self, name: str | None) -> None: ...

    async def unload(self, name: str | None) -> None: ...


class Cluster:
    """The replicas and their combined status.

    It polls nothing itself. The manager updates it, directly or from the process that has the manager.
    """

    def __init__(self, secret: str | None) -> None:
        self.status = TritonStatus()
        self.replicas: dict[str, Replica] = {}  # by URL
        self._secret = secret

    @property
    def replica_statuses(self) -> Mapping[str, TritonStatus]:
        return {url: replica.status for url, replica in self.replicas.items()}

    def update(self, url: str, status: TritonStatus) -> None:
        """Record a Triton's status, and connect to it if it is new."""
        if url not in self.replicas:
            self.replicas[url] = Replica(Connection(url, self._secret))
        self.replicas[url].update(status)
        self._recombine()

    async def drop(self, url: str) -> None:
        """Stop using a Triton, and fail the calls that it still has."""
        replica = self.replicas.pop(url)
        self._recombine()
        await replica.close()

    async def infer(self, call: Inference) -> Outputs:
        """Send a call to the least busy replica that serves its model, and to another if that one is unavailable."""
        untried = list(self.replicas.values())
        last_error = None
        for _ in range(MOST_ATTEMPTS):
            serving = [replica for replica in untried if replica.serves(call.model)]
            if not serving:
                break
            replica = min(serving, key=lambda replica: replica.bytes_in_flight)
            untried.remove(replica)
            try:
                return await replica.infer(call)
            except Unavailable as error:
                last_error = error
        raise last_error or self.status.not_served(call.model)

    def _recombine(self) -> None:
        self.status = combine_statuses([replica.status for replica in self.replicas.values()])
