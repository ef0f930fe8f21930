"""Merges a request's overrides into the model's config. Later layers win."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from nmtserve.config.inference_options import apply_options
from nmtserve.config.model import ModelConfig
from nmtserve.contract import languages
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.json_input import validate
from nmtserve.contract.settings import Overrides
from nmtserve.text.glossary import Glossary


class Layer(NamedTuple):
    """A glossary is kept apart, so that a large one is indexed once and not copied for each text."""

    values: dict[str, Any]
    glossary: Glossary | None


class Resolved(NamedTuple):
    config: ModelConfig  # its source and target are the model's own codes
    glossaries: tuple[Glossary, ...]


def read_layer(values: Mapping[str, Any]) -> Layer:
    settings = validate(values, Overrides, "The config")
    given = {key: getattr(settings, key) for key in values if key != "glossary" and values[key] is not None}
    return Layer(given, Glossary(settings.glossary) if settings.glossary else None)


class Defaults:
    def __init__(self, name: str, config: ModelConfig) -> None:
        self._name = name
        self._config = self._with_own_codes(replace(config, glossary={}), config)
        self._glossaries = (Glossary(config.glossary),) if config.glossary else ()
        # The file's glossary is in the default target language. Terms that it leaves as they are suit any language.
        names = {term: term for term, target in config.glossary.items() if term == target}
        self._name_glossaries = (Glossary(names),) if names else ()

    def resolve(self, layers: Iterable[Layer], options: Mapping[str, Any]) -> Resolved:
        config, glossaries = self._config, []
        for layer in layers:
            config = replace(config, **layer.values)
            glossaries += [layer.glossary] if layer.glossary else []
        if options:
            mapped = apply_options(msgspec.json.decode(msgspec.json.encode(config)), config.inference_options, options)
            config = validate(mapped, ModelConfig, "An inference option")
            glossaries += [Glossary(config.glossary)] if config.glossary else []
        if config.model not in (None, self._name):
            raise InvalidInput(f"`model` is {config.model!r}, but the request went to {self._name!r}.")
        if config.beam_size and config.n_best and config.n_best > config.beam_size:
            raise InvalidInput(f"`n_best` ({config.n_best}) cannot exceed `beam_size` ({config.beam_size}).")
        config = self._with_own_codes(config, self._config)
        default_pair = (config.source, config.target) == (self._config.source, self._config.target)
        return Resolved(config, (*(self._glossaries if default_pair else self._name_glossaries), *glossaries))

    @staticmethod
    def _with_own_codes(config: ModelConfig, defaults: ModelConfig) -> ModelConfig:
        sources, targets = tuple(defaults.languages.sources), tuple(defaults.languages.targets)
        if config.source.lower() != languages.AUTO:
            source = languages.closest(config.source, sources)
        elif len(sources) == 1:
            source = sources[0]
        else:
            raise InvalidInput('`source: "auto"` needs the frontend, as this model has several source languages.')
        target = languages.closest(config.target, targets)
        if source is None or target is None or source == target:
            pairs = ((a, b) for a in sources for b in targets if a != b)
            raise languages.no_such_pair(config.source, config.target, pairs)
        return replace(config, source=source, target=target)
