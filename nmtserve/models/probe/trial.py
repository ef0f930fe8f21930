"""Runs a model that is being added, from its weights alone."""

import asyncio
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from nmtserve.config.model import Alignment, ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.codec import Codec, Frame
from nmtserve.engine.device import choose_device
from nmtserve.engine.jobs import Decoded, Job, Search
from nmtserve.engine.lane import Ticket
from nmtserve.engine.loading import load_engine
from nmtserve.engine.protocol import Engine
from nmtserve.engine.queue import Queue
from nmtserve.engine.statistics import Statistics
from nmtserve.engine.stepping.arrays import Floats
from nmtserve.engine.stepping.model.description import ModelDescription
from nmtserve.engine.tokenizers.base import Tokens
from nmtserve.models.attention import set_attention
from nmtserve.models.json_file import read_json
from nmtserve.models.language_codes import primary_subtag

TEMPLATES_FILE = Path(__file__).with_name("sentences.json")  # by language; each sentence has two slots for names
SENTENCE_COUNT = 8
NAMES = "Maria", "Tom Baker", "Kowalski", "Anna", "Okafor", "Peter", "Yamada"
GREEDY = Search(beam_size=1)
MOST_REPLICAS = 4
SPARE_TOKENS = 10  # that any translation may have, besides those that its source's length allows
LOWEST_LOG_PROBABILITY = -1e30  # where CTranslate2 meets NaN, it gives -3e38
DAMAGED = "The model's weights are damaged: its scores are not numbers."


class Sample(NamedTuple):
    """A sentence with the model's translation of it."""

    source: Tokens
    target: Tokens
    score: float  # the mean log-probability of a token
    finished: bool


class Trial:
    """A model translating its default pair. Always on the CPU, so that the choices do not depend on the machine."""

    def __init__(self, config: ModelConfig, weights: Path) -> None:
        self.config = config
        self.weights = weights
        self.codec = Codec(config, weights)
        self.frame = self.codec.frame(config)

        device = choose_device(config, "CPU")
        self._device = device._replace(compute_type="int8", replicas=min(device.replicas, MOST_REPLICAS))
        self._engine: Engine | None = None

        templates_by_language = read_json(TEMPLATES_FILE)
        language = primary_subtag(config.source)
        self.has_native_sentences = language in templates_by_language
        # A model mostly copies text in a foreign language, which still shows where it attends.
        templates = templates_by_language.get(language, templates_by_language["en"])
        self.templates: list[str] = list(islice(cycle(templates), SENTENCE_COUNT))

    def set_alignment(self, alignment: Alignment) -> None:
        """Write the choice of attention into model.bin, and decode with it from now on."""
        set_attention(self.weights, alignment)
        if network := stepping_network(self._engine):
            network.set_alignment(alignment.layer, alignment.heads)
        else:
            self.close()  # CTranslate2 has to read the file again

    def close(self) -> None:
        """Unload the engine. It is loaded again when it is needed."""
        if self._engine:
            self._engine.close()
        self._engine = None

    def translate_samples(self) -> list[Sample]:
        """Translate the probe's sentences, each with one name in it twice."""
        return self.translate([template.format(name, name) for template, name in zip(self.templates, cycle(NAMES))])

    def translate(self, texts: Sequence[str]) -> list[Sample]:
        sources = [self.codec.source.encode(text) for text in texts]
        jobs = [self._job(source, free_tokens=2 * len(source.pieces) + SPARE_TOKENS) for source in sources]

        first_piece = len(self.frame.target_start)
        samples = []
        for source, decoded in zip(sources, self._decode(jobs), strict=True):
            target = self.codec.target.decode(decoded.pieces[first_piece:])
            score = decoded.log_probability / decoded.chosen_tokens
            samples.append(Sample(source, target, score=score, finished=decoded.finished))
        return samples

    def force(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[Decoded]:
        """Decode each source with its target as a prefix, which gives the attention between the two."""
        return self._decode([self._job(source, free_tokens=1, forced=target.pieces) for source, target in pairs])

    def stepping_model(self) -> ModelDescription | None:
        """Return the model's description, if the stepping decoder runs it."""
        network = stepping_network(self._loaded_engine())
        return network.model if network else None

    def final_states(self, texts: Sequence[str], frame: Frame) -> Floats:
        """Return what reaches the stepping decoder's output layer while it translates the texts."""
        from nmtserve.engine.stepping.x86.observing import final_states

        sources = [self.codec.source.encode(text) for text in texts]
        jobs = [self._job(source, free_tokens=len(source.pieces) + SPARE_TOKENS, frame=frame) for source in sources]
        network = stepping_network(self._loaded_engine())
        return final_states(network, [self.codec.numbering.number_job(job) for job in jobs])

    def _loaded_engine(self) -> Engine:
        if self._engine is None:
            warm_up = self._job(self.codec.source.encode("1"), free_tokens=1)
            self._engine, _ = load_engine(self.config, self.weights, self._device, self.codec, warm_up)
        return self._engine

    def _job(self, source: Tokens, free_tokens: int, forced: Sequence[str] = (), frame: Frame | None = None) -> Job:
        """Return a job that writes the `forced` pieces, and then up to `free_tokens` of the model's choice."""
        frame = frame or self.frame
        max_length = self.config.max_length
        pieces = source.pieces[: max_length - len(frame.before) - len(frame.after)]
        prefix = (*frame.target_start, *forced)
        return Job(
            source=(*frame.before, *pieces, *frame.after),
            prefix=prefix,
            limit=min(len(prefix) + free_tokens, max_length),
            search=GREEDY,
        )

    def _decode(self, jobs: list[Job]) -> list[Decoded]:
        """Return each job's best hypothesis."""

        async def decode(engine: Engine) -> list[list[Decoded]]:
            queue = Queue(engine, cache_bytes=0, statistics=Statistics())
            submit = partial(queue.submit, ticket=Ticket(bulk=False))
            return await self.codec.numbering.decode(submit, jobs)

        try:
            answers = asyncio.run(decode(self._loaded_engine()))
        except ArithmeticError:
            raise InvalidInput(DAMAGED) from None

        results = [hypotheses[0] for hypotheses in answers]
        if not all(result.log_probability > LOWEST_LOG_PROBABILITY for result in results):
            raise InvalidInput(DAMAGED)
        return results


def stepping_network(engine: Engine | None) -> Any:
    """Return the engine's network if it is the stepping engine, and otherwise None."""
    return getattr(engine, "network", None)
