import asyncio
from collections.abc import Awaitable, Iterable


async def together[T](calls: Iterable[Awaitable[T]]) -> list[T]:
    """If one fails, the others are called off."""
    tasks = [asyncio.ensure_future(call) for call in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
