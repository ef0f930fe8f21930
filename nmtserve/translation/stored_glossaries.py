"""Stored glossaries. Each is sent once, and then named. A process forgets those that it has used least lately."""

import asyncio
from typing import Any

from cachetools import LRUCache

from nmtserve.config.layers import Layer, read_layer
from nmtserve.contract import limits
from nmtserve.contract.errors import TooLarge, UnknownGlossary
from nmtserve.contract.json_input import read_object

MEMORY_BYTES = 384 << 20  # the most that one request may name fits
BYTES_PER_TERM = 700  # in the index
COPIES = 4  # of its text


class KeptGlossary:
    def __init__(self, name: str, config: bytes) -> None:
        self.name, self.config = name, config
        terms = min(config.count(b'":') + 1, limits.GLOSSARY_TERMS)
        self.memory = COPIES * len(config) + BYTES_PER_TERM * terms
        self._layer: Layer | None = None
        self._indexing: asyncio.Future[Layer] | None = None

    @property
    def layer(self) -> Layer:
        if self._layer is None:
            values, glossary = read_layer(read_object(self.config, "The glossary"))
            if glossary and "source" in values:
                glossary.inflections(values["source"])
            self._layer = Layer({}, glossary)
        return self._layer

    async def indexed(self) -> None:
        """Builds the index beside the event loop, which a large one would hold up."""
        if self._layer is None:
            self._indexing = self._indexing or asyncio.ensure_future(asyncio.to_thread(lambda: self.layer))
            await asyncio.shield(self._indexing)

    def __reduce__(self) -> tuple[Any, tuple[str, bytes]]:
        """A worker has its own index."""
        return keep, (self.name, self.config)


KEPT: LRUCache[str, KeptGlossary] = LRUCache(MEMORY_BYTES, lambda glossary: glossary.memory)


def keep(name: str, config: bytes) -> KeptGlossary:
    if len(config) > limits.BODY_BYTES:
        raise TooLarge(f"The glossary is larger than the limit of {limits.BODY_BYTES:,} bytes.")
    if name not in KEPT:
        KEPT[name] = KeptGlossary(name, config)
    return KEPT[name]


def find(name: str) -> KeptGlossary:
    if name not in KEPT:
        raise UnknownGlossary("The model does not hold that glossary.")
    return KEPT[name]
