"""A site of Markdown pages, translated and then kept up to date: python -m benchmarks.second_runs FILE

FILE has a sentence on each line. Each time includes the command's start.
"""

import asyncio
import re
import time
from itertools import batched, cycle, islice
from pathlib import Path
from typing import NamedTuple

import click
from tabulate import tabulate

from benchmarks.arena import Arena, starter_arena
from benchmarks.contestants import RunningServer, ready_nmtserve
from benchmarks.files import EXISTING_FILE, read_lines
from benchmarks.timing import time_request, translate_command

SMALL_PAGES = 300
SMALL_PARAGRAPHS = 3  # on each page; a paragraph is one sentence
LARGE_PAGES = 2000
LARGE_PARAGRAPHS = 10
PAGES_PER_FOLDER = 100
SENTENCES_METRIC = re.compile(r"^nmtserve_model_sentences_total\S* (\S+)$", re.MULTILINE)
METRICS_SECONDS = 1  # the model publishes them now and then


class RunCost(NamedTuple):
    """How long a run took, and how many sentences reached the model."""

    seconds: float
    sentences: int


def write_site(folder: Path, sentences: list[str], paragraphs_per_page: int) -> None:
    for number, page in enumerate(batched(sentences, paragraphs_per_page)):
        path = folder / f"part{number // PAGES_PER_FOLDER}" / f"page{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join(page) + "\n", encoding="utf-8")


async def sentences_so_far(arena: Arena, server: RunningServer) -> int:
    """Return how many sentences the model has been sent, from the server's metrics."""
    await asyncio.sleep(METRICS_SECONDS)
    async with arena.session.get(f"{server.url}/metrics") as response:
        metrics = await response.text()
    return int(sum(float(count) for count in SENTENCES_METRIC.findall(metrics)))


async def run_request(arena: Arena, server: RunningServer, sentences: list[str]) -> RunCost:
    before = await sentences_so_far(arena, server)
    seconds = await time_request(server, sentences)
    return RunCost(seconds, await sentences_so_far(arena, server) - before)


async def run_command(arena: Arena, server: RunningServer, site: Path, *flags: str) -> RunCost:
    before = await sentences_so_far(arena, server)
    started = time.perf_counter()
    async with translate_command(server, site, Path(f"{site}-de"), *flags) as command:
        await command.wait()
    seconds = time.perf_counter() - started
    return RunCost(seconds, await sentences_so_far(arena, server) - before)


async def measure(lines: list[str]) -> dict[str, RunCost]:
    """Return the cost of each run, by its label."""
    sentences = lines[: SMALL_PAGES * SMALL_PARAGRAPHS]
    async with starter_arena() as arena:
        small_site = arena.scratch / "small"
        write_site(small_site, sentences, SMALL_PARAGRAPHS)
        async with ready_nmtserve(arena) as server:
            one_request = await run_request(arena, server, sentences)

        async with ready_nmtserve(arena) as server:
            first_time = await run_command(arena, server, small_site)

            # These pages repeat the sentences, so that the cache makes their first run short.
            large_site = arena.scratch / "large"
            write_site(large_site, list(islice(cycle(sentences), LARGE_PAGES * LARGE_PARAGRAPHS)), LARGE_PARAGRAPHS)
            await run_command(arena, server, large_site)
            unchanged = await run_command(arena, server, large_site)
            checked = await run_command(arena, server, large_site, "--check")

            page = large_site / "part0" / "page0.md"
            page.write_text(page.read_text(encoding="utf-8").replace(sentences[1], lines[-1]), encoding="utf-8")
            changed = await run_command(arena, server, large_site)

    return {
        f"{SMALL_PAGES} pages, the first time": first_time,
        "Their sentences in one request": one_request,
        f"{LARGE_PAGES:,} pages with nothing to do": unchanged,
        "The same with `--check`": checked,
        "The same with one changed paragraph": changed,
    }


@click.command(help=__doc__)
@click.argument("file", type=EXISTING_FILE)
def main(file: Path) -> None:
    distinct_lines = list(dict.fromkeys(line for line in read_lines(file) if line))
    costs = asyncio.run(measure(distinct_lines))
    rows = [(label, cost.seconds, cost.sentences) for label, cost in costs.items()]
    click.echo(tabulate(rows, ["", "Seconds", "Sentences sent"], "github", floatfmt=".1f", intfmt=","))


if __name__ == "__main__":
    main()
