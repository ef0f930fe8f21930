"""Watching how much memory a server or a command uses."""

import asyncio
from contextlib import suppress
from typing import Self

import psutil

SAMPLE_SECONDS = 0.1


class PeakMemory:
    """The peak of the resident memory of a process and all its descendants together, while the block runs."""

    def __init__(self, pid: int) -> None:
        self._parent = psutil.Process(pid)
        self.peak_mb = 0.0

    async def __aenter__(self) -> Self:
        self._watcher = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._watcher.cancel()

    async def _watch(self) -> None:
        while True:
            with suppress(psutil.NoSuchProcess):
                processes = [self._parent, *self._parent.children(recursive=True)]
                resident_bytes = sum(process.memory_info().rss for process in processes)
                self.peak_mb = max(self.peak_mb, resident_bytes / 2**20)
            await asyncio.sleep(SAMPLE_SECONDS)
