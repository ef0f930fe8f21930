"""What the pure functions know of a model: its tokenizers and its defaults. Each process has a copy."""

from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from cachetools import LRUCache

from nmtserve.config.layers import Defaults, Layer, ResolvedConfig, read_layer
from nmtserve.config.model import ModelConfig
from nmtserve.contract import limits
from nmtserve.contract.json_input import read_object
from nmtserve.engine.codec import Codec
from nmtserve.engine.jobs import Search
from nmtserve.translation.sentence import Plan
from nmtserve.translation.stored_glossaries import CachedGlossary

LONGEST_SENTENCE = 120  # tokens; models that were trained on sentences drop clauses from longer ones
# By family, for a config.json that has no such setting.
# Other families attend to their end token by habit, and are less sure of themselves.
ATTENTION_FLOORS: dict[str | None, float] = {"t5": 0.16}  # of attention
LOWEST_SCORES: dict[str | None, float] = {"t5": -1.25}
DEFAULT_LOWEST_SCORE = -2.0
RECENT_SETTINGS = 64  # so many are remembered in their resolved form
SMALL_SETTINGS_BYTES = 2000  # larger ones are not


class RequestedSettings(NamedTuple):
    """A text's settings as its client sent them, in JSON."""

    configs: tuple[bytes, ...] = ()  # the later wins
    options: bytes = b""
    owner: str = ""  # what is remembered for one is not for another, who could tell by timing
    kept: tuple[CachedGlossary, ...] = ()

    @property
    def size(self) -> int:
        """Their length in bytes."""
        glossary_bytes = sum([len(glossary.config) for glossary in self.kept])
        return sum(map(len, self.configs)) + len(self.options) + glossary_bytes


class EngineTraits(NamedTuple):
    """What a sentence's plan needs to know of the engine."""

    doubt_thresholds: Mapping[str, float]  # by target language
    screened_pairs: frozenset[tuple[str, str]]


class CachedLayer(NamedTuple):
    layer: Layer
    size: int  # that it counts for in the cache


class ModelContext:
    """A model's tokenizers, and the way from a request's settings to a plan for its sentences."""

    def __init__(self, name: str, config: ModelConfig, codec: Codec, engine: EngineTraits) -> None:
        self.codec = codec
        self._defaults = Defaults(name, config)
        self._engine = engine
        # By owner and JSON. A client sends the same glossary with each request, and it is indexed once.
        self._layers: LRUCache[tuple[str, bytes], CachedLayer] = LRUCache(
            2 * limits.BODY_BYTES, getsizeof=attrgetter("size")
        )
        self._recent: LRUCache[RequestedSettings, tuple[ResolvedConfig, Plan]] = LRUCache(RECENT_SETTINGS)

    def settings(self, requested: RequestedSettings) -> tuple[ResolvedConfig, Plan]:
        """Return the model's defaults with a text's settings merged in, and the plan that follows from them."""
        if recent := self._recent.get(requested):
            return recent

        layers = [glossary.layer for glossary in requested.kept]
        layers += [self._layer(requested.owner, config) for config in requested.configs if config]
        options = read_object(requested.options, "`options`") if requested.options else {}
        resolved = self._defaults.resolve(layers, options)
        plan = self._plan(resolved.config)
        if requested.size <= SMALL_SETTINGS_BYTES:
            self._recent[requested] = resolved, plan
        return resolved, plan

    def _layer(self, owner: str, config: bytes) -> Layer:
        if cached := self._layers.get((owner, config)):
            return cached.layer
        layer = read_layer(read_object(config, "The config"))
        self._layers[owner, config] = CachedLayer(layer, size=len(config) + SMALL_SETTINGS_BYTES)
        return layer

    def _plan(self, config: ModelConfig) -> Plan:
        languages = config.source, config.target
        search = Search(
            beam_size=config.beam_size,
            length_penalty=config.length_penalty,
            repetition_penalty=config.repetition_penalty,
            no_repeat_ngram_size=config.no_repeat_ngram_size,
            may_screen=languages in self._engine.screened_pairs,
        )
        most_tokens = config.max_length // 2
        if config.split_sentences:
            most_tokens = min(LONGEST_SENTENCE, config.max_length // 3)
        attention_floor = config.alignment.floor
        if attention_floor is None:
            attention_floor = ATTENTION_FLOORS.get(config.family, 0.0)

        return Plan(
            frame=self.codec.frame(config),
            languages=languages,
            search=search,
            doubt_threshold=self._engine.doubt_thresholds[config.target],
            most_tokens=most_tokens,
            max_length=config.max_length,
            marker=config.marker,
            alignment_shift=config.alignment.shift,
            attention_floor=attention_floor,
            lowest_score=config.lowest_score or LOWEST_SCORES.get(config.family, DEFAULT_LOWEST_SCORE),
        )
