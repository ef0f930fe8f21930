"""Where a benchmark of nmtserve alone runs."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp

from benchmarks.contestants import Arena
from nmtserve.models.starter import ensure_starter


@asynccontextmanager
async def starter_arena() -> AsyncIterator[Arena]:
    """The starter into German, in a folder that is removed afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        ensure_starter(models := Path(scratch, "models"))
        async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as session:
            yield Arena(models, "de", Path(scratch), session)
