"""The stepping decoder beside plain CTranslate2, with no server: python -m benchmarks.engines FILE [VERSION_FOLDER]...

It times the given models, such as model_repository/t5-small/1, on FILE's lines. Then it times random weights in the
shapes of OPUS-MT and NLLB-600M, where each output is forced to its source's length and both engines use a full beam.
"""

import asyncio
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import click
import ctranslate2
from ctranslate2.specs import Activation
from tabulate import tabulate

from benchmarks.files import EXISTING, read_parallel
from benchmarks.random_models import NEVER, random_spec, save
from nmtserve.config.model import WEIGHTS_FOLDER, read_config
from nmtserve.engine.codec import Codec
from nmtserve.engine.cores import count_cores
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.lane import Ticket
from nmtserve.engine.queue import Queue
from nmtserve.engine.statistics import Statistics
from nmtserve.engine.stepping.engine import SteppingEngine
from nmtserve.engine.stepping.network import Network
from nmtserve.engine.vocabulary import read_vocabularies

SHAPES: dict[str, dict[str, Any]] = {
    "OPUS-MT": {"width": 512, "heads": 8, "inner": 2048, "layers": (6, 6), "targets": 58_101}
    | {"pre_norm": False, "activation": Activation.SWISH},
    "NLLB-600M": {"width": 1024, "heads": 16, "inner": 4096, "layers": (12, 12), "targets": 256_206},
}
FORCED_LENGTHS = (16, 24, 32, 40)
BATCH = 32
LONE_SENTENCES = 8


@click.command(help=__doc__)
@click.argument("file", type=EXISTING)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--size", type=click.IntRange(1), default=256, show_default=True, help="Sentences in bulk.")
def main(file: Path, folders: tuple[Path, ...], size: int) -> None:
    lines = [line for (line,) in read_parallel(file)]
    rows = []
    for folder in folders:
        config = read_config(folder)
        codec = Codec(config, folder / WEIGHTS_FOLDER)
        before, after, start = codec.frame(config)
        sources = [(*before, *codec.source.encode(line).pieces, *after) for line in lines[:: len(lines) // size or 1]]
        jobs = [Job(source, start, min(3 * len(source), 256)) for source in sources[:size]]
        rows.append([folder.resolve().parent.name, *compare(folder / WEIGHTS_FOLDER, jobs)])
    # Each batch of CTranslate2's has one length, so it computes no padding.
    lengths = [FORCED_LENGTHS[number % len(FORCED_LENGTHS)] for number in range(size)]
    jobs = [Job(tuple(f"s{n + at}" for at in range(length)), (), length, Search(2)) for n, length in enumerate(lengths)]
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            weights = save(random_spec(**shape, sources=size + 64, end_bias=NEVER), Path(scratch))
            rows.append([f"{name}, random", *compare(weights, jobs, is_forced=True)])
    headers = ["", "bulk /s", "CTranslate2", "lead", "lone p50 ms", "CTranslate2", "lead"]
    click.echo(tabulate(rows, headers, "github", floatfmt=".1f"))


def compare(weights: Path, jobs: list[Job], is_forced: bool = False) -> list[float]:
    cores = count_cores()
    engine = SteppingEngine(Network(weights, *read_vocabularies(weights), 512), cores)
    translator = ctranslate2.Translator(str(weights), compute_type="int8", inter_threads=cores, intra_threads=1)

    async def ours(some: list[Job]) -> None:
        queue, ticket = Queue(engine, 0, Statistics()), Ticket(bulk=len(some) > 1)
        await queue.decode(some, ticket)

    def theirs(some: list[Job]) -> None:
        groups = [[job for job in some if job.limit == length] for length in FORCED_LENGTHS] if is_forced else [some]
        results = [
            translator.translate_batch(
                [job.source for job in group],
                [job.prefix for job in group] if group[0].prefix else None,
                beam_size=2,
                max_batch_size=BATCH,
                max_decoding_length=max(job.limit for job in group),
                asynchronous=True,
            )
            for group in filter(None, groups)
        ]
        for result in (result for group in results for result in group):
            result.result()

    (our_rate, our_ms), (their_rate, their_ms) = (
        measure(lambda some: asyncio.run(ours(some)), jobs),
        measure(theirs, jobs),
    )
    engine.close()
    return [our_rate, their_rate, our_rate / their_rate, our_ms, their_ms, their_ms / our_ms]


def measure(decode: Callable[[list[Job]], None], jobs: list[Job]) -> tuple[float, float]:
    """Sentences per second in bulk, and the median milliseconds for one."""

    def seconds(some: list[Job]) -> float:
        started = time.perf_counter()
        decode(some)
        return time.perf_counter() - started

    lone = median(seconds([job]) for job in jobs[:LONE_SENTENCES])
    return len(jobs) / seconds(jobs), 1000 * lone


if __name__ == "__main__":
    main()
