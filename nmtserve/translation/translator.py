"""One loaded model: admits requests, and moves their batches between the stages. It has no Triton in it."""

import asyncio
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from nmtserve.config.layers import Defaults
from nmtserve.config.model import WEIGHTS_FOLDER, read_config
from nmtserve.contract import limits
from nmtserve.contract.errors import Unavailable
from nmtserve.contract.replies import Description
from nmtserve.engine.alternatives import alternatives
from nmtserve.engine.codec import Codec
from nmtserve.engine.cores import count_cores
from nmtserve.engine.device import choose_device
from nmtserve.engine.jobs import Decoded, Job
from nmtserve.engine.lane import Ticket
from nmtserve.engine.loading import load_engine
from nmtserve.engine.queue import Queue
from nmtserve.engine.statistics import Statistics
from nmtserve.translation.finish import Finished
from nmtserve.translation.pairing import pair_all, sentences_in_reach
from nmtserve.translation.render import Reply, render
from nmtserve.translation.rounds import Round, first_round, next_round
from nmtserve.translation.source import Source
from nmtserve.translation.split import BATCH_WEIGHT, SENTENCE_WEIGHT, Block, Split, in_groups, split
from nmtserve.translation.tools import Tools
from nmtserve.translation.workers.parcel import Parcel
from nmtserve.translation.workers.pool import Pool
from nmtserve.translation.workers.process import Setup, tokenizer_files

T = TypeVar("T")
U = TypeVar("U")

SMALL_SENTENCES = 8  # a request with more is bulk
SMALL_CHARACTERS = 2000  # a request with more counts against `max_waiting_characters`
URGENT_WEIGHT = 2000  # a lighter request never waits for a worker
OPTIONS_WEIGHT = 1000  # for validating a text's inference options
SENTENCES_PER_BATCH = 32  # about
MOST_WORKERS = 8
TRIAL_STEPS = 6


class Translator:
    def __init__(self, name: str, version_folder: Path, instance_kind: str = "MODEL", gpu: int = 0) -> None:
        self.config = config = read_config(version_folder)
        weights = version_folder / WEIGHTS_FOLDER
        codec, device = Codec(config, weights), choose_device(config, instance_kind, gpu)
        frame = codec.frame(Defaults(name, config).resolve([], {}).config)
        source = (*frame.before, *codec.source.encode("1, 2, 3, 4").pieces, *frame.after)
        trial = Job(source, frame.target_start, len(frame.target_start) + TRIAL_STEPS)
        self.engine, obstacle = load_engine(config, weights, device, codec, trial)
        self.statistics = Statistics()
        self.queue = Queue(self.engine, config.serving.cache_mb << 20, self.statistics)

        thresholds = {target: self.engine.doubt_threshold(target) for target in config.languages.targets}
        self.tools = Tools(name, config, codec, thresholds)
        self.setup = Setup(name, config, tokenizer_files(weights), thresholds)
        self.workers = Pool(self.tools, self.setup, config.serving.text_workers or min(count_cores(), MOST_WORKERS))
        self.description = Description(
            uuid.uuid4().hex,
            version_folder.name,
            config.source,
            config.target,
            tuple(config.languages.sources),
            tuple(config.languages.targets),
            device.kind,
            self.engine.compute_type,
            device.replicas,
            self.engine.name,
            obstacle,
            device.advice,
        )
        self._batches_at_once = device.backlog // SENTENCES_PER_BATCH  # of one request: they keep the engine full
        self._free_requests = config.serving.max_waiting_requests or device.backlog
        self._waiting_characters = 0

    async def translate(
        self, sources: Sequence[Source], *, align: bool = True, max_batch_size: int | None = None
    ) -> list[Reply]:
        with self._admitted(sum([len(source.text) + len(source.prefix) for source in sources])):
            if any(source.has_given_words for source in sources):
                sources = await self._paired(sources, max_batch_size)
            sentences, replies = await self._translate(sources, align, max_batch_size)
        self.statistics.sentences += sentences
        self.statistics.warnings += sum([reply.warnings for reply in replies])
        return replies

    def close(self) -> None:
        self.workers.retire(idle_seconds=0)
        self.engine.close()

    async def _translate(
        self, sources: Sequence[Source], align: bool, batch_size: int | None
    ) -> tuple[int, list[Reply]]:
        splits = await self._split(sources, align)
        limits.check_reply_size(sum([s.reply_characters for s in splits]), sum([s.aligned_words for s in splits]))
        sentences = sum([each.sentences for each in splits])
        owner = sources[0].asked.owner if sources else ""
        ticket = Ticket(sentences > SMALL_SENTENCES, batch_size or self.config.serving.max_batch_size, owner)
        return sentences, await self._replies(splits, ticket)

    async def _paired(self, sources: Sequence[Source], batch_size: int | None) -> list[Source]:
        """With each prefix shared out over its text's sentences."""
        prefixed = [source for source in sources if source.has_given_words]
        limits.check_reply_size(sum([len(source.text) + len(source.prefix) for source in prefixed]), 0)
        weight = weigh_with_settings(prefixed)
        reached = await self.workers.run(weight, weight <= URGENT_WEIGHT, sentences_in_reach, prefixed)
        if not any(reached):
            return [*sources]
        alone = [
            Source(sentence, source.asked._replace(configs=(*source.asked.configs, b'{"n_best": 1}')))
            for source, sentences in zip(prefixed, reached, strict=True)
            for sentence in sentences
        ]
        texts = (reply.text.decode() for reply in (await self._translate(alone, False, batch_size))[1])
        drafts = [list(islice(texts, len(sentences))) for sentences in reached]
        pairs = iter(await self.workers.run(weight, weight <= URGENT_WEIGHT, pair_all, prefixed, drafts))
        return [source._replace(pairs=next(pairs)) if source.has_given_words else source for source in sources]

    async def _split(self, sources: Sequence[Source], align: bool) -> list[Split]:
        # Settings that many texts share are read once for each group, so large ones make for large groups.
        shared = max([source.asked.size for source in sources], default=0)
        groups = list(in_groups(sources, weigh, max(BATCH_WEIGHT, shared)))

        def split_group(group: list[Source]) -> Awaitable[Split]:
            weight = weigh_with_settings(group)
            return self.workers.run(weight, len(groups) == 1 and weight <= URGENT_WEIGHT, split, group, align)

        return await in_turns(split_group, groups, self._batches_at_once)

    async def _replies(self, splits: list[Split], ticket: Ticket) -> list[Reply]:
        """Each group of texts is rendered as soon as its last batch is done."""
        empty: Parcel[list[Block]] = Parcel([], 0)
        batches = [(group, batch) for group, each in enumerate(splits) for batch in each.batches or [empty]]
        unfinished, size = Counter(group for group, _ in batches), 0
        finished: list[list[Parcel[list[Finished]]]] = [[] for _ in splits]
        urgent = len(batches) == 1 and batches[0][1].weight <= URGENT_WEIGHT

        async def see_through(rank: int) -> list[Reply]:
            nonlocal size
            group, batch = batches[rank]
            batches[rank] = group, empty
            finished[group] += await self._rounds(batch, ticket, rank, urgent)
            unfinished[group] -= 1
            if unfinished[group]:
                return []
            outlines, blocks, finished[group] = splits[group].outlines, finished[group], []
            replies = await self.workers.run(outlines.weight, urgent, render, outlines, blocks)
            size += sum([len(reply.hypotheses) for reply in replies])
            limits.check_reply_bytes(size)
            return replies

        for each in splits:
            each.batches.clear()
        results = await in_turns(see_through, range(len(batches)), self._batches_at_once)
        return [reply for replies in results for reply in replies]

    async def _rounds(
        self, batch: Parcel[list[Block]], ticket: Ticket, rank: int, urgent: bool
    ) -> list[Parcel[list[Finished]]]:
        finished, now = [], await self.workers.run(batch.weight, urgent, first_round, batch)
        while True:
            finished.append(now.finished)
            self.statistics.retries += now.retries
            if not now.jobs:
                return finished
            answers = await self._decode(now, partial(self.queue.decode, ticket=ticket, rank=rank))
            now = await self.workers.run(now.open.weight, urgent, next_round, now.open, answers)

    @staticmethod
    async def _decode(now: Round, decode: Callable[[list[Job]], Awaitable[list[list[Decoded]]]]) -> list[list[Decoded]]:
        return await (alternatives(decode, now.jobs, now.branching) if now.branching else decode(now.jobs))

    @contextmanager
    def _admitted(self, characters: int) -> Iterator[None]:
        # Large requests cannot take the room of small ones, and one alone always fits.
        characters = characters if characters > SMALL_CHARACTERS else 0
        room = self.config.serving.max_waiting_characters - self._waiting_characters
        if not self._free_requests or (self._waiting_characters and characters > max(room, 0)):
            self.statistics.refused += 1
            raise Unavailable("The model is overloaded. Try again shortly.")
        self.statistics.requests += 1
        self._free_requests -= 1
        self._waiting_characters += characters
        try:
            yield
        finally:
            self._free_requests += 1
            self._waiting_characters -= characters


def weigh(source: Source) -> int:
    return len(source.text) + len(source.prefix) + SENTENCE_WEIGHT + OPTIONS_WEIGHT * bool(source.asked.options)


def weigh_with_settings(sources: Sequence[Source]) -> int:
    configs = {config for source in sources for config in (*source.asked.configs, source.asked.options)}
    return sum(map(weigh, sources)) + sum(map(len, configs))


async def in_turns(work: Callable[[T], Awaitable[U]], items: Sequence[T], width: int) -> list[U]:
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
