"""How fast the model's Python side is with the engine taken out: python -m benchmarks.overhead FILE

The engine's answers are recorded in the first pass and replayed in the others.
"""

import asyncio
import html
import re
import tempfile
import time
from pathlib import Path
from typing import Any

import click
import msgspec
from tabulate import tabulate

from benchmarks.files import EXISTING, read_parallel
from nmtserve.config.layers import read_layer
from nmtserve.engine.jobs import Job, Outcome
from nmtserve.engine.lane import Entry
from nmtserve.engine.protocol import Engine, Work
from nmtserve.engine.queue import Queue
from nmtserve.models.starter import NAME, ensure_starter
from nmtserve.translation.document import Source
from nmtserve.translation.translator import Translator

PASSES = 3


class Replay:
    """An engine that answers at once whatever the real one has answered before."""

    def __init__(self, engine: Engine) -> None:
        self.name, self.compute_type = engine.name, engine.compute_type
        self.doubt_threshold, self.longest_running, self.close = (
            engine.doubt_threshold,
            engine.longest_running,
            engine.close,
        )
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


@click.command(help=__doc__)
@click.argument("file", type=EXISTING)
def main(file: Path) -> None:
    lines = [line for (line,) in read_parallel(file)]
    with tempfile.TemporaryDirectory() as repository:
        ensure_starter(Path(repository))
        translator = Translator(NAME, Path(repository, NAME, "1"))
    translator.queue = Queue(Replay(translator.engine), 0, translator.statistics)

    def seconds(texts: list[str], **config: Any) -> float:
        started = time.perf_counter()
        settings = translator.defaults.resolve([read_layer(config)], {})
        frame = translator.codec.frame(settings.config)
        msgspec.json.encode(asyncio.run(translator.translate([Source(text, settings, frame) for text in texts])))
        return time.perf_counter() - started

    page = "\n".join(
        "<p>" + re.sub(r"(?<= )[a-z]{7}(?= )", r"<b>\g<0></b>", html.escape(line)) + "</p>" for line in lines
    )
    glossary = {f"term {number}": "Begriff" for number in range(10_000)}
    cases: dict[str, tuple[list[str], dict[str, Any]]] = {
        "lines, align: false": (lines, {"align": False}),
        "lines": (lines, {}),
        "lines, 10,000 terms": (lines, {"glossary": glossary}),
        "one text": (["\n".join(lines)], {}),
        "one text, 4 times as long": (["\n".join(lines * 4)], {}),
        "one page": ([page], {"format": "html"}),
        "one page, 4 times as long": ([page * 4], {"format": "html"}),
    }
    rows = []
    for name, (texts, config) in cases.items():
        best = min(seconds(texts, **config) for _ in range(PASSES))
        count = len(lines) * (4 if "4 times" in name else 1)
        rows.append((name, sum(map(len, texts)) // 1000, f"{best:.2f}", round(count / best)))
    click.echo(tabulate(rows, ["", "kB", "seconds", "lines/s"], "github"))


if __name__ == "__main__":
    main()
