"""Reads a V2 request's tensors and parameters."""

import sys
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, get_args

import msgspec

from nmtserve.contract import limits, tensors
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.contract.settings import Mode, Settings
from nmtserve.translation.context import RequestedSettings
from nmtserve.translation.source import Source
from nmtserve.translation.stored_glossaries import CachedGlossary, find, keep

SETTINGS = frozenset(Settings.__struct_fields__)
MODES = frozenset(("", *get_args(Mode)))

Inputs = Mapping[str, Sequence[bytes]]  # the elements of each tensor, by its name


def take_glossaries(inputs: dict[str, list[bytes]], parameters: Mapping[str, Any]) -> tuple[CachedGlossary, ...]:
    """Return the stored glossaries that the request names. Terms that come along are taken out of the inputs."""
    listed = parameters.get(tensors.GLOSSARIES)
    if not listed:
        return ()
    names = str(listed).split(",")
    if len(names) > limits.GLOSSARIES_AT_ONCE:
        raise InvalidInput(f"`{tensors.GLOSSARIES}` may name up to {limits.GLOSSARIES_AT_ONCE}.")
    if not parameters.get(tensors.WITH_TERMS):
        return tuple(map(find, names))

    configs = inputs.get(tensors.CONFIG.name, [])
    glossary_configs = configs[: len(names)]
    if len(glossary_configs) < len(names):
        raise InvalidInput(f"`{tensors.CONFIG.name}` lacks the terms of a glossary.")
    inputs[tensors.CONFIG.name] = configs[len(names) :] or [b""]
    return tuple(map(keep, names, glossary_configs))


def read_sources(inputs: Inputs, parameters: Mapping[str, Any], glossaries: tuple[CachedGlossary, ...]) -> list[Source]:
    """Check the request against the limits, and return each of its texts with what is asked for it."""
    count = len(inputs[tensors.TEXT.name])
    limits.check_size(count, characters=0)
    input_bytes = sum(map(len, chain.from_iterable(inputs.values())))
    if input_bytes > limits.BODY_BYTES:
        raise TooLarge(f"The inputs are larger than the limit of {limits.BODY_BYTES:,} bytes.")

    texts = read_strings(inputs, tensors.TEXT, count)
    modes = read_strings(inputs, tensors.MODE, count)
    prefix_bytes = sum(map(len, read_column(inputs, tensors.TARGET_PREFIX, count)))
    if prefix_bytes > limits.BODY_BYTES:  # one element can stand for thousands
        raise TooLarge(f"The prefixes are larger than the limit of {limits.BODY_BYTES:,} bytes.")
    limits.check_size(count, characters=sum(map(len, texts)))
    if unknown := set(modes) - MODES:
        raise InvalidInput(f"`mode` is {min(unknown)!r}; it may be {' or '.join(get_args(Mode))}.")

    settings = read_settings(inputs, parameters, glossaries, count)
    prefixes = read_strings(inputs, tensors.TARGET_PREFIX, count)
    wants_alternatives = [mode == "alternatives" for mode in modes]
    return list(map(Source, texts, settings, prefixes, wants_alternatives))


def read_settings(
    inputs: Inputs, parameters: Mapping[str, Any], glossaries: tuple[CachedGlossary, ...], count: int
) -> list[RequestedSettings]:
    """Return each text's settings. Texts with equal settings share one object, which is hashed and pickled once."""
    scalar_settings = {key: parameters[key] for key in SETTINGS.intersection(parameters)}
    parameter_config = msgspec.json.encode(scalar_settings) if scalar_settings else b""
    owner = str(parameters.get(tensors.OWNER, ""))

    configs = read_column(inputs, tensors.CONFIG, count)
    text_configs = read_column(inputs, tensors.TEXT_CONFIG, count)
    all_options = read_column(inputs, tensors.OPTIONS, count)
    rows = list(zip(configs, text_configs, all_options, strict=True))

    settings_by_row = {}
    for row in set(rows):
        config, text_config, options = row
        settings_by_row[row] = RequestedSettings((parameter_config, config, text_config), options, owner, glossaries)
    return [settings_by_row[row] for row in rows]


def read_column(inputs: Inputs, tensor: tensors.Tensor, count: int) -> Sequence[bytes]:
    """Return the tensor's element for each of `count` texts. A single element stands for all of them."""
    elements = inputs.get(tensor.name, [b""])
    if len(elements) == count:
        return elements
    if len(elements) == 1:
        return [elements[0]] * count
    raise InvalidInput(f"`{tensor.name}` has {len(elements)} elements; it needs 1, or one per text ({count}).")


def read_strings(inputs: Inputs, tensor: tensors.Tensor, count: int) -> list[str]:
    """Return the tensor's element for each text, decoded."""
    try:
        return [element.decode() for element in read_column(inputs, tensor, count)]
    except UnicodeDecodeError as error:
        raise InvalidInput(f"`{tensor.name}` is not UTF-8: {error.reason} at byte {error.start}.") from None


def read_max_batch_size(parameters: Mapping[str, Any]) -> int | None:
    size = parameters.get(tensors.MAX_BATCH_SIZE)
    if size is not None and (type(size) is not int or not 0 < size <= sys.maxsize):
        raise InvalidInput(f"`{tensors.MAX_BATCH_SIZE}` must be a positive integer.")
    return size
