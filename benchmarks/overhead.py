"""What a sentence costs outside the engine: python -m benchmarks.overhead FILE

A server records its engine's answers in a first pass, and replays them in the others. The table has the processor time
that each part of it spends on a line of FILE, in microseconds. The loop is the thread that has the model's one queue.
"""

import asyncio
import html
import os
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
import psutil
from tabulate import tabulate

from benchmarks.arena import Arena, starter_arena
from benchmarks.contestants import RunningServer, ready_nmtserve, translate_body
from benchmarks.files import EXISTING_FILE, read_with_references
from benchmarks.workloads import CLIENTS, send_from_crowd

PASSES = 5
BOLD_WORD = re.compile(r"(?<= )[a-z]{7}(?= )")  # in the HTML page: each word of seven letters

FRONTEND = "frontend"
TRITON = "Triton"
MODEL_LOOP = "model's loop"
OTHER_THREADS = "its other threads"
TEXT_WORKERS = "text workers"
PARTS = (FRONTEND, TRITON, MODEL_LOOP, OTHER_THREADS, TEXT_WORKERS)

Workload = Callable[[], Awaitable[object]]


@click.command(help=__doc__)
@click.argument("file", type=EXISTING_FILE)
@click.option("--offload", is_flag=True, help="Send all text work to workers, as a busy loop with many cores does.")
def main(file: Path, offload: bool) -> None:
    os.environ["REPLAY_OFFLOAD"] = "1" if offload else ""
    lines = [line.source for line in read_with_references(file)]
    rows = asyncio.run(measure_all(lines))
    click.echo(tabulate(rows, ["", "lines /s", *PARTS, "all"], "github", intfmt=","))


async def measure_all(lines: list[str]) -> list[list[Any]]:
    rows = []
    async with starter_arena() as arena:
        (arena.version_folder / "model.py").write_text("from benchmarks.replay import TritonPythonModel\n")
        async with ready_nmtserve(arena) as server:
            for name, workload in make_workloads(arena, server, lines).items():
                figures = await measure(server, workload, len(lines))
                rows.append([name, *figures])
    return rows


def make_workloads(arena: Arena, server: RunningServer, lines: list[str]) -> dict[str, Workload]:
    """Return each way of sending the lines, by its label."""

    async def request(texts: list[str], **config: Any) -> None:
        body = translate_body(texts, config)
        async with arena.session.post(f"{server.url}/translate", json=body, raise_for_status=True) as response:
            await response.read()

    async def send_unread(texts: list[str]) -> list[str]:
        await request(texts)  # to parse the reply would take a core from the server
        return texts

    glossary = {f"term {number}": "Begriff" for number in range(10_000)}
    paragraphs = [BOLD_WORD.sub(r"<b>\g<0></b>", html.escape(line)) for line in lines]
    page = "\n".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return {
        "All in one request": partial(request, lines),
        f"A request each, {CLIENTS} clients": partial(send_from_crowd, send_unread, lines, translations={}),
        "All, `align: false`": partial(request, lines, align=False),
        "All, 10,000 glossary terms": partial(request, lines, glossary=glossary),
        "As one text": partial(request, ["\n".join(lines)]),
        "As one HTML page": partial(request, [page], format="html"),
    }


async def measure(server: RunningServer, workload: Workload, line_count: int) -> list[int]:
    """Return the lines per second, and a line's microseconds in each part and in all."""
    await workload()  # records
    await workload()  # starts the workers

    before = seconds_by_part(server.process.pid)
    started = time.perf_counter()
    for _ in range(PASSES):
        await workload()
    elapsed = time.perf_counter() - started
    after = seconds_by_part(server.process.pid)

    lines_sent = PASSES * line_count
    microseconds = [1e6 * (after[part] - before[part]) / lines_sent for part in PARTS]
    return [round(figure) for figure in (lines_sent / elapsed, *microseconds, sum(microseconds))]


def seconds_by_part(pid: int) -> dict[str, float]:
    """Return the processor time that each part of the server has used so far."""
    totals = dict.fromkeys(PARTS, 0.0)
    root = psutil.Process(pid)
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            for part, seconds in process_seconds(process).items():
                totals[part] += seconds
    return totals


def process_seconds(process: psutil.Process) -> dict[str, float]:
    """Return one process's processor time, under the parts that it counts for."""
    times = process.cpu_times()
    used = times.user + times.system
    name = process.name()

    if name.startswith("triton_python"):
        [loop] = (thread for thread in process.threads() if is_loop(process.pid, thread.id))
        loop_seconds = loop.user_time + loop.system_time
        return {
            MODEL_LOOP: loop_seconds,
            OTHER_THREADS: used - loop_seconds,
            TEXT_WORKERS: times.children_user + times.children_system,  # those that have ended
        }
    if "workers.process" in " ".join(process.cmdline()):
        return {TEXT_WORKERS: used}
    if name == "tritonserver":
        return {TRITON: used}
    return {FRONTEND: used}


def is_loop(pid: int, thread_id: int) -> bool:
    """Tell whether a thread is the model's event loop, by the name that `replay.py` gives it."""
    return Path(f"/proc/{pid}/task/{thread_id}/comm").read_text().strip() == "loop"


if __name__ == "__main__":
    main()
