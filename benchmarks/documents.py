"""Documents beside the same sentences in one request: python -m benchmarks.documents FILE

FILE has a sentence on each line. Each time is the best of two on fresh servers, and includes the command's start.
"""

import asyncio
import itertools
import json
import textwrap
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
import docx
from babel.messages import Catalog, pofile
from tabulate import tabulate

from benchmarks.arena import Arena, starter_arena
from benchmarks.contestants import ready_nmtserve
from benchmarks.files import EXISTING_FILE, read_lines
from benchmarks.memory import PeakMemory
from benchmarks.timing import time_request, translate_command

RUNS = 2
SENTENCES_PER_PARAGRAPH = 4
SENTENCES_PER_PAGE = 20
SENTENCES_PER_HOUR = 400
CUE_CHARACTERS = 76
CUE_LINE_CHARACTERS = 42
CUE_SECONDS = 3  # and one more between cues


def write_docx(sentences: list[str], path: Path) -> None:
    """Write a document in which each longer sentence has two bold words, and a word that is split between runs."""
    document = docx.Document()
    for paragraph_sentences in itertools.batched(sentences, SENTENCES_PER_PARAGRAPH):
        paragraph = document.add_paragraph()
        for sentence in paragraph_sentences:
            words = sentence.split()
            before = " ".join(words[:4]) + " "
            bold = " ".join(words[4:6])
            after = " " + " ".join(words[6:]) + " "
            for text, is_bold in ((before, None), (bold, True), (after[:3], None), (after[3:], None)):
                paragraph.add_run(text).bold = is_bold
    document.save(str(path))


def write_srt(sentences: list[str], path: Path) -> None:
    def timestamp(seconds: int) -> str:
        return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},000"

    cues = []
    for sentence in sentences:
        cues += textwrap.wrap(sentence, CUE_CHARACTERS)

    blocks = []
    for index, cue in enumerate(cues):
        start = index * (CUE_SECONDS + 1)
        times = f"{timestamp(start)} --> {timestamp(start + CUE_SECONDS)}"
        blocks.append(f"{index + 1}\n{times}\n{textwrap.fill(cue, CUE_LINE_CHARACTERS)}\n\n")
    path.write_text("".join(blocks), encoding="utf-8")


def write_po(sentences: list[str], path: Path) -> None:
    catalogue = Catalog()
    for index, sentence in enumerate(sentences):
        catalogue.add(sentence, locations=[("app.py", index)])
    with path.open("wb") as file:
        pofile.write_po(file, catalogue)


def write_json(sentences: list[str], path: Path) -> None:
    messages = {f"key{index}": sentence for index, sentence in enumerate(sentences)}
    path.write_text(json.dumps(messages, indent=2), encoding="utf-8")


class DocumentCase(NamedTuple):
    """A document to time: its size, and how to make it."""

    sentence_count: int
    suffix: str
    write: Callable[[list[str], Path], None]


CASES = {
    "docx, 30 pages": DocumentCase(30 * SENTENCES_PER_PAGE, "docx", write_docx),
    "docx, 300 pages": DocumentCase(300 * SENTENCES_PER_PAGE, "docx", write_docx),
    "SRT, 2 hours": DocumentCase(2 * SENTENCES_PER_HOUR, "srt", write_srt),
    "SRT, 20 hours": DocumentCase(20 * SENTENCES_PER_HOUR, "srt", write_srt),
    "PO": DocumentCase(10_000, "po", write_po),
    "JSON": DocumentCase(10_000, "json", write_json),
}


class DocumentRun(NamedTuple):
    """The times of a document's sentences in one request and of the document itself."""

    request_seconds: float
    document_seconds: float
    memory_mb: float  # of the command


@click.command(help=__doc__)
@click.argument("file", type=EXISTING_FILE)
@click.option("--only", default="", help="Run the cases with this in their name.")
def main(file: Path, only: str) -> None:
    lines = [line for line in read_lines(file) if line.endswith(".")]
    rows = asyncio.run(measure_all([name for name in CASES if only in name], lines))
    headers = ["", "Sentences", "One request, s", "Document, s", "Of bulk speed", "The command's memory, MB"]
    click.echo(tabulate(rows, headers, "github", floatfmt=".1f", intfmt=","))


def distinct_sentences(lines: list[str]) -> Iterator[str]:
    """Yield the lines without end, with another opening each time: the cache would answer one that came twice."""
    yield from lines
    for year in itertools.count(2001):
        for line in lines:
            yield f"In {year}, {line}"


async def measure_all(names: list[str], lines: list[str]) -> list[list[Any]]:
    rows = []
    async with starter_arena() as arena:
        for name in names:
            case = CASES[name]
            sentences = list(itertools.islice(distinct_sentences(lines), case.sentence_count))
            document = arena.scratch / f"document.{case.suffix}"
            case.write(sentences, document)

            runs = [await measure(arena, sentences, document) for _ in range(RUNS)]
            request_seconds = min(run.request_seconds for run in runs)
            document_seconds = min(run.document_seconds for run in runs)
            memory_mb = min(run.memory_mb for run in runs)
            share = f"{request_seconds / document_seconds:.0%}"
            rows.append([name, case.sentence_count, request_seconds, document_seconds, share, round(memory_mb)])
    return rows


async def measure(arena: Arena, sentences: list[str], document: Path) -> DocumentRun:
    async with ready_nmtserve(arena) as server:
        request_seconds = await time_request(server, sentences)

    output = document.with_stem("out")
    output.unlink(missing_ok=True)  # or a catalogue's translations would be kept
    async with ready_nmtserve(arena) as server:
        started = time.perf_counter()
        async with translate_command(server, document, output) as command, PeakMemory(command.pid) as memory:
            await command.wait()
        document_seconds = time.perf_counter() - started
    return DocumentRun(request_seconds, document_seconds, memory.peak_mb)


if __name__ == "__main__":
    main()
