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
from benchmarks.decoders import BEAM, Decode, DecodingTask
from benchmarks.files import EXISTING_FILE, read_with_references
from benchmarks.random_models import NEVER, random_spec, save
from nmtserve.config.model import FORMAT_VERSION, WEIGHTS_FOLDER, Languages, ModelConfig, read_config
from nmtserve.engine.codec import Codec
from nmtserve.engine.device import choose_device
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.stepping.model.architecture import read_model
from nmtserve.engine.stepping.model.screen import read_screen
from nmtserve.models.starter import ensure_starter, starter_folder
from nmtserve.translation.interpreter import tune_interpreter

SHAPES: dict[str, dict[str, Any]] = {
    "OPUS-MT": {
        "width": 512,
        "heads": 8,
        "inner": 2048,
        "layers": (6, 6),
        "targets": 58_101,
        "pre_norm": False,
        "activation": Activation.SWISH,
    },
    "NLLB-600M": {"width": 1024, "heads": 16, "inner": 4096, "layers": (12, 12), "targets": 256_206},
}
RANDOM_CONFIG = ModelConfig(
    format_version=FORMAT_VERSION, source="en", target="de", languages=Languages({}, {}), preprocess=()
)
FORCED_LENGTHS = (16, 24, 32, 40)
SPARE_SOURCE_TOKENS = 64  # a random model has a token for each job to start at, and these for the last job's rest
BULK_SENTENCES = {"cpu": 256, "cuda": 8192}
LONE_SENTENCES = 16
LIMIT_FACTOR = 3  # a real model's output has at most this many times its source's tokens
LONGEST_OUTPUT = 256


class Timing(NamedTuple):
    """One contestant's speed, and what it wrote."""

    rate: float  # sentences per second in bulk
    lone_ms: float
    outputs: list[list[str]]


@click.command(help=__doc__)
@click.argument("file", type=EXISTING_FILE)
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--reference", type=EXISTING_FILE, help="FILE's translation into the models' default target, for chrF.")
@click.option("--size", type=click.IntRange(1), help="Sentences in bulk: 256 on a CPU and 8,192 on a GPU.")
def main(file: Path, folders: tuple[Path, ...], reference: Path | None, size: int | None) -> None:
    size = size or BULK_SENTENCES[choose_device(RANDOM_CONFIG).kind]
    # Lines from all over a long file, or a short file again and again.
    lines = read_with_references(file, reference)
    stride = max(len(lines) // size, 1)
    lines = list(islice(cycle(lines[::stride]), size))
    sources = [line.source for line in lines]
    references = [line.reference for line in lines] if reference else None

    with tempfile.TemporaryDirectory() as scratch:
        if not folders:
            ensure_starter(Path(scratch))
            folders = (starter_folder(Path(scratch)),)
        for folder in folders:
            time_real_model(folder, sources, references)
    for name in SHAPES:
        time_random_model(name, size)


def time_real_model(folder: Path, lines: list[str], references: list[str] | None) -> None:
    config = read_config(folder)
    weights = folder / WEIGHTS_FOLDER
    codec = Codec(config, weights)
    frame = codec.frame(config)

    search = Search(may_screen=has_proved_screen(config, weights, codec))
    jobs = []
    for line in lines:
        source = (*frame.before, *codec.source.encode(line).pieces, *frame.after)
        limit = min(LIMIT_FACTOR * len(source), LONGEST_OUTPUT)
        jobs.append(Job(source, prefix=frame.target_start, limit=limit, search=search))
    timings = compare(DecodingTask(config, weights, jobs, is_forced=False))

    scores = {}
    if references:
        distinct_count = len(set(lines))  # repetitions would add nothing
        metric = CHRF(references=[references[:distinct_count]])
        first_piece = len(frame.target_start)
        for label, timing in timings.items():
            texts = [codec.target.decode(pieces[first_piece:]).text for pieces in timing.outputs[:distinct_count]]
            scores[label] = metric.corpus_score(texts, None).score
    print_table(folder.resolve().parent.name, timings, scores)


def has_proved_screen(config: ModelConfig, weights: Path, codec: Codec) -> bool:
    """Tell whether the model has a screen for its default pair."""
    any_length = 64  # a screen does not depend on it
    screen = read_screen(read_model(weights, codec.source_vocabulary, codec.target_vocabulary, any_length))
    return screen is not None and (config.source, config.target) in screen.pairs


def time_random_model(name: str, size: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        # The specification is given no name, so that its weights are freed before the timing.
        weights = save(random_spec(**SHAPES[name], sources=size + SPARE_SOURCE_TOKENS, end_bias=NEVER), Path(scratch))
        timings = compare(DecodingTask(RANDOM_CONFIG, weights, forced_jobs(size), is_forced=True))
    print_table(f"{name}, random", timings, scores={})


def forced_jobs(count: int) -> list[Job]:
    """Return distinct jobs for a random model, each with its source's length as its limit."""
    jobs = []
    for first, length in enumerate(islice(cycle(FORCED_LENGTHS), count)):
        source = tuple(f"s{number}" for number in range(first, first + length))
        jobs.append(Job(source, prefix=(), limit=length, search=Search(beam_size=BEAM)))
    return jobs


def compare(task: DecodingTask) -> dict[str, Timing]:
    return {label: measure(decoder, task.jobs) for label, decoder in contestants(task)}


def contestants(task: DecodingTask) -> Iterator[tuple[str, AbstractContextManager[Decode]]]:
    """Yield each decoder with its label, loading one only when it is asked for."""
    yield "stepping engine", decoders.stepping_engine(task)
    yield "ctranslate2 engine", decoders.ctranslate2_engine(task)
    for tuning in decoders.tunings(task):
        yield str(tuning), decoders.plain_ctranslate2(task, tuning)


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
        bulk_seconds = time.perf_counter() - started
    return Timing(rate=len(jobs) / bulk_seconds, lone_ms=1000 * median(lone_seconds), outputs=outputs)


def print_table(model: str, timings: dict[str, Timing], scores: dict[str, float]) -> None:
    rows = [[label, timing.rate, timing.lone_ms, scores.get(label)] for label, timing in timings.items()]

    first, *others = timings.values()
    bulk_lead = first.rate / max(timing.rate for timing in others)
    lone_lead = min(timing.lone_ms for timing in others) / first.lone_ms
    rows.append(["The first's lead over the best other", bulk_lead, lone_lead, None])

    headers = [model, "bulk /s", "lone p50 ms", "chrF"]
    click.echo(tabulate(rows, headers, "github", floatfmt=("", ",.1f", ",.1f", ".2f")) + "\n")


if __name__ == "__main__":
    main()
