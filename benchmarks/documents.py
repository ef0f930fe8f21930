"""Documents beside the same sentences in one request: python -m benchmarks.documents FILE

FILE has a sentence on each line. Each time is the best of two on fresh servers, and includes the command's start.
"""

import asyncio
import itertools
import json
import sys
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import docx
from babel.messages import Catalog, pofile
from tabulate import tabulate

from benchmarks import contestants
from benchmarks.benchmark import wait_until_ready
from benchmarks.contestants import Arena
from benchmarks.files import EXISTING, read_lines
from benchmarks.memory import Memory
from benchmarks.starter_arena import starter_arena

SENTENCES_PER_PAGE, SENTENCES_PER_HOUR = 20, 400
SENTENCES_PER_PARAGRAPH = 4


def write_docx(sentences: list[str], path: Path) -> None:
    """Each longer sentence has two bold words, and a word that is split between runs."""
    document = docx.Document()
    for index, sentence in enumerate(sentences):
        paragraph = document.add_paragraph() if index % SENTENCES_PER_PARAGRAPH == 0 else document.paragraphs[-1]
        words = sentence.split()
        before, bold, after = " ".join(words[:4]) + " ", " ".join(words[4:6]), " " + " ".join(words[6:]) + " "
        for text, is_bold in ((before, None), (bold, True), (after[:3], None), (after[3:], None)):
            paragraph.add_run(text).bold = is_bold
    document.save(str(path))


def write_srt(sentences: list[str], path: Path) -> None:
    def stamp(seconds: int) -> str:
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},000"

    cues = (textwrap.fill(cue, 42) for sentence in sentences for cue in textwrap.wrap(sentence, 76))
    blocks = (f"{n + 1}\n{stamp(4 * n)} --> {stamp(4 * n + 3)}\n{cue}\n\n" for n, cue in enumerate(cues))
    path.write_text("".join(blocks), encoding="utf-8")


def write_po(sentences: list[str], path: Path) -> None:
    catalogue = Catalog()
    for index, sentence in enumerate(sentences):
        catalogue.add(sentence, locations=[("app.py", index)])
    with path.open("wb") as file:
        pofile.write_po(file, catalogue)


def write_json(sentences: list[str], path: Path) -> None:
    path.write_text(json.dumps({f"key{n}": text for n, text in enumerate(sentences)}, indent=2), encoding="utf-8")


CASES: dict[str, tuple[int, str, Callable[[list[str], Path], None]]] = {
    "docx, 30 pages": (30 * SENTENCES_PER_PAGE, "docx", write_docx),
    "docx, 300 pages": (300 * SENTENCES_PER_PAGE, "docx", write_docx),
    "SRT, 2 hours": (2 * SENTENCES_PER_HOUR, "srt", write_srt),
    "SRT, 20 hours": (20 * SENTENCES_PER_HOUR, "srt", write_srt),
    "PO": (10_000, "po", write_po),
    "JSON": (10_000, "json", write_json),
}


async def measure(arena: Arena, sentences: list[str], file: Path) -> tuple[float, float, float]:
    async with contestants.nmtserve(arena, "rest") as server:
        await wait_until_ready(server, arena)
        started = time.perf_counter()
        await server.translate(sentences)
        bulk = time.perf_counter() - started
    async with contestants.nmtserve(arena, "rest") as server:
        await wait_until_ready(server, arena)
        arguments = "translate", str(file), "--to=de", f"--url={server.url}", f"--output={file.with_stem('out')}"
        file.with_stem("out").unlink(missing_ok=True)  # or a catalogue's translations would be kept
        started = time.perf_counter()
        command = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "nmtserve", *arguments, stderr=asyncio.subprocess.DEVNULL
        )
        async with Memory(command.pid) as memory:
            if await command.wait():
                raise click.ClickException(f"{file.name} could not be translated.")
        seconds = time.perf_counter() - started
    return bulk, seconds, memory.peak_mb


@click.command(help=__doc__)
@click.argument("file", type=EXISTING)
@click.option("--only", default="", help="Run the cases with this in their name.")
def main(file: Path, only: str) -> None:
    # The cache would answer a sentence that came twice.
    lines = [line for line in read_lines(file) if line.endswith(".")]
    openings = (f"In {year}, " if year > 2000 else "" for year in itertools.count(2000))
    endless = (opening + line for opening in openings for line in lines)
    sentences = list(itertools.islice(endless, max(count for count, _, _ in CASES.values())))

    async def run() -> list[list[Any]]:
        rows = []
        async with starter_arena() as arena:
            for name, (count, suffix, write) in CASES.items():
                if only not in name:
                    continue
                write(sentences[:count], document := arena.scratch / f"document.{suffix}")
                runs = [await measure(arena, sentences[:count], document) for _ in range(2)]
                bulk, seconds, memory = map(min, zip(*runs, strict=True))
                rows.append([name, count, bulk, seconds, f"{bulk / seconds:.0%}", round(memory)])
        return rows

    rows = asyncio.run(run())
    headers = ["", "Sentences", "One request, s", "Document, s", "Of bulk speed", "The command's memory, MB"]
    click.echo(tabulate(rows, headers, "github", floatfmt=".1f", intfmt=","))


if __name__ == "__main__":
    main()
