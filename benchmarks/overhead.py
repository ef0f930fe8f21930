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

from benchmarks import contestants
from benchmarks.benchmark import wait_until_ready
from benchmarks.contestants import Arena, Running
from benchmarks.files import EXISTING, read_parallel
from benchmarks.starter_arena import starter_arena
from benchmarks.workloads import CLIENTS, one_by_one

PASSES = 5
PARTS = "frontend", "Triton", "model's loop", "its other threads", "text workers"
Workload = Callable[[], Awaitable[object]]


@click.command(help=__doc__)
@click.argument("file", type=EXISTING)
@click.option("--offload", is_flag=True, help="Send all text work to workers, as a busy loop with many cores does.")
def main(file: Path, offload: bool) -> None:
    os.environ["REPLAY_OFFLOAD"] = "1" * offload
    rows = asyncio.run(measure_all([line for (line,) in read_parallel(file)]))
    click.echo(tabulate(rows, ["", "lines /s", *PARTS, "all"], "github", intfmt=","))


async def measure_all(lines: list[str]) -> list[list[Any]]:
    async with starter_arena() as arena:
        arena.weights.with_name("model.py").write_text("from benchmarks.replay import TritonPythonModel\n")
        async with contestants.nmtserve(arena, "rest") as server:
            await wait_until_ready(server, arena)
            named = workloads(arena, server, lines)
            return [[name, *await measure(server, workload, len(lines))] for name, workload in named.items()]


def workloads(arena: Arena, server: Running, lines: list[str]) -> dict[str, Workload]:
    async def request(texts: list[str], **config: Any) -> None:
        body = {"src": [{"text": text} for text in texts], "options": {"config": config}}
        async with arena.session.post(f"{server.url}/translate", json=body, raise_for_status=True) as response:
            await response.read()

    async def send_unread(texts: list[str]) -> list[str]:
        await request(texts)  # to parse the reply would take a core from the server
        return texts

    async def crowd() -> None:
        unsent = iter(lines)
        await asyncio.gather(*(one_by_one(send_unread, unsent, {}) for _ in range(CLIENTS)))

    paragraphs = [re.sub(r"(?<= )[a-z]{7}(?= )", r"<b>\g<0></b>", html.escape(line)) for line in lines]
    glossary = {f"term {number}": "Begriff" for number in range(10_000)}
    return {
        "All in one request": partial(request, lines),
        f"A request each, {CLIENTS} clients": crowd,
        "All, `align: false`": partial(request, lines, align=False),
        "All, 10,000 glossary terms": partial(request, lines, glossary=glossary),
        "As one text": partial(request, ["\n".join(lines)]),
        "As one HTML page": partial(request, ["\n".join(f"<p>{text}</p>" for text in paragraphs)], format="html"),
    }


async def measure(server: Running, workload: Workload, lines: int) -> list[int]:
    for _ in range(2):  # the first records, and the second starts the workers
        await workload()
    before, started = seconds_by_part(server.process.pid), time.perf_counter()
    for _ in range(PASSES):
        await workload()
    rate = PASSES * lines / (time.perf_counter() - started)
    after = seconds_by_part(server.process.pid)
    microseconds = [1e6 * (after[part] - before[part]) / (PASSES * lines) for part in PARTS]
    return [round(figure) for figure in (rate, *microseconds, sum(microseconds))]


def seconds_by_part(pid: int) -> dict[str, float]:
    frontend, triton, loop, other_threads, workers = PARTS
    seconds = dict.fromkeys(PARTS, 0.0)
    root = psutil.Process(pid)
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times, name = process.cpu_times(), process.name()
            used = times.user + times.system
            if name.startswith("triton_python"):
                [thread] = (thread for thread in process.threads() if is_loop(process.pid, thread.id))
                seconds[loop] += thread.user_time + thread.system_time
                seconds[other_threads] += used - thread.user_time - thread.system_time
                seconds[workers] += times.children_user + times.children_system  # those that have ended
            else:
                is_worker = "workers.process" in " ".join(process.cmdline())
                seconds[workers if is_worker else triton if name == "tritonserver" else frontend] += used
    return seconds


def is_loop(pid: int, thread: int) -> bool:
    """The replaying model gives it that name."""
    return Path(f"/proc/{pid}/task/{thread}/comm").read_text().strip() == "loop"


if __name__ == "__main__":
    main()
