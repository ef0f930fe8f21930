"""Cuts one request into tasks that are light enough to share a process, and puts their replies together."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from nmtserve.contract import limits
from nmtserve.engine.lane import Ticket
from nmtserve.engine.numbering import NumberedJob, NumberedResult
from nmtserve.engine.queue import Queue
from nmtserve.translation.finish.finished import FinishedBlock
from nmtserve.translation.render.replies import Reply, render
from nmtserve.translation.source import Source
from nmtserve.translation.split.batches import Split, split
from nmtserve.translation.split.blocks import BATCH_WEIGHT, SENTENCE_WEIGHT, Block, Outline, in_groups
from nmtserve.translation.tasks import (
    Translated,
    is_bulk,
    is_light,
    translate_batch,
    translate_request,
    translate_texts,
)
from nmtserve.translation.workers.payload import Payload
from nmtserve.translation.workers.pool import Pool
from nmtserve.translation.workers.worker import Enqueue

URGENT_WEIGHT = 2000  # a lighter request never waits for a worker
OPTIONS_WEIGHT = 1000  # for validating a text's inference options


@dataclass
class HeavyGroup:
    """Texts that are translated batch by batch, and rendered when the last batch is done."""

    outlines: Payload[list[Outline]]
    batch_count: int
    finished: list[Payload[list[FinishedBlock]]] = field(default_factory=list)


@dataclass
class HeavyBatch:
    """One batch of such a group."""

    blocks: Payload[list[Block]]
    group: HeavyGroup


class Request:
    """One request on its way through the workers and the queue."""

    def __init__(self, workers: Pool, queue: Queue, ticket: Ticket, tasks_at_once: int) -> None:
        self._workers = workers
        self._queue = queue
        self._ticket = ticket
        self._tasks_at_once = tasks_at_once
        self._retries = 0
        self._reply_bytes = 0

    async def translate(self, sources: Sequence[Source], align: bool) -> Translated:
        weight = weigh_with_settings(sources)
        if weight > BATCH_WEIGHT:
            return await self._translate_groups(await self._split(sources, align))

        enqueue = partial(self._enqueue, 0)
        outcome = await self._workers.run_task(
            translate_request, enqueue, sources, align, weight=weight, urgent=is_urgent(weight)
        )
        if isinstance(outcome, Split):  # it has turned out to be heavy
            return await self._translate_groups([outcome])
        self._count_bytes(outcome.replies)
        return outcome

    def _enqueue(self, rank: int, bulk: bool, jobs: list[NumberedJob]) -> asyncio.Future[list[list[NumberedResult]]]:
        """Submit a task's jobs. Those of a lower rank go first."""
        self._ticket.bulk = bulk  # which is known only once the texts are split, and then stays
        return self._queue.submit(jobs, self._ticket, rank)

    async def _split(self, sources: Sequence[Source], align: bool) -> list[Split]:
        """Split all texts first, so that a request with a fault or past a limit takes no time from the engine."""
        # Settings that many texts share are read once for each group, so large ones make for large groups.
        all_settings = {source.requested for source in sources}
        largest_settings = max([settings.size for settings in all_settings])
        groups = list(in_groups(sources, weigh, max(BATCH_WEIGHT, largest_settings)))

        def split_group(group: list[Source]) -> Awaitable[Split]:
            return self._workers.run(split, group, align, weight=weigh_with_settings(group))

        splits = await map_concurrently(split_group, groups, self._tasks_at_once)
        reply_characters = sum([group.reply_characters for group in splits])
        aligned_words = sum([group.aligned_words for group in splits])
        limits.check_reply_size(reply_characters, aligned_words)
        return splits

    async def _translate_groups(self, groups: list[Split]) -> Translated:
        """Translate groups of split texts. The list is emptied, so that each part is freed as soon as it is done."""
        sentences = sum([group.sentences for group in groups])
        bulk = is_bulk(sentences)
        parts_by_rank = dict(enumerate(parts_of(groups)))
        groups.clear()

        async def translate_part(rank: int) -> list[Reply]:
            part = parts_by_rank.pop(rank)
            enqueue = partial(self._enqueue, rank)
            if isinstance(part, Split):
                replies = await self._translate_light_group(part, enqueue, bulk)
            else:
                replies = await self._translate_heavy_batch(part, enqueue, bulk)
            self._count_bytes(replies)
            return replies

        results = await map_concurrently(translate_part, range(len(parts_by_rank)), self._tasks_at_once)
        return Translated([reply for replies in results for reply in replies], sentences, self._retries)

    async def _translate_light_group(self, group: Split, enqueue: Enqueue, bulk: bool) -> list[Reply]:
        weight = max(group.weight, group.outlines.weight)
        translated = await self._workers.run_task(translate_texts, enqueue, group, bulk, weight=weight)
        self._retries += translated.retries
        return translated.replies

    async def _translate_heavy_batch(self, batch: HeavyBatch, enqueue: Enqueue, bulk: bool) -> list[Reply]:
        """Translate one batch. Return the replies of its whole group if it is the last to end, and otherwise none."""
        blocks = batch.blocks
        finished, retries = await self._workers.run_task(translate_batch, enqueue, blocks, bulk, weight=blocks.weight)
        self._retries += retries

        group = batch.group
        group.finished.append(finished)
        if len(group.finished) < group.batch_count:
            return []
        return await self._workers.run(render, group.outlines, group.finished, weight=group.outlines.weight)

    def _count_bytes(self, replies: list[Reply]) -> None:
        """Add replies to the size of the whole, and refuse the request once that is past its limit."""
        self._reply_bytes += sum([len(reply.hypotheses) for reply in replies])
        limits.check_reply_bytes(self._reply_bytes)


def parts_of(groups: list[Split]) -> Iterator[Split | HeavyBatch]:
    """Yield the input of each task: a light group whole, and a heavy one batch by batch."""
    for group in groups:
        if is_light(group) or not group.batches:
            yield group
        else:
            heavy_group = HeavyGroup(group.outlines, batch_count=len(group.batches))
            yield from (HeavyBatch(blocks, heavy_group) for blocks in group.batches)


def is_urgent(weight: int) -> bool:
    return weight <= URGENT_WEIGHT


def weigh(source: Source) -> int:
    """Return the work that a text makes, in about its number of characters."""
    weight = len(source.text) + len(source.prefix) + SENTENCE_WEIGHT
    return weight + OPTIONS_WEIGHT if source.requested.options else weight


def weigh_with_settings(sources: Sequence[Source]) -> int:
    """Return the work that some texts make, with each distinct piece of their settings counted once."""
    pieces: set[bytes] = set()
    for settings in {source.requested for source in sources}:
        pieces.update(settings.configs)
        pieces.add(settings.options)
    return sum(map(weigh, sources)) + sum(map(len, pieces))


async def map_concurrently[T, U](work: Callable[[T], Awaitable[U]], items: Sequence[T], at_once: int) -> list[U]:
    """Work on so many items at once, let other requests run between them, and stop all when one fails."""
    if len(items) == 1:
        return [await work(items[0])]
    results: dict[int, U] = {}
    waiting = enumerate(items)

    async def take_items() -> None:
        for index, item in waiting:
            results[index] = await work(item)
            await asyncio.sleep(0)

    takers = []
    try:
        for _ in range(min(at_once, len(items))):
            takers.append(asyncio.create_task(take_items()))
            await asyncio.sleep(0)
        await asyncio.gather(*takers)
    finally:
        for taker in takers:
            taker.cancel()
    return [results[index] for index in range(len(items))]
