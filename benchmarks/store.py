"""What stored glossaries and document jobs cost: python -m benchmarks.store FILE

FILE has a sentence on each line, and at least 1,500 of them.
"""

import asyncio
import random
import re
import time
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import aiohttp
import click
from tabulate import tabulate

from benchmarks.arena import Arena, starter_arena
from benchmarks.contestants import ready_nmtserve, translate_body
from benchmarks.documents import write_docx
from benchmarks.files import EXISTING_FILE, read_lines
from benchmarks.timing import time_request
from nmtserve.contract import limits

SHORT_REQUESTS = 300
DOCUMENT_SENTENCES = 1500
POLL_SECONDS = 0.05
NO_GLOSSARY = ""


class StoreClient:
    """A client of the routes for glossaries and documents, which times what it sends."""

    def __init__(self, arena: Arena, url: str) -> None:
        self._session = arena.session
        self._url = url

    async def store_glossary(self, entries: str) -> str:
        """Store an English-German glossary, and return its id."""
        body = {"name": "large", "source_lang": "en", "target_lang": "de", "entries": entries}
        reply = await self._post("/v2/glossaries", json=body)
        return str(reply["glossary_id"])

    async def time_text(self, text: str, **config: str) -> float:
        """Return the milliseconds that a request for one text takes."""
        started = time.perf_counter()
        await self._post("/translate", json=translate_body([text], config))
        return 1000 * (time.perf_counter() - started)

    async def time_document(self, file: Path) -> tuple[float, float]:
        """Return the seconds from upload to download, and those that the job's first estimate implied."""
        started = time.perf_counter()
        form = aiohttp.FormData({"target_lang": "DE"})
        form.add_field("file", await asyncio.to_thread(file.read_bytes), filename=file.name)
        handle = await self._post("/v2/document", data=form)
        path = f"/v2/document/{handle['document_id']}"

        estimate = 0.0
        while True:
            reply = await self._post(path, json=handle)
            if reply["status"] in ("done", "error"):
                break
            if "seconds_remaining" in reply and not estimate:
                estimate = time.perf_counter() - started + reply["seconds_remaining"]
            await asyncio.sleep(POLL_SECONDS)

        async with self._session.post(f"{self._url}{path}/result", json=handle, raise_for_status=True) as response:
            await response.read()
        return time.perf_counter() - started, estimate

    async def _post(self, path: str, **body: Any) -> Any:
        async with self._session.post(self._url + path, raise_for_status=True, **body) as response:
            return await response.json()


def glossary_entries(sentences: list[str]) -> str:
    """Return the largest glossary that is allowed, as TSV.

    Its terms are pairs of the text's own words, so that each word starts a search. None occurs in the text, as that
    would change the work.
    """
    text = " ".join(sentences).lower()
    words = sorted(set(re.findall(r"[a-z]{3,}", text)))
    rng = random.Random(1)
    terms: set[str] = set()
    while len(terms) < limits.GLOSSARY_TERMS:
        term = " ".join(rng.sample(words, 2))
        if term not in text:
            terms.add(term)
    return "\n".join(f"{term}\t{term[::-1]}" for term in sorted(terms))


async def measure_glossary(arena: Arena, sentences: list[str], is_cached: bool) -> list[Any]:
    """Time each sentence with and without a large stored glossary, and return a row of the table."""
    async with ready_nmtserve(arena) as server:
        client = StoreClient(arena, server.url)
        glossary_id = await client.store_glossary(glossary_entries(sentences))
        first_use = await client.time_text("Hello.", glossary_id=glossary_id)

        times: dict[str, list[float]] = {NO_GLOSSARY: [], glossary_id: []}
        order = [NO_GLOSSARY, glossary_id]
        for sentence in sentences:
            if is_cached:
                await client.time_text(sentence)
            for glossary in order:
                times[glossary].append(await client.time_text(sentence, glossary_id=glossary))
            order.reverse()  # so that neither is always the second

    without_glossary = median(times[NO_GLOSSARY])
    with_glossary = median(times[glossary_id])
    label = "From the cache" if is_cached else "Decoded"
    return [label, without_glossary, with_glossary, f"{with_glossary / without_glossary - 1:+.1%}", first_use]


async def measure_document(arena: Arena, sentences: list[str], short_texts: list[str]) -> list[Any]:
    """Time the sentences in one request, as a job, and as a job beside short requests. Return the table's row."""
    file = arena.scratch / "document.docx"
    write_docx(sentences, file)

    async with ready_nmtserve(arena, align=False) as server:
        request_seconds = await time_request(server, sentences)

    async with ready_nmtserve(arena) as server:
        job_seconds, estimate = await StoreClient(arena, server.url).time_document(file)

    async with ready_nmtserve(arena) as server:
        client = StoreClient(arena, server.url)
        job = asyncio.create_task(client.time_document(file))
        latencies = [await client.time_text(text) for text in short_texts if not job.done()]
        await job

    p95 = quantiles(latencies, n=20)[-1]
    return [request_seconds, job_seconds, estimate, median(latencies), p95]


async def measure_all(lines: list[str], database_url: str | None) -> tuple[list[list[Any]], list[Any]]:
    """Return the rows for glossaries, and the one for documents."""
    short_texts = lines[-SHORT_REQUESTS:]
    async with starter_arena() as arena:
        arena.database_url = database_url
        document_row = await measure_document(arena, lines[:DOCUMENT_SENTENCES], short_texts)
        cached_row = await measure_glossary(arena, short_texts, is_cached=True)
        arena.configure_serving(cache_mb=0)  # so that both requests decode the same sentence
        decoded_row = await measure_glossary(arena, short_texts, is_cached=False)
    return [decoded_row, cached_row], document_row


@click.command(help=__doc__)
@click.argument("file", type=EXISTING_FILE)
@click.option("--database-url", help="Default: a new SQLite file.")
def main(file: Path, database_url: str | None) -> None:
    glossary_rows, document_row = asyncio.run(measure_all(read_lines(file), database_url))

    headers = ["A sentence", "No glossary, ms", "50,000 terms, ms", "", "Its first use, ms"]
    click.echo(tabulate(glossary_rows, headers, "github", floatfmt=".1f") + "\n")
    headers = ["One request, s", "Job, s", "First estimate, s", "A sentence beside it, ms", "95th percentile"]
    click.echo(tabulate([document_row], headers, "github", floatfmt=".1f"))


if __name__ == "__main__":
    main()
