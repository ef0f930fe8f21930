"""Reads a V2 request's tensors and parameters."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import msgspec

from nmtserve.contract import limits, tensors
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.contract.settings import Mode, Settings
from nmtserve.translation.context import RequestedSettings
from nmtserve.translation.source import Source
from nmtserve.translation.stored_glossaries import KeptGlossary, find, keep

SETTINGS = frozenset(Settings.__struct_fields__)
MODES = frozenset(("", *get_args(Mode)))


def take_glossaries(inputs: dict[str, list[bytes]], parameters: Mapping[str, Any]) -> tuple[KeptGlossary, ...]:
    """Terms that come along are taken out of the inputs."""
    if not (listed := parameters.get(tensors.GLOSSARIES)):
        return ()
    if len(names := str(listed).split(",")) > limits.GLOSSARIES_AT_ONCE:
        raise InvalidInput(f"`{tensors.GLOSSARIES}` may name up to {limits.GLOSSARIES_AT_ONCE}.")
    if not parameters.get(tensors.WITH_TERMS):
        return tuple(map(find, names))
    configs = inputs.get(tensors.CONFIG.name, [])
    sent, inputs[tensors.CONFIG.name] = configs[: len(names)], configs[len(names) :] or [b""]
    if len(sent) < len(names):
        raise InvalidInput(f"`{tensors.CONFIG.name}` lacks the terms of a glossary.")
    return tuple(map(keep, names, sent))


def read_sources(
    inputs: Mapping[str, Sequence[bytes]], parameters: Mapping[str, Any], kept: tuple[KeptGlossary, ...]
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
    if unknown := set(modes) - MODES:
        raise InvalidInput(f"`mode` is {min(unknown)!r}; it may be {' or '.join(get_args(Mode))}.")
    settings = {key: parameters[key] for key in SETTINGS.intersection(parameters)}
    from_parameters, owner = msgspec.json.encode(settings) if settings else b"", str(parameters.get(tensors.OWNER, ""))
    # Texts with equal settings share one object, which is then hashed and pickled once.
    columns = [*zip(column(tensors.CONFIG), column(tensors.TEXT_CONFIG), column(tensors.OPTIONS), strict=True)]
    asked = {sent: RequestedSettings((from_parameters, *sent[:2]), sent[2], owner, kept) for sent in set(columns)}
    alternatives = [mode == "alternatives" for mode in modes]
    return list(map(Source, texts, map(asked.__getitem__, columns), strings(tensors.TARGET_PREFIX), alternatives))


def read_max_batch_size(parameters: Mapping[str, Any]) -> int | None:
    size = parameters.get(tensors.MAX_BATCH_SIZE)
    if size is not None and (type(size) is not int or not 0 < size <= sys.maxsize):
        raise InvalidInput(f"`{tensors.MAX_BATCH_SIZE}` must be a positive integer.")
    return size
