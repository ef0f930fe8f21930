"""The two ways to translate that documents are timed by: one request, and the `nmtserve translate` command."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import click

from benchmarks.contestants import RunningServer


async def time_request(server: RunningServer, sentences: list[str]) -> float:
    """Return the seconds that the sentences take in one request."""
    started = time.perf_counter()
    await server.translate(sentences)
    return time.perf_counter() - started


@asynccontextmanager
async def translate_command(
    server: RunningServer, source: Path, output: Path, *flags: str
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Start `nmtserve translate` into German. At the end of the block, wait for it and check that it succeeded."""
    arguments = ["translate", str(source), "--to=de", f"--url={server.url}", f"--output={output}", *flags]
    command = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "nmtserve", *arguments, stderr=asyncio.subprocess.DEVNULL
    )
    yield command
    if await command.wait():
        raise click.ClickException(f"{source.name} could not be translated.")
