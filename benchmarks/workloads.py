"""Closed-loop clients. Each workload has lines of its own, so that no cache helps, apart from `repeats`."""

import asyncio
import time
from collections.abc import Callable, Iterator
from statistics import median, quantiles

from benchmarks.contestants import Translate

CLIENTS = 64
LINE_SETS = 4  # for the crowd, the bulk request, the request in the background, and single clients
LONE_SHARE = 10  # one client sends this many times fewer sentences
REPEATS = 10
HEAD_START_SECONDS = 0.1  # of the large request, in `mixed`

Figures = dict[str, float]


class Workloads:
    """The ways of sending lines to a server. Each method runs one, and returns its figures by their names."""

    def __init__(self, lines: list[str], size: int) -> None:
        # Every nth line, so that each workload gets the same mix of lengths and subjects.
        stride = max(len(lines) // size, LINE_SETS)
        line_sets = [lines[first::stride][:size] for first in range(LINE_SETS)]
        self._crowd, self._bulk, self._background, for_single_clients = line_sets
        self._lone = for_single_clients[::LONE_SHARE]
        self._foreground = for_single_clients[1::2]
        self.translations: dict[str, str] = {}  # of the crowd's and the bulk request's lines

    def has_all_translations(self) -> bool:
        """Tell whether both `crowd` and `bulk` have run."""
        return len(self.translations) == len(self._crowd) + len(self._bulk)

    async def lone(self, translate: Translate) -> Figures:
        """Send a line at a time from one client."""
        latencies = await send_one_by_one(translate, iter(self._lone), translations={})
        return percentiles("lone", latencies)

    async def crowd(self, translate: Translate) -> Figures:
        """Send a line at a time from each of many clients."""
        started = time.perf_counter()
        latencies = await send_from_crowd(translate, self._crowd, self.translations)
        rate = len(self._crowd) / (time.perf_counter() - started)
        return {"crowd /s": rate, **percentiles("crowd", latencies)}

    async def repeats(self, translate: Translate) -> Figures:
        """Send the crowd's lines again and again. A server with a cache is left with all that is outside its engine."""
        lines = self._crowd * REPEATS
        started = time.perf_counter()
        await send_from_crowd(translate, lines, translations={})
        return {"repeats /s": len(lines) / (time.perf_counter() - started)}

    async def bulk(self, translate: Translate) -> Figures:
        """Send one large request."""
        return {"bulk /s": await send_at_once(translate, self._bulk, self.translations)}

    async def mixed(self, translate: Translate) -> Figures:
        """Send a line at a time from one client, for as long as a large request runs."""
        background = asyncio.create_task(send_at_once(translate, self._background, translations={}))
        await asyncio.sleep(HEAD_START_SECONDS)
        latencies = await send_one_by_one(translate, iter(self._foreground), translations={}, stop=background.done)
        return {"mixed bulk /s": await background, **percentiles("mixed", latencies)}


async def send_one_by_one(
    translate: Translate, lines: Iterator[str], translations: dict[str, str], stop: Callable[[], bool] = lambda: False
) -> list[float]:
    """Send a request for each line, record its answer in `translations`, and return the seconds that each took."""
    latencies = []
    for line in lines:
        started = time.perf_counter()
        [translations[line]] = await translate([line])
        latencies.append(time.perf_counter() - started)
        if stop():
            break
    return latencies


async def send_from_crowd(translate: Translate, lines: list[str], translations: dict[str, str]) -> list[float]:
    """Share the lines among many clients that send them one by one, and return the seconds that each line took."""
    unsent = iter(lines)
    by_client = await asyncio.gather(*(send_one_by_one(translate, unsent, translations) for _ in range(CLIENTS)))
    return [latency for latencies in by_client for latency in latencies]


async def send_at_once(translate: Translate, lines: list[str], translations: dict[str, str]) -> float:
    """Send the lines in one request, record the answers in `translations`, and return the lines per second."""
    started = time.perf_counter()
    translations.update(zip(lines, await translate(lines), strict=True))
    return len(lines) / (time.perf_counter() - started)


def percentiles(name: str, seconds: list[float]) -> Figures:
    p95 = quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]
    return {f"{name} p50 ms": 1000 * median(seconds), f"{name} p95 ms": 1000 * p95}
