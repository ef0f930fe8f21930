"""One loaded model: its engine, queue and workers, and the admission of requests. It has no Triton in it."""

import uuid
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from nmtserve.config.layers import Defaults
from nmtserve.config.model import WEIGHTS_FOLDER, ModelConfig, read_config
from nmtserve.contract import limits
from nmtserve.contract.cores import count_cores
from nmtserve.contract.errors import Unavailable
from nmtserve.contract.replies import Description
from nmtserve.engine.codec import Codec
from nmtserve.engine.device import choose_device
from nmtserve.engine.jobs import Job
from nmtserve.engine.lane import Ticket
from nmtserve.engine.loading import load_engine
from nmtserve.engine.queue import Queue
from nmtserve.engine.statistics import Statistics
from nmtserve.translation.context import EngineTraits, ModelContext
from nmtserve.translation.render.replies import Reply
from nmtserve.translation.request import Request, is_urgent, weigh_with_settings
from nmtserve.translation.source import Source
from nmtserve.translation.split.pairing import pair_all, sentences_in_reach
from nmtserve.translation.tasks import Translated
from nmtserve.translation.workers.messages import Setup, tokenizer_files
from nmtserve.translation.workers.pool import Pool

SMALL_CHARACTERS = 2000  # a request with more counts against `max_waiting_characters`
SENTENCES_PER_BATCH = 32  # about
TRIAL_STEPS = 6
ONE_HYPOTHESIS = b'{"n_best": 1}'


class Translator:
    """A model that is ready to translate."""

    def __init__(self, name: str, version_folder: Path, instance_kind: str = "MODEL", gpu: int = 0) -> None:
        config = read_config(version_folder)
        weights = version_folder / WEIGHTS_FOLDER
        codec = Codec(config, weights)
        device = choose_device(config, instance_kind, gpu)
        self.config = config
        self.engine, obstacle = load_engine(config, weights, device, codec, trial_job(name, config, codec))
        self.statistics = Statistics()
        self.queue = Queue(self.engine, config.serving.cache_mb << 20, self.statistics)

        thresholds = {target: self.engine.doubt_threshold(target) for target in config.languages.targets}
        traits = EngineTraits(thresholds, self.engine.screened_pairs)
        self.context = ModelContext(name, config, codec, traits)
        self.setup = Setup(name, config, tokenizer_files(weights), traits)
        self.workers = Pool(self.context, self.setup, config.serving.text_workers or count_cores())

        self.description = Description(
            instance=uuid.uuid4().hex,
            version=version_folder.name,
            source=config.source,
            target=config.target,
            sources=tuple(config.languages.sources),
            targets=tuple(config.languages.targets),
            device=device.kind,
            compute_type=self.engine.compute_type,
            replicas=device.replicas,
            engine=self.engine.name,
            obstacle=obstacle,
            advice=device.advice,
        )
        self._batches_at_once = device.backlog // SENTENCES_PER_BATCH  # of one request: they keep the engine full
        self._free_requests = config.serving.max_waiting_requests or device.backlog
        self._waiting_characters = 0

    async def translate(
        self, sources: Sequence[Source], *, align: bool = True, max_batch_size: int | None = None
    ) -> list[Reply]:
        """Return a reply for each text, or raise Unavailable if too much is waiting already."""
        characters = self._admit(sum([len(source.text) + len(source.prefix) for source in sources]))
        try:
            if any(source.has_prefix_words for source in sources):
                sources = await self._pair_prefixes(sources, max_batch_size)
            translated = await self._translate(sources, align, max_batch_size)
        finally:
            self._free_requests += 1
            self._waiting_characters -= characters
        self.statistics.sentences += translated.sentences
        self.statistics.warnings += sum([reply.warnings for reply in translated.replies])
        return translated.replies

    def close(self) -> None:
        self.workers.retire(idle_seconds=0)
        self.engine.close()

    def _admit(self, characters: int) -> int:
        """Take a place for a request, and return how many of its characters count."""
        # Large requests cannot take the room of small ones, and one alone always fits.
        if characters <= SMALL_CHARACTERS:
            characters = 0
        room = self.config.serving.max_waiting_characters - self._waiting_characters
        fits = self._waiting_characters == 0 or characters <= max(room, 0)
        if not (self._free_requests and fits):
            self.statistics.refused += 1
            raise Unavailable("The model is overloaded. Try again shortly.")
        self.statistics.requests += 1
        self._free_requests -= 1
        self._waiting_characters += characters
        return characters

    async def _translate(self, sources: Sequence[Source], align: bool, batch_size: int | None) -> Translated:
        owner = sources[0].requested.owner if sources else ""
        ticket = Ticket(bulk=False, max_batch_size=batch_size or self.config.serving.max_batch_size, owner=owner)
        request = Request(self.workers, self.queue, ticket, self._batches_at_once)
        translated = await request.translate(sources, align)
        self.statistics.retries += translated.retries
        return translated

    async def _pair_prefixes(self, sources: Sequence[Source], batch_size: int | None) -> list[Source]:
        """Return the texts with each prefix shared out over the sentences that it translates."""
        prefixed = [source for source in sources if source.has_prefix_words]
        limits.check_reply_size(sum([len(source.text) + len(source.prefix) for source in prefixed]), 0)
        weight = weigh_with_settings(prefixed)
        urgent = is_urgent(weight)

        sentences_by_text = await self.workers.run(sentences_in_reach, prefixed, weight=weight, urgent=urgent)
        if not any(sentences_by_text):
            return list(sources)
        translations = await self._translate_singly(prefixed, sentences_by_text, batch_size)
        pairs = iter(await self.workers.run(pair_all, prefixed, translations, weight=weight, urgent=urgent))
        return [source._replace(pairs=next(pairs)) if source.has_prefix_words else source for source in sources]

    async def _translate_singly(
        self, sources: list[Source], sentences_by_text: list[list[str]], batch_size: int | None
    ) -> list[list[str]]:
        """Return the model's own translation of each sentence, with its text's settings but without the prefix."""
        singles = []
        for source, sentences in zip(sources, sentences_by_text, strict=True):
            settings = source.requested._replace(configs=(*source.requested.configs, ONE_HYPOTHESIS))
            singles += [Source(sentence, settings) for sentence in sentences]
        translated = await self._translate(singles, align=False, batch_size=batch_size)
        texts = (reply.text.decode() for reply in translated.replies)
        return [list(islice(texts, len(sentences))) for sentences in sentences_by_text]


def trial_job(name: str, config: ModelConfig, codec: Codec) -> Job:
    """Return a short job in the model's default languages, on which an engine is tried as it loads."""
    defaults = Defaults(name, config).resolve([], {})
    frame = codec.frame(defaults.config)
    source = (*frame.before, *codec.source.encode("1, 2, 3, 4").pieces, *frame.after)
    return Job(source, frame.target_start, len(frame.target_start) + TRIAL_STEPS)
