import asyncio
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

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
from nmtserve.engine.stepping.model.description import Model
from nmtserve.engine.tokenizers.base import Tokens
from nmtserve.models.attention import set_attention
from nmtserve.models.json_file import read_json

SENTENCES = 8
GREEDY = Search(beam_size=1)
NAMES = "Maria", "Tom Baker", "Kowalski", "Anna", "Okafor", "Peter", "Yamada"


class Sample(NamedTuple):
    source: Tokens
    target: Tokens
    score: float
    finished: bool


class Trial:
    """A model translating its default pair. Always on the CPU, so that the choices do not depend on the machine."""

    def __init__(self, config: ModelConfig, weights: Path) -> None:
        self.config = config
        self.weights = weights
        self.codec = Codec(config, weights)
        self.frame = self.codec.frame(config)
        device = choose_device(config, "CPU")
        self._device = device._replace(compute_type="int8", replicas=min(device.replicas, 4))
        self._engine: Engine | None = None
        # A model mostly copies text in a foreign language, which still shows where it attends.
        by_language = read_json(Path(__file__).with_name("sentences.json"))
        self.is_native = config.source.partition("-")[0] in by_language
        templates = by_language.get(config.source.partition("-")[0], by_language["en"])
        self.templates: list[str] = list(islice(cycle(templates), SENTENCES))  # each has two slots for names

    def attend_with(self, alignment: Alignment) -> None:
        """Writes the choice into model.bin. CTranslate2 has to read that again."""
        set_attention(self.weights, alignment)
        if network := getattr(self._engine, "network", None):
            network.attend_with(alignment.layer, alignment.heads)
        else:
            self.close()

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = None

    def samples(self) -> list[Sample]:
        """Each sentence has one name twice."""
        return self.translate([template.format(name, name) for template, name in zip(self.templates, cycle(NAMES))])

    def translate(self, texts: Sequence[str]) -> list[Sample]:
        sources = [self.codec.source.encode(text) for text in texts]
        jobs = [self._job(source, [], 2 * len(source.pieces) + 10) for source in sources]
        start = len(self.frame.target_start)
        samples = []
        for source, decoded in zip(sources, self._decode(jobs), strict=True):
            target = self.codec.target.decode(decoded.pieces[start:])
            samples.append(Sample(source, target, decoded.log_probability / decoded.chosen_tokens, decoded.finished))
        return samples

    def force(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[Decoded]:
        return self._decode([self._job(source, target.pieces, 1) for source, target in pairs])

    def stepping_model(self) -> Model | None:
        """Return the model's description, if the stepping decoder runs it."""
        network = getattr(self._loaded_engine(), "network", None)
        return network.model if network else None

    def states(self, texts: Sequence[str], frame: Frame) -> Floats:
        """Return what reaches the stepping decoder's output layer while it translates them."""
        from nmtserve.engine.stepping.x86.observing import final_states

        sources = [self.codec.source.encode(text) for text in texts]
        jobs = [self._job(source, [], len(source.pieces) + 10, frame) for source in sources]
        network = self._loaded_engine().network  # type: ignore[attr-defined]
        return final_states(network, [self.codec.numbering.number_job(job) for job in jobs])

    def _loaded_engine(self) -> Engine:
        warm_up = self._job(self.codec.source.encode("1"), [], 1)
        self._engine = self._engine or load_engine(self.config, self.weights, self._device, self.codec, warm_up)[0]
        return self._engine

    def _job(self, source: Tokens, forced: list[str], free_tokens: int, frame: Frame | None = None) -> Job:
        frame, longest = frame or self.frame, self.config.max_length
        prefix = (*frame.target_start, *forced)
        pieces = source.pieces[: longest - len(frame.before) - len(frame.after)]
        return Job((*frame.before, *pieces, *frame.after), prefix, min(len(prefix) + free_tokens, longest), GREEDY)

    def _decode(self, jobs: list[Job]) -> list[Decoded]:
        async def decode(engine: Engine) -> list[list[Decoded]]:
            submit = partial(Queue(engine, 0, Statistics()).submit, ticket=Ticket(bulk=False))
            return await self.codec.numbering.decode(submit, jobs)

        damaged = InvalidInput("The model's weights are damaged: its scores are not numbers.")
        try:
            results = [hypotheses[0] for hypotheses in asyncio.run(decode(self._loaded_engine()))]
        except ArithmeticError:
            raise damaged from None
        if not all(result.log_probability > -1e30 for result in results):  # where CTranslate2 meets NaN, it gives -3e38
            raise damaged
        return results
