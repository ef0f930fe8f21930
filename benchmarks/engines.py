"""Both engines beside tuned CTranslate2, with no server: python -m benchmarks.engines FILE [VERSION_FOLDER]...

It times the given models, or else the starter, on FILE's lines. Then it times random weights in the shapes of OPUS-MT
and NLLB-600M, where each output is forced to its source's length and all use a full beam of 2. All run on the GPU if
there is one.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import click
from ctranslate2.specs import Activation
from sacrebleu.metrics import CHRF
from tabulate import tabulate

from benchmarks import decoders
from benchmarks.decoders import Decode, Trial
from benchmarks.files import EXISTING, read_parallel
from benchmarks.random_models import NEVER, random_spec, save
from nmtserve.config.model import FORMAT_VERSION, WEIGHTS_FOLDER, Languages, ModelConfig, read_config
from nmtserve.engine.codec import Codec
from nmtserve.engine.device import choose_device
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.stepping.model.architecture import read_model
from nmtserve.engine.stepping.model.screen import read_screen
from nmtserve.models.starter import NAME, ensure_starter
from nmtserve.translation.interpreter import tune_interpreter

SHAPES: dict[str, dict[str, Any]] = {
    "OPUS-MT": {"width": 512, "heads": 8, "inner": 2048, "layers": (6, 6), "targets": 58_101}
    | {"pre_norm": False, "activation": Activation.SWISH},
    "NLLB-600M": {"width": 1024, "heads": 16, "inner": 4096, "layers": (12, 12), "targets": 256_206},
}
RANDOM_CONFIG = ModelConfig(
    format_version=FORMAT_VERSION, source="en", target="de", languages=Languages({}, {}), preprocess=()
)
FORCED_LENGTHS = (16, 24, 32, 40)
BULK_SENTENCES = {"cpu": 256, "cuda": 8192}
LONE_SENTENCES = 16


class Timing(NamedTuple):
    rate: float  # sentences per second in bulk
    lone_ms: float
    outputs: list[list[str]]


@click.command(help=__doc__)
@click.argument("file", type=EXISTING)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--reference", type=EXISTING, help="FILE's translation into the models' default target, for chrF.")
@click.option("--size", type=click.IntRange(1), help="Sentences in bulk: 256 on a CPU and 8,192 on a GPU.")
def main(file: Path, folders: tuple[Path, ...], reference: Path | None, size: int | None) -> None:
    size = size or BULK_SENTENCES[choose_device(RANDOM_CONFIG).kind]
    lines = read_parallel(file, *filter(None, [reference]))
    lines = list(islice(cycle(lines[:: len(lines) // size or 1]), size))
    with tempfile.TemporaryDirectory() as scratch:
        if not folders:
            ensure_starter(Path(scratch))
        for folder in folders or [Path(scratch, NAME, "1")]:
            time_real_model(folder, [line[0] for line in lines], [line[1] for line in lines] if reference else None)
    for name, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as scratch:
            weights = save(random_spec(**shape, sources=size + 64, end_bias=NEVER), Path(scratch))
            report(f"{name}, random", compare(Trial(RANDOM_CONFIG, weights, forced_jobs(size), is_forced=True)), {})


def time_real_model(folder: Path, lines: list[str], references: list[str] | None) -> None:
    config = read_config(folder)
    codec = Codec(config, folder / WEIGHTS_FOLDER)
    before, after, start = codec.frame(config)
    sources = [(*before, *codec.source.encode(line).pieces, *after) for line in lines]
    screen = read_screen(read_model(folder / WEIGHTS_FOLDER, codec.source_vocabulary, codec.target_vocabulary, 64))
    search = Search(may_screen=screen is not None and (config.source, config.target) in screen.pairs)
    jobs = [Job(source, start, min(3 * len(source), 256), search) for source in sources]
    timings = compare(Trial(config, folder / WEIGHTS_FOLDER, jobs, is_forced=False))
    scores = {}
    if references:
        scored = len(set(lines))  # repetitions would add nothing
        metric = CHRF(references=[references[:scored]])
        for label, timing in timings.items():
            texts = [codec.target.decode(pieces[len(start) :]).text for pieces in timing.outputs[:scored]]
            scores[label] = metric.corpus_score(texts, None).score
    report(folder.resolve().parent.name, timings, scores)


def forced_jobs(count: int) -> list[Job]:
    lengths = islice(cycle(FORCED_LENGTHS), count)
    sources = [tuple(f"s{first + place}" for place in range(length)) for first, length in enumerate(lengths)]
    return [Job(source, (), len(source), Search(2)) for source in sources]


def compare(trial: Trial) -> dict[str, Timing]:
    return {label: measure(decoder, trial.jobs) for label, decoder in contestants(trial)}


def contestants(trial: Trial) -> Iterator[tuple[str, AbstractContextManager[Decode]]]:
    yield "stepping engine", decoders.stepping_engine(trial)
    yield "ctranslate2 engine", decoders.ctranslate2_engine(trial)
    for tuning in decoders.tunings(trial):
        yield str(tuning), decoders.plain_ctranslate2(trial, tuning)


def measure(decoder: AbstractContextManager[Decode], jobs: list[Job]) -> Timing:
    with decoder as decode:
        tune_interpreter()
        decode(jobs[: len(jobs) // 4 + 1])  # so that every replica has its buffers
        lone_seconds = []
        for job in jobs[:LONE_SENTENCES]:
            started = time.perf_counter()
            decode([job])
            lone_seconds.append(time.perf_counter() - started)
        started = time.perf_counter()
        outputs = decode(jobs)
        return Timing(len(jobs) / (time.perf_counter() - started), 1000 * median(lone_seconds), outputs)


def report(model: str, timings: dict[str, Timing], scores: dict[str, float]) -> None:
    ours, *others = timings.values()
    rows = [[label, timing.rate, timing.lone_ms, scores.get(label)] for label, timing in timings.items()]
    bulk_lead = ours.rate / max(timing.rate for timing in others)
    lone_lead = min(timing.lone_ms for timing in others) / ours.lone_ms
    rows.append(["The first's lead over the best other", bulk_lead, lone_lead, None])
    headers = [model, "bulk /s", "lone p50 ms", "chrF"]
    click.echo(tabulate(rows, headers, "github", floatfmt=("", ",.1f", ",.1f", ".2f")) + "\n")


if __name__ == "__main__":
    main()
