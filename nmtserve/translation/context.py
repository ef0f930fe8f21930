"""What the pure functions know of a model: its tokenizers and its defaults. Each process has a copy."""

from collections.abc import Mapping
from typing import NamedTuple

from cachetools import LRUCache

from nmtserve.config.layers import Defaults, Layer, Resolved, read_layer
from nmtserve.config.model import ModelConfig
from nmtserve.contract import limits
from nmtserve.contract.json_input import read_object
from nmtserve.engine.codec import Codec
from nmtserve.engine.jobs import Search
from nmtserve.translation.sentence import Plan
from nmtserve.translation.stored_glossaries import KeptGlossary

LONGEST_SENTENCE = 120  # tokens; models that were trained on sentences drop clauses from longer ones
# For a folder that names none. Other families attend to their end token by habit, and are less sure of themselves.
FLOORS: dict[str | None, float] = {"t5": 0.16}
LOWEST_SCORES: dict[str | None, float] = {"t5": -1.25}
LOWEST_SCORE = -2.0
RECENT_SETTINGS = 64
SMALL_SETTINGS_BYTES = 2000


class RequestedSettings(NamedTuple):
    """A text's settings as its client sent them, in JSON."""

    configs: tuple[bytes, ...] = ()  # the later wins
    options: bytes = b""
    owner: str = ""  # what is remembered for one is not for another, who could tell by timing
    kept: tuple[KeptGlossary, ...] = ()

    @property
    def size(self) -> int:
        return sum(map(len, self.configs)) + len(self.options) + sum([len(each.config) for each in self.kept])


class EngineTraits(NamedTuple):
    """What a sentence's plan needs to know of the engine."""

    doubt_thresholds: Mapping[str, float]  # by target language
    screened_pairs: frozenset[tuple[str, str]]


class ModelContext:
    def __init__(self, name: str, config: ModelConfig, codec: Codec, engine: EngineTraits) -> None:
        self.codec = codec
        self._defaults = Defaults(name, config)
        self._engine = engine
        # A client sends the same glossary with each request, and it is indexed once.
        self._layers: LRUCache[tuple[str, bytes], tuple[Layer, int]] = LRUCache(
            2 * limits.BODY_BYTES, lambda item: item[1]
        )
        self._recent: LRUCache[RequestedSettings, tuple[Resolved, Plan]] = LRUCache(RECENT_SETTINGS)

    def settings(self, asked: RequestedSettings) -> tuple[Resolved, Plan]:
        if found := self._recent.get(asked):
            return found
        layers = [each.layer for each in asked.kept]
        layers += [self._layer(asked.owner, config) for config in asked.configs if config]
        resolved = self._defaults.resolve(layers, read_object(asked.options, "`options`") if asked.options else {})
        found = resolved, self._plan(resolved.config)
        if asked.size <= SMALL_SETTINGS_BYTES:
            self._recent[asked] = found
        return found

    def _layer(self, owner: str, config: bytes) -> Layer:
        if not (found := self._layers.get((owner, config))):
            found = read_layer(read_object(config, "The config")), len(config) + SMALL_SETTINGS_BYTES
            self._layers[owner, config] = found
        return found[0]

    def _plan(self, config: ModelConfig) -> Plan:
        pair = config.source, config.target
        search = Search(
            beam_size=config.beam_size,
            length_penalty=config.length_penalty,
            repetition_penalty=config.repetition_penalty,
            no_repeat_ngram_size=config.no_repeat_ngram_size,
            may_screen=pair in self._engine.screened_pairs,
        )
        return Plan(
            self.codec.frame(config),
            pair,
            search,
            self._engine.doubt_thresholds[config.target],
            min(LONGEST_SENTENCE, config.max_length // 3) if config.split_sentences else config.max_length // 2,
            config.max_length,
            config.marker,
            config.alignment.shift,
            FLOORS.get(config.family, 0.0) if config.alignment.floor is None else config.alignment.floor,
            config.lowest_score or LOWEST_SCORES.get(config.family, LOWEST_SCORE),
        )
