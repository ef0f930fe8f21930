"""Cuts one request into errands that are light enough to share a process, and puts their replies together."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from nmtserve.contract import limits
from nmtserve.engine.lane import Ticket
from nmtserve.engine.numbering import NumberedJob, NumberedResult
from nmtserve.engine.queue import Queue
from nmtserve.translation.errands import (
    Translated,
    is_bulk,
    is_light,
    translate_batch,
    translate_request,
    translate_texts,
)
from nmtserve.translation.finish.blocks import Finished
from nmtserve.translation.render.replies import Reply, render
from nmtserve.translation.source import Source
from nmtserve.translation.split.blocks import BATCH_WEIGHT, SENTENCE_WEIGHT, Split, in_groups, split
from nmtserve.translation.workers.parcel import Parcel
from nmtserve.translation.workers.pool import Pool

URGENT_WEIGHT = 2000  # a lighter request never waits for a worker
OPTIONS_WEIGHT = 1000  # for validating a text's inference options


class Request:
    def __init__(self, workers: Pool, queue: Queue, ticket: Ticket, errands_at_once: int) -> None:
        self._workers = workers
        self._queue = queue
        self._ticket = ticket
        self._errands_at_once = errands_at_once
        self._retries = 0
        self._reply_bytes = 0

    async def translate(self, sources: Sequence[Source], align: bool) -> Translated:
        weight = weigh_with_settings(sources)
        if weight > BATCH_WEIGHT:
            return await self._translate_groups(await self._split(sources, align))
        enqueue = partial(self._enqueue, 0)
        outcome = await self._workers.run_errand(weight, is_urgent(weight), translate_request, enqueue, sources, align)
        if isinstance(outcome, Split):
            return await self._translate_groups([outcome])
        self._counted(outcome.replies)
        return outcome

    def _enqueue(self, rank: int, bulk: bool, jobs: list[NumberedJob]) -> asyncio.Future[list[list[NumberedResult]]]:
        self._ticket.bulk = bulk  # which is known only once the texts are split, and then stays
        return self._queue.submit(jobs, self._ticket, rank)

    async def _split(self, sources: Sequence[Source], align: bool) -> list[Split]:
        """Split all texts first, so that a request with a fault or past a limit takes no time from the engine."""
        # Settings that many texts share are read once for each group, so large ones make for large groups.
        shared = max([asked.size for asked in {source.asked for source in sources}])
        groups = list(in_groups(sources, weigh, max(BATCH_WEIGHT, shared)))

        def split_group(group: list[Source]) -> Awaitable[Split]:
            return self._workers.run(weigh_with_settings(group), False, split, group, align)

        splits = await in_turns(split_group, groups, self._errands_at_once)
        characters = sum([group.reply_characters for group in splits])
        limits.check_reply_size(characters, sum([group.aligned_words for group in splits]))
        return splits

    async def _translate_groups(self, groups: list[Split]) -> Translated:
        """A light group of texts is one errand. A heavy one has an errand for each batch, and is then rendered."""
        sentences = sum([group.sentences for group in groups])
        bulk = is_bulk(sentences)
        parts = [
            (number, part)
            for number, group in enumerate(groups)
            for part in ([group] if is_light(group) or not group.batches else group.batches)
        ]
        outlines = [group.outlines for group in groups]
        groups.clear()  # each part is freed as soon as it is done
        unfinished = Counter(number for number, _ in parts)
        finished: dict[int, list[Parcel[list[Finished]]]] = {number: [] for number in unfinished}
        waiting = dict(enumerate(parts))
        parts.clear()

        async def see_through(rank: int) -> list[Reply]:
            number, part = waiting.pop(rank)
            enqueue = partial(self._enqueue, rank)
            if isinstance(part, Split):
                weight = max(part.weight, part.outlines.weight)
                translated = await self._workers.run_errand(weight, False, translate_texts, enqueue, part, bulk)
                self._retries += translated.retries
                return self._counted(translated.replies)
            blocks, retries = await self._workers.run_errand(part.weight, False, translate_batch, enqueue, part, bulk)
            self._retries += retries
            finished[number].append(blocks)
            unfinished[number] -= 1
            if unfinished[number]:
                return []
            texts = outlines[number]
            return self._counted(await self._workers.run(texts.weight, False, render, texts, finished.pop(number)))

        results = await in_turns(see_through, range(len(waiting)), self._errands_at_once)
        return Translated([reply for replies in results for reply in replies], sentences, self._retries)

    def _counted(self, replies: list[Reply]) -> list[Reply]:
        self._reply_bytes += sum([len(reply.hypotheses) for reply in replies])
        limits.check_reply_bytes(self._reply_bytes)
        return replies


def is_urgent(weight: int) -> bool:
    return weight <= URGENT_WEIGHT


def weigh(source: Source) -> int:
    return len(source.text) + len(source.prefix) + SENTENCE_WEIGHT + OPTIONS_WEIGHT * bool(source.asked.options)


def weigh_with_settings(sources: Sequence[Source]) -> int:
    settings = {source.asked for source in sources}
    configs = {config for asked in settings for config in (*asked.configs, asked.options)}
    return sum(map(weigh, sources)) + sum(map(len, configs))


async def in_turns[T, U](work: Callable[[T], Awaitable[U]], items: Sequence[T], width: int) -> list[U]:
    """Works on that many items at once, lets other requests run between them, and stops all when one fails."""
    if len(items) == 1:
        return [await work(items[0])]
    results: dict[int, U] = {}
    waiting = enumerate(items)

    async def take_items() -> None:
        for index, item in waiting:
            results[index] = await work(item)
            await asyncio.sleep(0)

    tasks = []
    try:
        for _ in range(min(width, len(items))):
            tasks.append(asyncio.create_task(take_items()))
            await asyncio.sleep(0)
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
    return [results[index] for index in range(len(items))]
