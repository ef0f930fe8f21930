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
COPIES = 4  # of its text, in memory


class CachedGlossary:
    """A stored glossary as this process holds it: its JSON, and an index that is built on first use."""

    def __init__(self, name: str, config: bytes) -> None:
        self.name = name
        self.config = config
        estimated_terms = min(config.count(b'":') + 1, limits.GLOSSARY_TERMS)
        self.memory = COPIES * len(config) + BYTES_PER_TERM * estimated_terms
        self._layer: Layer | None = None
        self._indexing: asyncio.Future[Layer] | None = None

    @property
    def layer(self) -> Layer:
        if self._layer is None:
            values, glossary = read_layer(read_object(self.config, "The glossary"))
            if glossary and "source" in values:
                glossary.inflections(values["source"])  # builds that index too
            self._layer = Layer({}, glossary)
        return self._layer

    async def indexed(self) -> None:
        """Build the index beside the event loop, which a large one would hold up."""
        if self._layer is not None:
            return
        if self._indexing is None:
            self._indexing = asyncio.ensure_future(asyncio.to_thread(lambda: self.layer))
        await asyncio.shield(self._indexing)

    def __reduce__(self) -> tuple[Any, tuple[str, bytes]]:
        """Pickle it without its index, as a worker keeps its own."""
        return keep, (self.name, self.config)


CACHE: LRUCache[str, CachedGlossary] = LRUCache(MEMORY_BYTES, getsizeof=lambda glossary: glossary.memory)


def keep(name: str, config: bytes) -> CachedGlossary:
    """Return the glossary of that name, which is made from `config` unless this process holds it already."""
    if len(config) > limits.BODY_BYTES:
        raise TooLarge(f"The glossary is larger than the limit of {limits.BODY_BYTES:,} bytes.")
    if name not in CACHE:
        CACHE[name] = CachedGlossary(name, config)
    return CACHE[name]


def find(name: str) -> CachedGlossary:
    if name not in CACHE:
        raise UnknownGlossary("The model does not hold that glossary.")
    return CACHE[name]
