"""One loaded model: admits requests and sees them through. Plain asyncio, with no Triton in it."""

import asyncio
import uuid
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from nmtserve.config.layers import Defaults
from nmtserve.config.model import WEIGHTS_FOLDER, read_config
from nmtserve.contract import limits
from nmtserve.contract.errors import Unavailable
from nmtserve.contract.replies import Description, Hypothesis
from nmtserve.engine.codec import Codec
from nmtserve.engine.device import choose_device
from nmtserve.engine.jobs import Job
from nmtserve.engine.lane import Ticket
from nmtserve.engine.loading import load_engine
from nmtserve.engine.queue import Queue
from nmtserve.engine.statistics import Statistics
from nmtserve.translation.document import Document, Source
from nmtserve.translation.ladder import Ladder

T = TypeVar("T")

SMALL_SENTENCES = 8  # a request with more is bulk
LARGE_CHARACTERS = 20_000  # a request with more is taken apart and put together off the event loop
CHARACTERS_PER_TEXT = 200  # what even an empty text costs
SENTENCES_IN_FLIGHT = 4096  # per request, to bound its memory
SENTENCES_PER_TURN = 32
TRIAL_STEPS = 6


class Translator:
    def __init__(self, name: str, version_folder: Path, instance_kind: str = "MODEL", gpu: int = 0) -> None:
        self.config = config = read_config(version_folder)
        weights = version_folder / WEIGHTS_FOLDER
        self.defaults = Defaults(name, config)
        self.codec = Codec(config, weights)
        self.statistics = Statistics()
        device = choose_device(config, instance_kind, gpu)
        frame = self.codec.frame(self.defaults.resolve([], {}).config)
        source = (*frame.before, *self.codec.source.encode("1, 2, 3, 4").pieces, *frame.after)
        trial = Job(source, frame.target_start, len(frame.target_start) + TRIAL_STEPS)
        self.engine, obstacle = load_engine(config, weights, device, self.codec, trial)
        self.queue = Queue(self.engine, config.serving.cache_mb << 20, self.statistics)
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
        )
        self._free_requests = config.serving.max_waiting_requests or device.backlog
        self._waiting_characters = 0

    async def translate(
        self, sources: Sequence[Source], *, align: bool = True, max_batch_size: int | None = None
    ) -> list[list[Hypothesis]]:
        characters = sum(len(source.text) for source in sources)

        size = characters + CHARACTERS_PER_TEXT * len(sources)
        with self._admitted(characters):
            documents = await without_blocking(
                size, lambda: [Document(source, self.codec, align=align) for source in sources]
            )
            limits.check_reply_size(sum(document.reply_size for document in documents))
            sentences = [sentence for document in documents for sentence in document.sentences]
            ticket = Ticket(len(sentences) > SMALL_SENTENCES, max_batch_size or self.config.serving.max_batch_size)
            ladder = Ladder(
                self.codec, partial(self.queue.decode, ticket=ticket), self.engine.doubt_threshold, self.statistics
            )
            translated = iter(await gather_in_turns(map(ladder.translate, sentences)))
            results = await without_blocking(size, lambda: [document.assemble(translated) for document in documents])
        self.statistics.sentences += len(sentences)
        self.statistics.warnings += sum(len(hypotheses[0].warnings) for hypotheses in results)
        return results

    @contextmanager
    def _admitted(self, characters: int) -> Iterator[None]:
        # Large requests cannot take the room of small ones, and one alone always fits.
        characters = characters if characters > LARGE_CHARACTERS // 10 else 0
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


async def without_blocking(size: int, work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work) if size > LARGE_CHARACTERS else work()


async def gather_in_turns(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like asyncio.gather, but lets other requests run between its starts, and stops all when one fails."""
    tasks: list[asyncio.Task[T]] = []
    running: set[asyncio.Task[T]] = set()
    try:
        for coroutine in work:
            tasks.append(asyncio.create_task(coroutine))
            running.add(tasks[-1])
            tasks[-1].add_done_callback(running.discard)
            if len(tasks) % SENTENCES_PER_TURN == 0:
                await asyncio.sleep(0)
                while len(running) >= SENTENCES_IN_FLIGHT:
                    await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        return await asyncio.gather(*tasks)
    finally:
        for task in running:
            task.cancel()
