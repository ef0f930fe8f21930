"""nmtserve and its peers in turn, on the same model and the same sentences."""

import asyncio
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import aiohttp
import click
from sacrebleu.metrics import CHRF
from tritonclient.utils import InferenceServerException

from benchmarks import contestants, report
from benchmarks.contestants import Arena, Running
from benchmarks.files import EXISTING, read_parallel
from benchmarks.memory import Memory
from benchmarks.workloads import Figures, Workloads
from nmtserve.models.starter import ensure_starter


class Contestant(NamedTuple):
    label: str
    start: Callable[[Arena], AbstractAsyncContextManager[Running]]
    workloads: tuple[str, ...] = ("lone", "crowd", "bulk", "mixed")


START_SECONDS = 120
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
@click.argument("file", type=EXISTING)
@click.option(
    "--to", "target", type=click.Choice(["de", "fr", "ro"], case_sensitive=False), default="de", show_default=True
)
@click.option("--reference", type=EXISTING, help="FILE's translation, for chrF.")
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
    references = {row[0]: row[-1] for row in read_parallel(file, *filter(None, [reference]))}
    if len(references) < 4 * size:
        raise click.ClickException(f"{file} has {len(references)} distinct lines; --size {size} needs {4 * size}.")
    for peer in contestants.PEER_PACKAGES.keys() & (only or CONTESTANTS):
        contestants.peer_programs(peer)

    async def run_rounds(scratch: Path) -> report.Results:
        results: report.Results = defaultdict(lambda: defaultdict(list))
        connector, no_timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout()
        async with aiohttp.ClientSession(connector=connector, timeout=no_timeout) as session:
            arena = Arena(scratch / "models", target, scratch, session)
            click.echo(f"On {arena.device.kind}, with {arena.device.replicas} replicas.\n")
            for number in range(1, rounds + 1):
                for contestant in (CONTESTANTS[name] for name in only or CONTESTANTS):
                    click.echo(f"Round {number}: {contestant.label}", err=True)
                    workloads = Workloads([*references], size)
                    figures = await measure(contestant, arena, workloads)
                    # chrF compares only over the same lines.
                    if reference and len(translations := workloads.translations) == 2 * size:
                        wanted = [[references[line] for line in translations]]
                        figures["chrF"] = CHRF().corpus_score([*translations.values()], wanted).score
                    for figure, value in figures.items():
                        results[contestant.label][figure].append(value)
        return results

    with tempfile.TemporaryDirectory() as scratch:
        ensure_starter(Path(scratch, "models"))
        results = asyncio.run(run_rounds(Path(scratch)))
    click.echo(report.tables(results))
    report.chart(results, chart)


async def measure(contestant: Contestant, arena: Arena, workloads: Workloads) -> Figures:
    """The server starts afresh, with an empty cache."""
    started = time.perf_counter()
    async with contestant.start(arena) as server:
        await wait_until_ready(server, arena)
        figures = {"ready s": time.perf_counter() - started}
        async with Memory(server.process.pid) as memory:
            for name in contestant.workloads:
                figures |= await getattr(workloads, name)(server.translate)
    return figures | {"memory MB": memory.peak_mb}


async def wait_until_ready(server: Running, arena: Arena) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not await answers(server):
        if server.process.returncode is not None or time.monotonic() > deadline:
            raise click.ClickException(f"The server did not start:\n{(arena.scratch / 'log').read_text()[-2000:]}")
        await asyncio.sleep(0.05)


async def answers(server: Running) -> bool:
    with suppress(aiohttp.ClientError, InferenceServerException, ValueError):
        return bool(await server.translate(["Are you there?"]))
    return False


if __name__ == "__main__":
    main(prog_name="scripts/benchmark")
