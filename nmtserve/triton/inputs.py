"""Reads a V2 request's tensors and parameters."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, get_args

from nmtserve.config.layers import Layer, Resolved, read_layer
from nmtserve.contract import limits, tensors
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.contract.json_input import read_object
from nmtserve.contract.settings import Mode, Settings
from nmtserve.engine.codec import Frame
from nmtserve.translation.document import Source
from nmtserve.translation.translator import Translator

RECENT_CONFIGS = 8  # a client sends the same glossary with each request, and it is indexed once


def read_sources(
    inputs: Mapping[str, Sequence[bytes]], parameters: Mapping[str, Any], translator: Translator
) -> list[Source]:
    count = len(inputs[tensors.TEXT.name])
    limits.check_size(count, 0)
    if sum(len(element) for elements in inputs.values() for element in elements) > limits.BODY_BYTES:
        raise TooLarge(f"The inputs are larger than the limit of {limits.BODY_BYTES:,} bytes.")

    def column(tensor: tensors.Tensor) -> Sequence[bytes]:
        elements = inputs.get(tensor.name, [b""])
        if len(elements) not in (1, count):
            raise InvalidInput(f"`{tensor.name}` has {len(elements)} elements; it needs 1, or one per text ({count}).")
        return elements if len(elements) == count else [elements[0]] * count

    def strings(tensor: tensors.Tensor) -> list[str]:
        try:
            return [element.decode() for element in column(tensor)]
        except UnicodeDecodeError as error:
            raise InvalidInput(f"`{tensor.name}` is not UTF-8: {error.reason} at byte {error.start}.") from None

    texts, modes = strings(tensors.TEXT), strings(tensors.MODE)
    if sum(map(len, column(tensors.TARGET_PREFIX))) > limits.BODY_BYTES:  # one element can stand for thousands
        raise TooLarge(f"The prefixes are larger than the limit of {limits.BODY_BYTES:,} bytes.")
    limits.check_size(count, sum(map(len, texts)))
    if unknown := set(modes) - {"", *get_args(Mode)}:
        raise InvalidInput(f"`mode` is {min(unknown)!r}; it may be {' or '.join(get_args(Mode))}.")
    from_parameters = read_layer({key: parameters[key] for key in Settings.__struct_fields__ if key in parameters})

    layer = cache(read_config_input)

    @cache
    def settings(config: bytes, text_config: bytes, options: bytes) -> tuple[Resolved, Frame]:
        layers = from_parameters, layer(config), layer(text_config)
        resolved = translator.defaults.resolve(layers, read_object(options, "`options`") if options else {})
        return resolved, translator.codec.frame(resolved.config)

    per_text = map(settings, column(tensors.CONFIG), column(tensors.TEXT_CONFIG), column(tensors.OPTIONS))
    return [
        Source(text, *resolved, prefix if prefix.strip() else "", mode == "alternatives")
        for text, resolved, prefix, mode in zip(texts, per_text, strings(tensors.TARGET_PREFIX), modes, strict=True)
    ]


@lru_cache(maxsize=RECENT_CONFIGS)
def read_config_input(config: bytes) -> Layer:
    return read_layer(read_object(config, "The config")) if config else Layer({}, None)


def read_max_batch_size(parameters: Mapping[str, Any]) -> int | None:
    size = parameters.get(tensors.MAX_BATCH_SIZE)
    if size is not None and (type(size) is not int or size < 1):
        raise InvalidInput(f"`{tensors.MAX_BATCH_SIZE}` must be a positive integer.")
    return size
