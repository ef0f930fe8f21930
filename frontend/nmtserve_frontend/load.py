"""How a frontend process notices that it is overloaded, or no longer needed."""

import asyncio
import math
import time
from collections.abc import Callable, Sized

from sanic import HTTPResponse, Request

TICK_SECONDS = 0.25
BUSY_SHARE = 0.6  # of a core
SHED_SHARE = 1 / 8  # of its connections, in each tick
IDLE_SECONDS = 60


class LoadWatcher:
    """Measures this process's use of the CPU, and sheds connections while it is high.

    Clients keep their connections, so a busy process closes some. An idler one is quicker to accept them again.
    """

    def __init__(self, on_busy: Callable[[], None], on_idle: Callable[[], None] | None = None) -> None:
        self._on_busy = on_busy
        self._on_idle = on_idle
        self._connections_to_close = 0
        self._last_used = time.monotonic()

    def after_reply(self, request: Request, response: HTTPResponse) -> None:
        """Note that the process is in use, and close this connection if some are to be shed."""
        self._last_used = time.monotonic()
        if self._connections_to_close and request.stream:
            self._connections_to_close -= 1
            request.stream.keep_alive = False  # type: ignore[attr-defined]

    async def watch(self, connections: Sized) -> None:
        """Call `on_busy` in each busy tick. After a long idle time, call `on_idle`, if there is one, and return."""
        while True:
            cpu_share = await measure_cpu_share()
            # One client's large request gains nothing from another process.
            if cpu_share > BUSY_SHARE and len(connections) > 1:
                self._connections_to_close = math.ceil(SHED_SHARE * len(connections))
                self._on_busy()
                continue

            self._connections_to_close = 0
            is_idle = not connections and time.monotonic() > self._last_used + IDLE_SECONDS
            if is_idle and self._on_idle:
                self._on_idle()
                return


async def measure_cpu_share() -> float:
    """Wait for one tick, and return the share of it for which the event loop's thread was running."""
    wall_start = time.monotonic()
    cpu_start = time.thread_time()
    await asyncio.sleep(TICK_SECONDS)
    return (time.thread_time() - cpu_start) / (time.monotonic() - wall_start)
