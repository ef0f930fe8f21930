"""Runs calls side by side, so that they succeed or fail together."""

import asyncio
from collections.abc import Awaitable, Iterable


async def gather_or_cancel[T](calls: Iterable[Awaitable[T]]) -> list[T]:
    """Return the results of all calls, in order. If one fails, cancel the others."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
