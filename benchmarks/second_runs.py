"""A site of Markdown pages, translated and then kept up to date: python -m benchmarks.second_runs FILE

FILE has a sentence on each line. Each time includes the command's start.
"""

import asyncio
import re
import sys
import time
from itertools import batched, cycle, islice
from pathlib import Path

import click
from tabulate import tabulate

from benchmarks import contestants
from benchmarks.benchmark import wait_until_ready
from benchmarks.contestants import Arena, Running
from benchmarks.files import EXISTING, read_lines
from benchmarks.starter_arena import starter_arena

PAGES, PARAGRAPHS = 2000, 10
SMALL_PAGES, SMALL_PARAGRAPHS = 300, 3
SENTENCES = re.compile(r"^nmtserve_model_sentences_total\S* (\S+)$", re.M)
METRICS_SECONDS = 1  # the model publishes them now and then

Row = tuple[str, float, int]


def write_site(folder: Path, sentences: list[str], paragraphs: int) -> None:
    for number, page in enumerate(batched(sentences, paragraphs)):
        path = folder / f"part{number // 100}" / f"page{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join(page) + "\n", encoding="utf-8")


async def sentences_so_far(arena: Arena, server: Running) -> int:
    await asyncio.sleep(METRICS_SECONDS)
    async with arena.session.get(f"{server.url}/metrics") as response:
        return int(sum(map(float, SENTENCES.findall(await response.text()))))


async def timed_run(label: str, arena: Arena, server: Running, site: Path, *flags: str) -> Row:
    arguments = "translate", str(site), "--to=de", f"--url={server.url}", f"--output={site}-de", *flags
    before, started = await sentences_so_far(arena, server), time.perf_counter()
    command = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "nmtserve", *arguments, stderr=asyncio.subprocess.DEVNULL
    )
    if await command.wait():
        raise click.ClickException(f"{site.name} could not be translated.")
    seconds = time.perf_counter() - started
    return label, seconds, await sentences_so_far(arena, server) - before


async def measure(lines: list[str]) -> list[Row]:
    async with starter_arena() as arena:
        small, large = arena.scratch / "small", arena.scratch / "large"
        sentences = lines[: SMALL_PAGES * SMALL_PARAGRAPHS]
        write_site(small, sentences, SMALL_PARAGRAPHS)
        async with contestants.nmtserve(arena, "rest") as server:
            await wait_until_ready(server, arena)
            before, started = await sentences_so_far(arena, server), time.perf_counter()
            await server.translate(sentences)
            seconds = time.perf_counter() - started
            rows = [("Their sentences in one request", seconds, await sentences_so_far(arena, server) - before)]
        async with contestants.nmtserve(arena, "rest") as server:
            await wait_until_ready(server, arena)
            rows.insert(0, await timed_run(f"{SMALL_PAGES} pages, the first time", arena, server, small))
            # These repeat the sentences, so that the cache makes their first run short.
            write_site(large, [*islice(cycle(sentences), PAGES * PARAGRAPHS)], PARAGRAPHS)
            await timed_run("", arena, server, large)
            rows.append(await timed_run(f"{PAGES:,} pages with nothing to do", arena, server, large))
            rows.append(await timed_run("The same with `--check`", arena, server, large, "--check"))
            page = large / "part0" / "page0.md"
            page.write_text(page.read_text(encoding="utf-8").replace(sentences[1], lines[-1]), encoding="utf-8")
            rows.append(await timed_run("The same with one changed paragraph", arena, server, large))
        return rows


@click.command(help=__doc__)
@click.argument("file", type=EXISTING)
def main(file: Path) -> None:
    rows = asyncio.run(measure([*dict.fromkeys(filter(None, read_lines(file)))]))
    click.echo(tabulate(rows, ["", "Seconds", "Sentences sent"], "github", floatfmt=".1f", intfmt=","))


if __name__ == "__main__":
    main()
