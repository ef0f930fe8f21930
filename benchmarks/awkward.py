"""Legal requests that are as awkward as can be, beside a client that sends small ones: python -m benchmarks.awkward

Each pattern is repeated to 200,000 and to 2,000,000 characters. Its sentences repeat, so the engine has little to do.
"""

import asyncio
import io
import itertools
import json
import time
from typing import Any

import click
from tabulate import tabulate

from benchmarks import contestants
from benchmarks.benchmark import wait_until_ready
from benchmarks.contestants import Arena, Running
from benchmarks.memory import Memory
from benchmarks.starter_arena import starter_arena

SIZES = 200_000, 2_000_000
HTML = {"format": "html"}
WORD = "internationalise"
SPELLINGS = [
    "".join(letters) for letters in itertools.islice(itertools.product(*zip(WORD.upper(), WORD, strict=True)), 20_000)
]
LONG_TERM = " ".join("a" * 128)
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
    "case variants of a term": (f"{WORD[0].upper()}{WORD[1:]} ", {"glossary": dict.fromkeys(SPELLINGS[::2], "x")}),
    "a term of 128 words": (f"{LONG_TERM}\n", {"glossary": {LONG_TERM: LONG_TERM.upper()}}),
    "overlapping terms": ("a ", {"glossary": {"a " * n: "b" for n in range(1, 128)}}),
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


@click.command(help=__doc__)
@click.option("--only", type=click.Choice([*PATTERNS]), multiple=True, help="Run just these. May be repeated.")
def main(only: tuple[str, ...]) -> None:
    async def run() -> list[list[Any]]:
        rows = []
        async with starter_arena() as arena:
            for name in only or PATTERNS:
                async with contestants.nmtserve(arena, "rest") as server:
                    await wait_until_ready(server, arena)
                    (short, *_), long = [await measure(arena, server, size, *PATTERNS[name]) for size in SIZES]
                rows.append([name, short, *long])
                click.echo(rows[-1], err=True)
        return rows

    rows = asyncio.run(run())
    headers = ["", "200 kB, s", "2 MB, s", "Slowest small request, s", "Memory, MB", "Status"]
    click.echo(tabulate(rows, headers, "github", floatfmt=".1f", intfmt=","))


async def measure(
    arena: Arena, server: Running, size: int, unit: str, config: dict[str, Any]
) -> tuple[float, float, int, int]:
    body = json.dumps(
        {"src": [{"text": unit * (size // len(unit))}], "options": {"config": config}}, ensure_ascii=False
    )

    async def send() -> int:
        async with arena.session.post(f"{server.url}/translate", data=io.BytesIO(body.encode())) as response:
            while await response.content.readany():
                pass
            return response.status

    started, slowest = time.perf_counter(), 0.0
    async with Memory(server.process.pid) as memory:
        large = asyncio.create_task(send())
        for number in itertools.count(size):
            asked = time.perf_counter()
            await server.translate([f"Train {number} is late."])
            slowest = max(slowest, time.perf_counter() - asked)
            if (await asyncio.wait([large], timeout=0.1))[0]:
                break
    return round(time.perf_counter() - started, 2), round(slowest, 2), round(memory.peak_mb), large.result()


if __name__ == "__main__":
    main()
