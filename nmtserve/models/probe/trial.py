import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

from nmtserve.config.model import ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.codec import Codec
from nmtserve.engine.ctranslate2.decoder import Decoder
from nmtserve.engine.device import choose_device
from nmtserve.engine.jobs import Decoded, Job
from nmtserve.engine.tokenizers.base import Tokens
from nmtserve.models.json_file import read_json

SENTENCES = 8


class Trial:
    """A model translating its default pair. Always on the CPU, so that the choices do not depend on the machine."""

    def __init__(self, config: ModelConfig, weights: Path) -> None:
        self.config = config
        self.weights = weights
        self.codec = Codec(config, weights)
        self.frame = self.codec.frame(config)
        device = choose_device(config, "CPU")
        self._device = device._replace(compute_type="int8", replicas=min(device.replicas, 4))
        self._decoder: Decoder | None = None
        # A model mostly copies text in a foreign language, which still shows where it attends.
        by_language = read_json(Path(__file__).with_name("sentences.json"))
        templates = by_language.get(config.source.partition("-")[0], by_language["en"])
        self.templates: list[str] = list(islice(cycle(templates), SENTENCES))  # each has two slots for names

    def unload(self) -> None:
        """The next translation reads model.bin again."""
        self._decoder = None

    def translate(self, texts: Sequence[str]) -> list[tuple[Tokens, Tokens]]:
        sources = [self.codec.source.encode(text) for text in texts]
        jobs = [self._job(source, [], 2 * len(source.pieces) + 10) for source in sources]
        start = len(self.frame.target_start)
        targets = [self.codec.target.decode(decoded.pieces[start:]) for decoded in self._decode(jobs)]
        return list(zip(sources, targets, strict=True))

    def force(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[Decoded]:
        return self._decode([self._job(source, target.pieces, 1) for source, target in pairs])

    def _job(self, source: Tokens, forced: list[str], free_tokens: int) -> Job:
        frame, longest = self.frame, self.config.max_length
        prefix = (*frame.target_start, *forced)
        pieces = source.pieces[: longest - len(frame.before) - len(frame.after)]
        return Job((*frame.before, *pieces, *frame.after), prefix, min(len(prefix) + free_tokens, longest))

    def _decode(self, jobs: list[Job]) -> list[Decoded]:
        self._decoder = self._decoder or Decoder(self.weights, self._device)
        size = math.ceil(len(jobs) / self._device.replicas)
        with ThreadPoolExecutor(self._device.replicas) as threads:
            batches = threads.map(self._decoder.decode, [jobs[at : at + size] for at in range(0, len(jobs), size)])
            results = [hypotheses[0] for batch in batches for hypotheses in batch]
        if not all(result.log_probability > -1e30 for result in results):  # where CTranslate2 meets NaN, it gives -3e38
            raise InvalidInput("The model's weights are damaged: its scores are not numbers.")
        return results
