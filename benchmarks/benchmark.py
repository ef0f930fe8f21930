"""nmtserve and its peers in turn, on the same model and the same sentences."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
from sacrebleu.metrics import CHRF

from benchmarks import contestants, report
from benchmarks.arena import Arena, starter_arena
from benchmarks.contestants import RunningServer, wait_until_ready
from benchmarks.files import EXISTING_FILE, read_with_references
from benchmarks.memory import PeakMemory
from benchmarks.workloads import LINE_SETS, Figures, Workloads


class Contestant(NamedTuple):
    """A server as the tables name it, and the workloads that it runs."""

    label: str
    start: Callable[[Arena], AbstractAsyncContextManager[RunningServer]]
    workloads: tuple[str, ...] = ("lone", "crowd", "bulk", "mixed")  # methods of `Workloads`


UNMIXED = ("lone", "crowd", "repeats", "bulk")
CONTESTANTS = {
    "nmtserve": Contestant("nmtserve", partial(contestants.nmtserve, interface="rest"), (*UNMIXED, "mixed")),
    "plain": Contestant(
        "nmtserve, no alignment", partial(contestants.nmtserve, interface="rest", align=False), UNMIXED
    ),
    "http": Contestant("nmtserve, V2 over HTTP", partial(contestants.nmtserve, interface="http"), UNMIXED),
    "grpc": Contestant("nmtserve, V2 over gRPC", partial(contestants.nmtserve, interface="grpc"), UNMIXED),
    "ctranslate2": Contestant(
        "nmtserve, ctranslate2 engine", partial(contestants.nmtserve, interface="rest", engine="ctranslate2")
    ),
    "mlserver": Contestant("MLServer", contestants.mlserver),
    # It translates a list one item at a time, so a large request would only take minutes to repeat `lone`.
    "libretranslate": Contestant("LibreTranslate", contestants.libretranslate, ("lone", "crowd")),
    "direct": Contestant("CTranslate2", contestants.direct, ("lone", "bulk")),
    "threaded": Contestant("CTranslate2, threaded", partial(contestants.direct, threaded=True), ("lone",)),
}


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.option(
    "--to", "target", type=click.Choice(["de", "fr", "ro"], case_sensitive=False), default="de", show_default=True
)
@click.option("--reference", type=EXISTING_FILE, help="FILE's translation, for chrF.")
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--size", type=click.IntRange(2), default=400, show_default=True, help="Sentences in a workload.")
@click.option("--only", type=click.Choice([*CONTESTANTS]), multiple=True, help="Run just these. May be repeated.")
@click.option("--chart", type=click.Path(dir_okay=False, path_type=Path), default="benchmark.png", show_default=True)
def main(
    file: Path, target: str, reference: Path | None, rounds: int, size: int, only: tuple[str, ...], chart: Path
) -> None:
    """Time nmtserve, MLServer, LibreTranslate and plain CTranslate2 on FILE: English, a sentence per line.

    All use the starter model, on the GPU if there is one. Run nothing else meanwhile.
    """
    references = dict(read_with_references(file, reference))
    lines = list(references)
    if len(lines) < LINE_SETS * size:
        raise click.ClickException(f"{file} has {len(lines)} distinct lines; --size {size} needs {LINE_SETS * size}.")

    names = only or tuple(CONTESTANTS)
    for peer in contestants.PEER_PACKAGES.keys() & names:
        contestants.install_peer(peer)  # now, so that it does not count as the peer's start

    results: report.Results = defaultdict(lambda: defaultdict(list))

    async def run_contestant(contestant: Contestant, arena: Arena) -> None:
        workloads = Workloads(lines, size)
        figures = await measure(contestant, arena, workloads)
        if reference and workloads.has_all_translations():  # chrF compares only over the same lines
            figures["chrF"] = chrf(workloads.translations, references)
        for figure, value in figures.items():
            results[contestant.label][figure].append(value)

    async def run_rounds() -> None:
        async with starter_arena(target) as arena:
            click.echo(f"On {arena.device.kind}, with {arena.device.replicas} replicas.\n")
            for number in range(1, rounds + 1):
                for name in names:
                    click.echo(f"Round {number}: {CONTESTANTS[name].label}", err=True)
                    await run_contestant(CONTESTANTS[name], arena)

    asyncio.run(run_rounds())
    click.echo(report.format_tables(results))
    report.draw_chart(results, chart)


async def measure(contestant: Contestant, arena: Arena, workloads: Workloads) -> Figures:
    """Start the server afresh, with an empty cache, and return the figures of its workloads."""
    started = time.perf_counter()
    async with contestant.start(arena) as server:
        await wait_until_ready(server, arena)
        figures = {"ready s": time.perf_counter() - started}
        async with PeakMemory(server.process.pid) as memory:
            for name in contestant.workloads:
                run_workload = getattr(workloads, name)
                figures |= await run_workload(server.translate)
    figures["memory MB"] = memory.peak_mb
    return figures


def chrf(translations: dict[str, str], references: dict[str, str]) -> float:
    """Return the chrF of the translations. Both mappings are by source line."""
    wanted = [references[line] for line in translations]
    return float(CHRF().corpus_score(list(translations.values()), [wanted]).score)


if __name__ == "__main__":
    main(prog_name="scripts/benchmark")
