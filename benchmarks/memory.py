import asyncio
from contextlib import suppress

import psutil

SAMPLE_SECONDS = 0.1


class Memory:
    """The peak of the resident memory of a process and all its descendants together, while the block runs."""

    def __init__(self, pid: int) -> None:
        self._parent = psutil.Process(pid)
        self.peak_mb = 0.0

    async def __aenter__(self) -> "Memory":
        self._watcher = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._watcher.cancel()

    async def _watch(self) -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                family = [self._parent, *self._parent.children(recursive=True)]
                self.peak_mb = max(self.peak_mb, sum(process.memory_info().rss for process in family) / 2**20)
            await asyncio.sleep(SAMPLE_SECONDS)
