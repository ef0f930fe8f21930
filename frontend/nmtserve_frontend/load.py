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


class Load:
    """Clients keep their connections, so a busy process closes some. An idler one is quicker to accept them again."""

    def __init__(self, on_busy: Callable[[], None], on_idle: Callable[[], None] | None = None) -> None:
        self._on_busy, self._on_idle = on_busy, on_idle
        self._to_close = 0
        self._last_used = time.monotonic()

    def after_reply(self, request: Request, response: HTTPResponse) -> None:
        self._last_used = time.monotonic()
        if self._to_close and request.stream:
            self._to_close -= 1
            request.stream.keep_alive = False  # type: ignore[attr-defined]

    async def watch(self, connections: Sized) -> None:
        while True:
            started, used = time.monotonic(), time.thread_time()
            await asyncio.sleep(TICK_SECONDS)
            share = (time.thread_time() - used) / (time.monotonic() - started)
            # One client's large request gains nothing from another process.
            is_busy = share > BUSY_SHARE and len(connections) > 1
            self._to_close = math.ceil(SHED_SHARE * len(connections)) if is_busy else 0
            if is_busy:
                self._on_busy()
            elif self._on_idle and not connections and time.monotonic() > self._last_used + IDLE_SECONDS:
                self._on_idle()
                return
