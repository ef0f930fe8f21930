"""Finds the Tritons, gives each a keeper, and sends load and unload to all."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from urllib.parse import SplitResult, urlsplit

from nmtserve.contract.errors import InvalidInput, NotFound, Unavailable
from nmtserve_frontend.cluster.cluster import Cluster
from nmtserve_frontend.cluster.keeper import Keeper
from nmtserve_frontend.cluster.state import TritonStatus

DISCOVERY_SCHEME = "dns"  # dns://name:port stands for every address of that name, as of a headless service
DISCOVERY_SECONDS = 2
DEFAULT_PORTS = {"http": 8000, "https": 443, DISCOVERY_SCHEME: 8000}


def parse_url(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme in DEFAULT_PORTS and parts.hostname:
            return parts if parts.port else parts._replace(netloc=f"{parts.netloc}:{DEFAULT_PORTS[parts.scheme]}")
    raise InvalidInput(f"{url!r} is not a Triton URL such as http://host:8000 or dns://service:8000.")


class Manager:
    def __init__(self, urls: Sequence[str], cluster: Cluster, on_change: Callable[[], None]) -> None:
        self._urls = [parse_url(url) for url in urls]
        self._cluster, self._on_change = cluster, on_change
        self._unloaded: set[str] = set()
        self._keepers: dict[str, Keeper] = {}
        self._changing = asyncio.Lock()

    async def run(self) -> None:
        """Until cancelled."""
        found: dict[SplitResult, list[str]] = {}
        try:
            while True:
                for name in self._urls:
                    with suppress(OSError):  # a failed look-up keeps the addresses we had
                        found[name] = await addresses(name)
                present = {url for urls in found.values() for url in urls}
                for url in present - self._keepers.keys():
                    self._show(url, TritonStatus())
                    connection = self._cluster.replicas[url].connection
                    self._keepers[url] = Keeper(connection, self._unloaded, partial(self._show, url))
                for url in self._keepers.keys() - present:
                    if not self._cluster.replicas[url].busy:
                        await self._drop(url)
                await asyncio.sleep(DISCOVERY_SECONDS)
        finally:
            await asyncio.gather(*map(self._drop, [*self._keepers]))

    async def reload(self, name: str | None) -> None:
        async with self._changing:
            chosen = await self._choose(name)
            self._unloaded.difference_update(name for _, name in chosen)
            await all_of(keeper.reload(name) for keeper, name in chosen)

    async def unload(self, name: str | None) -> None:
        async with self._changing:
            chosen = await self._choose(name)
            self._unloaded.update(name for _, name in chosen)
            await all_of(keeper.unload(name) for keeper, name in chosen)

    def _show(self, url: str, view: TritonStatus) -> None:
        self._cluster.show(url, view)
        self._on_change()

    async def _drop(self, url: str) -> None:
        await self._keepers.pop(url).close()
        await self._cluster.drop(url)
        self._on_change()

    async def _choose(self, wanted: str | None) -> list[tuple[Keeper, str]]:
        """Also unloads what has left the repository. A Triton that is down catches up when it returns."""
        if error := self._cluster.view.error:
            raise Unavailable(error)
        keepers = [keeper for keeper in self._keepers.values() if not keeper.view.error]
        was_known = wanted in self._cluster.view.models
        await all_of(keeper.drop_removed(wanted) for keeper in keepers)
        known = [(keeper, name) for keeper in keepers for name in sorted(await keeper.list_models())]
        chosen = [(keeper, name) for keeper, name in known if wanted in (None, name)]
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
        return [f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}"]
    records = await asyncio.get_running_loop().getaddrinfo(url.hostname, url.port, type=socket.SOCK_STREAM)
    hosts = [str(record[4][0]) for record in records]
    # A dual-stack service lists each replica twice.
    return [f"http://{host}:{url.port}" for host in [h for h in hosts if ":" not in h] or [f"[{h}]" for h in hosts]]
