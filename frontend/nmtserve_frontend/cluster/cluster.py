"""All Tritons as one: work goes to the least busy, and load and unload go to all."""

import asyncio
import socket
from collections.abc import Awaitable, Iterable, Sequence
from contextlib import suppress
from typing import get_args
from urllib.parse import SplitResult, urlsplit

from nmtserve.contract.errors import InvalidInput, NotFound, Unavailable
from nmtserve_frontend.cluster.connection import Connection, Inference, Outputs
from nmtserve_frontend.cluster.replica import Model, Replica, State

STATES = get_args(State)
DISCOVERY_SCHEME = "dns"  # dns://name:port stands for every address of that name, as of a headless service
DISCOVERY_SECONDS = 2
DEFAULT_PORTS = {"http": 8000, "https": 443, DISCOVERY_SCHEME: 8000}
MOST_ATTEMPTS = 3  # a request that kills its model must not go on to kill them all


def parse_url(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme in DEFAULT_PORTS and parts.hostname:
            return parts if parts.port else parts._replace(netloc=f"{parts.netloc}:{DEFAULT_PORTS[parts.scheme]}")
    raise InvalidInput(f"{url!r} is not a Triton URL such as http://host:8000 or dns://service:8000.")


class Cluster:
    def __init__(self, urls: Sequence[str], secret: str | None) -> None:
        self._urls = [parse_url(url) for url in urls]
        self._secret = secret
        self._unloaded: set[str] = set()
        self._replicas: dict[str, Replica] = {}
        self._changing = asyncio.Lock()

    async def run(self) -> None:
        """Keeps a replica for each address, until cancelled."""
        found: dict[SplitResult, list[str]] = {}
        try:
            while True:
                for url in self._urls:
                    with suppress(OSError):  # a failed look-up keeps the addresses we had
                        found[url] = await addresses(url)
                    for address in {*found.get(url, ())} - self._replicas.keys():
                        connection = Connection(address, self._secret, tls=url.scheme == "https")
                        self._replicas[address] = Replica(connection, self._unloaded)
                for address in self._replicas.keys() - {address for each in found.values() for address in each}:
                    if not self._replicas[address].busy:
                        await self._replicas.pop(address).close()
                await asyncio.sleep(DISCOVERY_SECONDS)
        finally:
            await asyncio.gather(*(replica.close() for replica in self._replicas.values()))

    @property
    def error(self) -> str | None:
        """Why no Triton can be used, if none can."""
        errors = [replica.error for replica in self._replicas.values()]
        return None if None in errors else next(iter(errors), "Triton cannot be reached.")

    @property
    def models(self) -> dict[str, Model]:
        """Each model as it is on the replica where it is best off."""
        everywhere = [model for replica in self._replicas.values() for model in replica.models.values()]
        everywhere.sort(key=lambda model: (model.name, -STATES.index(model.state), model.description is not None))
        return {model.name: model for model in everywhere}

    async def infer(self, call: Inference) -> Outputs:
        untried, error = [*self._replicas.values()], None
        for _ in range(MOST_ATTEMPTS):
            if not (serving := [replica for replica in untried if replica.serves(call.model)]):
                break
            replica = min(serving, key=lambda replica: replica.busy)
            untried.remove(replica)
            try:
                return await replica.infer(call)
            except Unavailable as failure:
                error = failure
        raise error or self.not_served(call.model)

    def not_served(self, name: str) -> Unavailable:
        model = self.models.get(name)
        if self.error or model is None:
            return Unavailable(self.error or "No model is loaded.")
        if model.state == "failed":
            return Unavailable(f"The model {name} failed to load: {model.error}")
        return Unavailable(f"The model {name} is {model.state}.")

    async def reload(self, name: str | None) -> None:
        async with self._changing:
            chosen = await self._choose(name)
            self._unloaded.difference_update(name for _, name in chosen)
            await all_of(replica.reload(name) for replica, name in chosen)

    async def unload(self, name: str | None) -> None:
        async with self._changing:
            chosen = await self._choose(name)
            self._unloaded.update(name for _, name in chosen)
            await all_of(replica.unload(name) for replica, name in chosen)

    async def _choose(self, wanted: str | None) -> list[tuple[Replica, str]]:
        """Also unloads what has left the repository. A replica that is down catches up when it returns."""
        if self.error:
            raise Unavailable(self.error)
        replicas = [replica for replica in self._replicas.values() if not replica.error]
        was_known = wanted in self.models
        await all_of(replica.drop_removed(wanted) for replica in replicas)
        known = [(replica, name) for replica in replicas for name in sorted(await replica.list_models())]
        chosen = [(replica, name) for replica, name in known if wanted in (None, name)]
        if wanted and not chosen and not was_known:
            raise NotFound(f"There is no model {wanted!r}. The models are: {', '.join(sorted({n for _, n in known}))}.")
        return chosen


async def all_of(changes: Iterable[Awaitable[None]]) -> None:
    """One failure does not stop the others."""
    for outcome in await asyncio.gather(*changes, return_exceptions=True):
        if outcome:
            raise outcome


async def addresses(url: SplitResult) -> list[str]:
    if url.scheme != DISCOVERY_SCHEME:
        return [url.netloc + url.path.rstrip("/")]
    records = await asyncio.get_running_loop().getaddrinfo(url.hostname, url.port, type=socket.SOCK_STREAM)
    hosts = [str(record[4][0]) for record in records]
    # A dual-stack service lists each replica twice.
    return [f"{host}:{url.port}" for host in hosts if ":" not in host] or [f"[{host}]:{url.port}" for host in hosts]
