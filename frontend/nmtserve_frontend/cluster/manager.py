"""Finds the Tritons, gives each a reconciler, and sends loads and unloads to all of them."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from urllib.parse import SplitResult, urlsplit

from nmtserve.contract.errors import InvalidInput, NotFound, Unavailable
from nmtserve_frontend.cluster.cluster import Cluster
from nmtserve_frontend.cluster.reconciler import Reconciler
from nmtserve_frontend.cluster.state import TritonStatus

DISCOVERY_SCHEME = "dns"  # dns://name:port stands for every address of that name, as of a headless service
DISCOVERY_SECONDS = 2
DEFAULT_PORTS = {"http": 8000, "https": 443, DISCOVERY_SCHEME: 8000}


class Manager:
    """Keeps the cluster up to date, and carries out an operator's loads and unloads."""

    def __init__(self, urls: Sequence[str], cluster: Cluster, on_change: Callable[[], None]) -> None:
        self._configured_urls = [parse_url(url) for url in urls]
        self._cluster = cluster
        self._on_change = on_change
        self._unloaded: set[str] = set()  # the models that an operator does not want served
        self._reconcilers: dict[str, Reconciler] = {}  # by URL
        self._changing = asyncio.Lock()

    async def run(self) -> None:
        """Follow the Tritons as they come and go, until cancelled."""
        resolved: dict[SplitResult, list[str]] = {}
        try:
            while True:
                for configured in self._configured_urls:
                    with suppress(OSError):  # a failed look-up keeps the addresses we had
                        resolved[configured] = await resolve(configured)
                present = {url for urls in resolved.values() for url in urls}

                for url in present - self._reconcilers.keys():
                    self._add(url)
                for url in self._reconcilers.keys() - present:
                    if not self._cluster.replicas[url].bytes_in_flight:
                        await self._drop(url)
                await asyncio.sleep(DISCOVERY_SECONDS)
        finally:
            await asyncio.gather(*[self._drop(url) for url in self._reconcilers])

    async def reload(self, name: str | None) -> None:
        async with self._changing:
            chosen = await self._choose_models(name)
            self._unloaded.difference_update(model for _, model in chosen)
            await run_all(reconciler.reload(model) for reconciler, model in chosen)

    async def unload(self, name: str | None) -> None:
        async with self._changing:
            chosen = await self._choose_models(name)
            self._unloaded.update(model for _, model in chosen)
            await run_all(reconciler.unload(model) for reconciler, model in chosen)

    def _add(self, url: str) -> None:
        self._update(url, TritonStatus())
        connection = self._cluster.replicas[url].connection
        self._reconcilers[url] = Reconciler(connection, self._unloaded, on_change=partial(self._update, url))

    def _update(self, url: str, status: TritonStatus) -> None:
        self._cluster.update(url, status)
        self._on_change()

    async def _drop(self, url: str) -> None:
        await self._reconcilers.pop(url).close()
        await self._cluster.drop(url)
        self._on_change()

    async def _choose_models(self, wanted: str | None) -> list[tuple[Reconciler, str]]:
        """Return the wanted model, or all, on each Triton. First unload those that have left the repository.

        A Triton that is down is left out, and catches up when it returns.
        """
        if error := self._cluster.status.error:
            raise Unavailable(error)
        reachable = [reconciler for reconciler in self._reconcilers.values() if not reconciler.status.error]
        was_known = wanted in self._cluster.status.models
        await run_all(reconciler.drop_removed(wanted) for reconciler in reachable)

        known: list[tuple[Reconciler, str]] = []
        for reconciler in reachable:
            known += [(reconciler, name) for name in sorted(await reconciler.list_models())]
        chosen = [(reconciler, name) for reconciler, name in known if wanted in (None, name)]
        if wanted and not chosen and not was_known:
            names = sorted({name for _, name in known})
            raise NotFound(f"There is no model {wanted!r}. The models are: {', '.join(names)}.")
        return chosen


async def run_all(changes: Iterable[Awaitable[None]]) -> None:
    """Run every change to its end, even if one fails, and then raise the first failure."""
    for failure in await asyncio.gather(*changes, return_exceptions=True):
        if failure:
            raise failure


def parse_url(url: str) -> SplitResult:
    """Parse a Triton's URL, filling in the scheme and the port if they are left out."""
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme in DEFAULT_PORTS and parts.hostname:
            if parts.port:
                return parts
            return parts._replace(netloc=f"{parts.netloc}:{DEFAULT_PORTS[parts.scheme]}")
    raise InvalidInput(f"{url!r} is not a Triton URL such as http://host:8000 or dns://service:8000.")


async def resolve(url: SplitResult) -> list[str]:
    """Return the URL of each Triton that a configured URL stands for."""
    if url.scheme != DISCOVERY_SCHEME:
        return [f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}"]

    records = await asyncio.get_running_loop().getaddrinfo(url.hostname, url.port, type=socket.SOCK_STREAM)
    addresses = [str(socket_address[0]) for *_, socket_address in records]
    # A dual-stack service lists each replica twice, so IPv6 counts only where there is no IPv4.
    ipv4_hosts = [address for address in addresses if ":" not in address]
    hosts = ipv4_hosts or [f"[{address}]" for address in addresses]
    return [f"http://{host}:{url.port}" for host in hosts]
