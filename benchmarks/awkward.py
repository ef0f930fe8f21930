"""Legal requests that are as awkward as can be, beside a client that sends small ones: python -m benchmarks.awkward

Each pattern is repeated to 200,000 and to 2,000,000 characters. Its sentences repeat, so the engine has little to do.
Each file is uploaded at a tenth of its size, and then whole.
"""

import asyncio
import io
import itertools
import json
import time
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any, NamedTuple

import aiohttp
import click
from tabulate import tabulate

from benchmarks.arena import Arena, starter_arena
from benchmarks.awkward_files import FILES
from benchmarks.contestants import RunningServer, ready_nmtserve, translate_body
from benchmarks.memory import PeakMemory

SHORT_SIZE = 200_000  # characters
LONG_SIZE = 2_000_000
PAUSE_SECONDS = 0.1  # between small requests


def case_variants(word: str, count: int) -> list[str]:
    """Return the first `count` ways to write the word in capitals and small letters."""
    spellings = itertools.product(*zip(word.upper(), word, strict=True))
    return ["".join(letters) for letters in itertools.islice(spellings, count)]


HTML = {"format": "html"}
WORD = "internationalise"
SPELLINGS = case_variants(WORD, 20_000)[::2]
LONG_TERM = " ".join("a" * 128)
# For each pattern, the text to repeat and the request's settings.
PATTERNS: dict[str, tuple[str, dict[str, Any]]] = {
    "prose": ("The old house by the river has stood empty for years. ", {}),
    "one long sentence": ("the old house and ", {}),
    "lines of a digit": ("1\n", {}),
    "numbers and tabs": ("12\t3.5\t", {}),
    "lines of a letter": ("a\n", {"align": False}),
    "one word": ("a", {}),
    "one dotted name": ("a.b", {}),
    "punctuation": ("!?.", {}),
    "flags": ("🇩🇪    ", {}),
    "placeholders": ("%s ", {}),
    "Chinese": ("我们今天去北京。     \n\n\n     ", {}),
    "case variants of a term": (f"{WORD.capitalize()} ", {"glossary": dict.fromkeys(SPELLINGS, "x")}),
    "a term of 128 words": (f"{LONG_TERM}\n", {"glossary": {LONG_TERM: LONG_TERM.upper()}}),
    "overlapping terms": ("a ", {"glossary": {"a " * words: "b" for words in range(1, 128)}}),
    "wrapped prose": ("The old house by the ri-\nver has stood\n", {}),
    "escaped line breaks": ("The old\\nhouse.\\N", {}),
    "amounts": ("5 million 3 feet $4 ", {}),
    "inflected terms": ("old houses ", {"glossary": {"old house": "Altbau", "house old": "x", "house": "Haus"}}),
    "formulas": ("H<sub>2</sub>O<sup>1</sup> is <a>a</a><b>b</b>. ", HTML),
    "Markdown": ("> The *old* [house](a) and ![a dog](b) `x`\n", {"format": "markdown"}),
    "attributes": ("It <img alt='A dog'> is. ", HTML),
    "paragraphs": ("<p>The <b>old</b> house</p>", HTML),
    "one long paragraph": ("The <b>old house</b> is <i>empty. It</i> is. ", HTML),
    "empty tags": ("<p>1", HTML),
    "entities": ("&amp;&nbsp;", HTML),
    "numeric cells": ("<td>12.5</td>", HTML),
}


class AwkwardResult(NamedTuple):
    """What one awkward request cost."""

    seconds: float
    slowest_small_seconds: float
    memory_mb: int
    status: int


@click.command(help=__doc__)
@click.option("--only", type=click.Choice([*PATTERNS, *FILES]), multiple=True, help="Run just these. May be repeated.")
def main(only: tuple[str, ...]) -> None:
    rows = asyncio.run(measure_all(only or (*PATTERNS, *FILES)))
    headers = ["", "Small, s", "Large, s", "Slowest small request, s", "Memory, MB", "Status"]
    click.echo(tabulate(rows, headers, "github", floatfmt=".1f", intfmt=","))


async def measure_all(names: tuple[str, ...]) -> list[list[Any]]:
    """Return a row for each pattern or file, each measured on a fresh server."""
    rows = []
    async with starter_arena() as arena:
        for name in names:
            async with ready_nmtserve(arena) as server:
                short = await measure(arena, server, name, SHORT_SIZE)
                long = await measure(arena, server, name, LONG_SIZE)
            rows.append([name, short.seconds, *long])
            click.echo(rows[-1], err=True)
    return rows


Sender = Callable[[], Coroutine[Any, Any, int]]  # sends something awkward, and returns its status


def sender_of(arena: Arena, server: RunningServer, name: str, size: int) -> Sender:
    """Return what sends a pattern of `size` characters, or a file in that proportion to the long size."""
    if name in FILES:
        file = FILES[name]
        return partial(send_file, arena, server, file.name, file.write(file.repeats * size // LONG_SIZE))
    unit, config = PATTERNS[name]
    text = unit * (size // len(unit))
    body = json.dumps(translate_body([text], config), ensure_ascii=False)
    return partial(send_request, arena, server, body.encode())


async def send_request(arena: Arena, server: RunningServer, body: bytes) -> int:
    async with arena.session.post(f"{server.url}/translate", data=io.BytesIO(body)) as response:
        while await response.content.readany():
            pass
        return response.status


async def send_file(arena: Arena, server: RunningServer, name: str, data: bytes) -> int:
    """Upload a file by LibreTranslate's route, and download its translation."""
    form = aiohttp.FormData({"source": "en", "target": "de"})
    form.add_field("file", data, filename=name)
    async with arena.session.post(f"{server.url}/translate_file", data=form) as response:
        if not response.ok:
            return response.status
        reply = await response.json()
    async with arena.session.get(reply["translatedFileUrl"]) as response:
        await response.read()
        return response.status


async def measure(arena: Arena, server: RunningServer, name: str, size: int) -> AwkwardResult:
    """Send a pattern or a file, and small requests for as long as it runs."""
    send_large = sender_of(arena, server, name, size)
    slowest = 0.0
    started = time.perf_counter()
    async with PeakMemory(server.process.pid) as memory:
        large = asyncio.create_task(send_large())
        for number in itertools.count(size):  # each sentence is new to the cache
            sent = time.perf_counter()
            await server.translate([f"Train {number} is late."])
            slowest = max(slowest, time.perf_counter() - sent)
            done, _ = await asyncio.wait([large], timeout=PAUSE_SECONDS)
            if done:
                break
    return AwkwardResult(
        seconds=round(time.perf_counter() - started, 2),
        slowest_small_seconds=round(slowest, 2),
        memory_mb=round(memory.peak_mb),
        status=large.result(),
    )


if __name__ == "__main__":
    main()
