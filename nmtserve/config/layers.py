"""Merges a request's overrides into the model's config. Later layers win."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from nmtserve.config.inference_options import apply_options
from nmtserve.config.model import Languages, ModelConfig
from nmtserve.contract import languages
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.json_input import validate
from nmtserve.contract.settings import Overrides
from nmtserve.text.glossary import Glossary


class Layer(NamedTuple):
    """One set of validated overrides.

    The glossary is kept apart from the other values, so that a large one is indexed once and not copied for each text.
    """

    values: dict[str, Any]
    glossary: Glossary | None


class ResolvedConfig(NamedTuple):
    """The settings of one text, with every layer merged in."""

    config: ModelConfig  # its source and target are the model's own codes
    glossaries: tuple[Glossary, ...]  # the later wins


def read_layer(values: Mapping[str, Any]) -> Layer:
    """Validate a request's overrides, and drop those that are null."""
    overrides = validate(values, Overrides, "The config")
    given = {key: getattr(overrides, key) for key in values if key != "glossary" and values[key] is not None}
    glossary = Glossary(overrides.glossary) if overrides.glossary else None
    return Layer(given, glossary)


class Defaults:
    """A model's config and its glossary, over which the layers of each request are merged."""

    def __init__(self, name: str, config: ModelConfig) -> None:
        self._name = name
        self._config = with_model_codes(replace(config, glossary={}), config.languages)
        self._default_pair_glossaries = (Glossary(config.glossary),) if config.glossary else ()
        # The file's glossary is in the default target language. Terms that it leaves as they are suit any language.
        unchanged_terms = {term: term for term, target in config.glossary.items() if term == target}
        self._other_pair_glossaries = (Glossary(unchanged_terms),) if unchanged_terms else ()

    def resolve(self, layers: Iterable[Layer], options: Mapping[str, Any]) -> ResolvedConfig:
        """Merge the layers in order, and then the inference options."""
        config = self._config
        request_glossaries = []
        for layer in layers:
            config = replace(config, **layer.values)
            if layer.glossary:
                request_glossaries.append(layer.glossary)
        if options:
            config = with_options(config, options)
            if config.glossary:
                request_glossaries.append(Glossary(config.glossary))

        if config.model not in (None, self._name):
            raise InvalidInput(f"`model` is {config.model!r}, but the request went to {self._name!r}.")
        if config.beam_size and config.n_best and config.n_best > config.beam_size:
            raise InvalidInput(f"`n_best` ({config.n_best}) cannot exceed `beam_size` ({config.beam_size}).")

        config = with_model_codes(config, self._config.languages)
        is_default_pair = config.source == self._config.source and config.target == self._config.target
        model_glossaries = self._default_pair_glossaries if is_default_pair else self._other_pair_glossaries
        return ResolvedConfig(config, (*model_glossaries, *request_glossaries))


def with_options(config: ModelConfig, options: Mapping[str, Any]) -> ModelConfig:
    """Return the config with the inference options mapped onto it, and validated again."""
    plain_config = msgspec.json.decode(msgspec.json.encode(config))
    mapped = apply_options(plain_config, config.inference_options, options)
    return validate(mapped, ModelConfig, "An inference option")


def with_model_codes(config: ModelConfig, supported: Languages) -> ModelConfig:
    """Return the config with its source and target as the model's own codes, such as `fr` for `FR-ca`."""
    sources = tuple(supported.sources)
    if config.source.lower() != languages.AUTO:
        source = languages.closest(config.source, sources)
    elif len(sources) == 1:
        source = sources[0]
    else:
        raise InvalidInput('`source: "auto"` needs the frontend, as this model has several source languages.')

    targets = tuple(supported.targets)
    target = languages.closest(config.target, targets)
    if source is None or target is None or source == target:
        raise languages.unsupported_pair_error(config.source, config.target, languages.all_pairs(sources, targets))
    return replace(config, source=source, target=target)
