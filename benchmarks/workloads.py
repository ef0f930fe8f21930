"""Closed-loop clients. Each workload has lines of its own, so that no cache helps, apart from `repeats`."""

import asyncio
import time
from collections.abc import Callable, Iterator
from statistics import median, quantiles

from benchmarks.contestants import Translate

CLIENTS = 64
LONE_SHARE = 10  # one client sends this many times fewer sentences
REPEATS = 10
Figures = dict[str, float]


class Workloads:
    def __init__(self, lines: list[str], size: int) -> None:
        # Every nth line, so that each workload gets the same mix of lengths and subjects.
        self._crowd, self._bulk, self._background, single = (
            lines[n :: max(len(lines) // size, 4)][:size] for n in range(4)
        )
        self._lone, self._foreground = single[::LONE_SHARE], single[1::2]
        self.translations: dict[str, str] = {}  # of the crowd's and the bulk request's lines

    async def lone(self, translate: Translate) -> Figures:
        return percentiles("lone", await one_by_one(translate, iter(self._lone), {}))

    async def crowd(self, translate: Translate) -> Figures:
        lines, started = iter(self._crowd), time.perf_counter()
        clients = await asyncio.gather(*(one_by_one(translate, lines, self.translations) for _ in range(CLIENTS)))
        rate = len(self._crowd) / (time.perf_counter() - started)
        return {"crowd /s": rate, **percentiles("crowd", [seconds for client in clients for seconds in client])}

    async def repeats(self, translate: Translate) -> Figures:
        """The crowd's lines again and again. A server with a cache is left with all that lies outside its engine."""
        lines, started = iter(self._crowd * REPEATS), time.perf_counter()
        await asyncio.gather(*(one_by_one(translate, lines, {}) for _ in range(CLIENTS)))
        return {"repeats /s": REPEATS * len(self._crowd) / (time.perf_counter() - started)}

    async def bulk(self, translate: Translate) -> Figures:
        return {"bulk /s": await at_once(translate, self._bulk, self.translations)}

    async def mixed(self, translate: Translate) -> Figures:
        background = asyncio.ensure_future(at_once(translate, self._background, {}))
        await asyncio.sleep(0.1)
        latencies = await one_by_one(translate, iter(self._foreground), {}, background.done)
        return {"mixed bulk /s": await background, **percentiles("mixed", latencies)}


async def one_by_one(
    translate: Translate, lines: Iterator[str], results: dict[str, str], stop: Callable[[], bool] = lambda: False
) -> list[float]:
    latencies = []
    for line in lines:
        started = time.perf_counter()
        [results[line]] = await translate([line])
        latencies.append(time.perf_counter() - started)
        if stop():
            break
    return latencies


async def at_once(translate: Translate, lines: list[str], results: dict[str, str]) -> float:
    started = time.perf_counter()
    results.update(zip(lines, await translate(lines), strict=True))
    return len(lines) / (time.perf_counter() - started)


def percentiles(name: str, seconds: list[float]) -> Figures:
    p95 = quantiles(seconds, n=20, method="inclusive")[-1] if len(seconds) > 1 else seconds[0]
    return {f"{name} p50 ms": 1000 * median(seconds), f"{name} p95 ms": 1000 * p95}
