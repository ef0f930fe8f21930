"""What stored glossaries and document jobs cost: python -m benchmarks.store FILE

FILE has a sentence on each line, and at least 1,500 of them.
"""

import asyncio
import json
import random
import re
import statistics
import time
from pathlib import Path
from typing import Any

import aiohttp
import click
from tabulate import tabulate

from benchmarks import contestants
from benchmarks.benchmark import wait_until_ready
from benchmarks.contestants import Arena
from benchmarks.documents import write_docx
from benchmarks.files import EXISTING, read_lines
from benchmarks.starter_arena import starter_arena
from nmtserve.contract import limits

SHORT_REQUESTS = 300
DOCUMENT_SENTENCES = 1500
POLL_SECONDS = 0.05


class Client:
    def __init__(self, arena: Arena, url: str) -> None:
        self._session, self._url = arena.session, url

    async def post(self, path: str, **body: Any) -> Any:
        async with self._session.post(self._url + path, raise_for_status=True, **body) as response:
            return await (response.read() if path.endswith("result") else response.json())

    async def milliseconds(self, text: str, **config: str) -> float:
        started = time.perf_counter()
        await self.post("/translate", json={"src": [{"text": text}], "options": {"config": config}})
        return 1000 * (time.perf_counter() - started)

    async def document(self, file: Path) -> tuple[float, float]:
        """Seconds from upload to download, and as the first estimate had them."""
        form, started, estimate = aiohttp.FormData({"target_lang": "DE"}), time.perf_counter(), 0.0
        form.add_field("file", await asyncio.to_thread(file.read_bytes), filename=file.name)
        handle = await self.post("/v2/document", data=form)
        path = f"/v2/document/{handle['document_id']}"
        while (status := await self.post(path, json=handle))["status"] not in ("done", "error"):
            if "seconds_remaining" in status and not estimate:
                estimate = time.perf_counter() - started + status["seconds_remaining"]
            await asyncio.sleep(POLL_SECONDS)
        await self.post(f"{path}/result", json=handle)
        return time.perf_counter() - started, estimate


def entries_for(sentences: list[str]) -> str:
    """Pairs of the text's own words, so that each word starts a search. Those that occur would change the work."""
    text, chance, terms = " ".join(sentences).lower(), random.Random(1), set[str]()
    words = sorted(set(re.findall(r"[a-z]{3,}", text)))
    while len(terms) < limits.GLOSSARY_TERMS:
        if (term := " ".join(chance.sample(words, 2))) not in text:
            terms.add(term)
    return "\n".join(f"{term}\t{term[::-1]}" for term in sorted(terms))


async def glossary_row(arena: Arena, sentences: list[str], is_cached: bool) -> list[Any]:
    async with contestants.nmtserve(arena, "rest") as server:
        await wait_until_ready(server, arena)
        body = {"name": "large", "source_lang": "en", "target_lang": "de", "entries": entries_for(sentences)}
        stored = (await (client := Client(arena, server.url)).post("/v2/glossaries", json=body))["glossary_id"]
        first, times = await client.milliseconds("Hello.", glossary_id=stored), {"": list[float](), stored: []}
        for number, text in enumerate(sentences):
            if is_cached:
                await client.milliseconds(text)
            for glossary in sorted(times, reverse=bool(number % 2)):
                times[glossary].append(await client.milliseconds(text, glossary_id=glossary))
    without, with_it = map(statistics.median, times.values())
    return ["From the cache" if is_cached else "Decoded", without, with_it, f"{with_it / without - 1:+.1%}", first]


async def document_row(arena: Arena, sentences: list[str], others: list[str]) -> list[Any]:
    write_docx(sentences, file := arena.scratch / "document.docx")
    async with contestants.nmtserve(arena, "rest", align=False) as server:
        await wait_until_ready(server, arena)
        started = time.perf_counter()
        await server.translate(sentences)
        bulk = time.perf_counter() - started
    async with contestants.nmtserve(arena, "rest") as server:
        await wait_until_ready(server, arena)
        seconds, estimate = await Client(arena, server.url).document(file)
    async with contestants.nmtserve(arena, "rest") as server:
        await wait_until_ready(server, arena)
        job = asyncio.create_task((client := Client(arena, server.url)).document(file))
        beside = [await client.milliseconds(text) for text in others if not job.done()]
        await job
    return [bulk, seconds, estimate, statistics.median(beside), statistics.quantiles(beside, n=20)[-1]]


def set_cache(arena: Arena, megabytes: int) -> None:
    file = arena.weights.with_name("config.json")
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"serving": {"cache_mb": megabytes}}))


@click.command(help=__doc__)
@click.argument("file", type=EXISTING)
@click.option("--database-url", help="Default: a new SQLite file.")
def main(file: Path, database_url: str | None) -> None:
    lines = read_lines(file)
    sentences, short = lines[:DOCUMENT_SENTENCES], lines[-SHORT_REQUESTS:]

    async def run() -> None:
        async with starter_arena() as arena:
            arena.database_url = database_url
            document = await document_row(arena, sentences, short)
            rows = [await glossary_row(arena, short, is_cached=True)]
            set_cache(arena, 0)  # so that both requests decode the same sentence
            rows.insert(0, await glossary_row(arena, short, is_cached=False))
        headers = ["A sentence", "No glossary, ms", "50,000 terms, ms", "", "Its first use, ms"]
        click.echo(tabulate(rows, headers, "github", floatfmt=".1f") + "\n")
        headers = ["One request, s", "Job, s", "First estimate, s", "A sentence beside it, ms", "95th percentile"]
        click.echo(tabulate([document], headers, "github", floatfmt=".1f"))

    asyncio.run(run())


if __name__ == "__main__":
    main()
