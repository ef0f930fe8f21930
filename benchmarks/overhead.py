"""How fast the model's Python side is with the engine taken out: python -m benchmarks.overhead FILE

The engine's answers are recorded in the first pass and replayed in the others.
"""

import asyncio
import gc
import html
import os
import re
import tempfile
import time
from pathlib import Path
from typing import Any

import click
import msgspec
from tabulate import tabulate

from benchmarks.files import EXISTING, read_parallel
from nmtserve.engine.jobs import Job, Outcome
from nmtserve.engine.lane import Entry
from nmtserve.engine.protocol import Engine, Work
from nmtserve.engine.queue import Queue
from nmtserve.models.starter import NAME, ensure_starter
from nmtserve.translation.source import Source
from nmtserve.translation.tools import Asked
from nmtserve.translation.translator import Translator
from nmtserve.translation.workers.pool import Pool

PASSES = 4


class Replay:
    """An engine that answers at once whatever the real one has answered before."""

    def __init__(self, engine: Engine) -> None:
        self.name, self.compute_type = engine.name, engine.compute_type
        self.doubt_threshold, self.longest_running, self.close = (
            engine.doubt_threshold,
            engine.longest_running,
            engine.close,
        )
        self.drop, self.failure = engine.drop, engine.failure
        self._engine = engine
        self._recorded: dict[Job, Outcome] = {}

    def take(self, work: Work) -> None:
        def record(entry: Entry, outcome: Outcome) -> None:
            self._recorded[entry.job] = outcome
            work.report(entry, outcome)

        for lane in (work.small, work.bulk):
            while (entry := lane.first()) and entry.job in self._recorded:
                lane.start(entry)
                work.report(entry, self._recorded[entry.job])
        self._engine.take(work._replace(report=record))


def replaying_translator() -> Translator:
    with tempfile.TemporaryDirectory() as repository:
        ensure_starter(Path(repository))
        translator = Translator(NAME, Path(repository, NAME, "1"))
    gc.freeze()  # as the Triton model does
    translator.queue = Queue(Replay(translator.engine), 0, translator.statistics)
    return translator


@click.command(help=__doc__)
@click.argument("file", type=EXISTING)
def main(file: Path) -> None:
    lines = [line for (line,) in read_parallel(file)]
    page = "\n".join(
        "<p>" + re.sub(r"(?<= )[a-z]{7}(?= )", r"<b>\g<0></b>", html.escape(line)) + "</p>" for line in lines
    )
    glossary = {f"term {number}": "Begriff" for number in range(10_000)}
    cases: dict[str, tuple[list[str], dict[str, Any]]] = {
        "Texts, `align: false`": (lines, {"align": False}),
        "Texts": (lines, {}),
        "Texts, 10,000 glossary terms": (lines, {"glossary": glossary}),
        "One text": (["\n".join(lines)], {}),
        "One HTML page": ([page], {"format": "html"}),
    }
    translator, cores = replaying_translator(), os.sched_getaffinity(0)

    async def rate(texts: list[str], config: dict[str, Any], workers: int) -> int:
        """With no count of workers, everything shares one core. With one, nothing runs inline."""
        os.sched_setaffinity(0, cores if workers else [min(cores)])
        translator.workers = Pool(translator.tools, translator.setup, workers or 1, 0 if workers else None)
        asked, seconds = Asked((msgspec.json.encode(config),)), []
        for _ in range(PASSES):
            started = time.perf_counter()
            await translator.translate([Source(text, asked) for text in texts])
            seconds.append(time.perf_counter() - started)
        translator.workers.retire(idle_seconds=0)
        return round(len(lines) / min(seconds))

    rows = [[name, *(asyncio.run(rate(*case, workers)) for workers in (0, 1, 2))] for name, case in cases.items()]
    click.echo(tabulate(rows, ["Lines per second", "On one core", "1 worker", "2 workers"], "github", intfmt=","))


if __name__ == "__main__":
    main()
