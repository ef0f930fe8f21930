"""Two translations in a row, presented as one."""

import asyncio
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import AsyncIterator, Iterator, Mapping
from heapq import merge
from itertools import chain
from operator import itemgetter
from typing import Any

import msgspec
from msgspec import Raw

from nmtserve.contract.replies import Hypothesis, Link, SentenceLink, SentenceWarning
from nmtserve_frontend.cluster.connection import Terms

LINKS_PER_TURN = 1000
Range = tuple[int, int]


class Lazy(Hypothesis):
    """Its links stay JSON until they are needed, as there can be a million."""

    align: list[Raw] | None = None  # type: ignore[assignment]


read_lazily = msgspec.json.Decoder(list[Lazy]).decode
read_link = msgspec.json.Decoder(Link).decode


def first_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Only the best translation into the pivot goes on."""
    return {key: value for key, value in config.items() if key != "n_best"}


def second_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """The first leg has put the glossary's terms in, so the second must leave them as they are."""
    if not config.get("glossary"):
        return dict(config)
    return {**config, "glossary": {term: term for term in config["glossary"].values()}}


def second_terms(terms: Terms) -> Terms:
    def onward(config: bytes) -> bytes:
        return msgspec.json.encode({"glossary": second_config(msgspec.json.decode(config))["glossary"]})

    async def load() -> bytes:
        return await asyncio.to_thread(onward, await terms.load())

    return Terms(f"{terms.name} onward", load)


async def compose(source: str, first: Lazy, second: bytes | memoryview) -> bytes:
    """The second leg's hypotheses as JSON, with their links and warnings led back to the source."""
    hypotheses = read_lazily(second)
    for each in hypotheses:
        if first.align is None or each.align is None:
            each.align = None
        else:
            each.align = await through(first.align, each.align)
        shared = [*shared_sentences(first.sentences or [], each.sentences or [])]
        if first.sentences is None or each.sentences is None:
            each.sentences = None
        else:
            each.sentences = [link for _, link in shared]
        late = led_back(each.warnings, shared or [(0, SentenceLink((0, 0), (0, len(source) - 1)))])
        each.score, each.warnings = round((first.score + each.score) / 2, 5), first.warnings + late
    return msgspec.json.encode(hypotheses)


def shared_sentences(first: list[SentenceLink], second: list[SentenceLink]) -> Iterator[tuple[int, SentenceLink]]:
    """The runs that both legs cut alike, each with its start in the pivot text."""
    in_pivot = merge(((link.tgt, link.src, 0) for link in first), ((link.src, link.tgt, 1) for link in second))
    begun, reached, sides = 0, -1, (list[Range](), list[Range]())
    for (start, end), outside, leg in chain(in_pivot, [((sys.maxsize, 0), (0, 0), 0)]):
        if start > reached:
            sources, targets = sides
            if sources and targets:
                yield begun, SentenceLink((targets[0][0], targets[-1][1]), (sources[0][0], sources[-1][1]))
            begun, sides = start, ([], [])
        reached = max(reached, end)
        sides[leg].append(outside)


def led_back(warnings: list[SentenceWarning], shared: list[tuple[int, SentenceLink]]) -> list[SentenceWarning]:
    """Their ranges are in the pivot text, which the client never sees."""
    places = (max(bisect_right(shared, each.range[0], key=itemgetter(0)) - 1, 0) for each in warnings)
    found = ((each.kind, shared[place][1].src) for each, place in zip(warnings, places, strict=True))
    return [SentenceWarning(*each) for each in dict.fromkeys(found)]


async def through(first: list[Raw], second: list[Raw]) -> list[Raw]:
    ids, composed = array("i"), []
    async for link in in_turns(first):
        ids.append(link.tgt[0].id)
    async for link in in_turns(second):
        places = (range(bisect_left(ids, word.id), bisect_right(ids, word.id)) for word in link.src)
        words = {word.id: word for place in chain(*places) for word in read_link(first[place]).src}
        if words:
            composed.append(Raw(msgspec.json.encode(Link(link.tgt, [words[index] for index in sorted(words)]))))
    return composed


async def in_turns(links: list[Raw]) -> AsyncIterator[Link]:
    for index, link in enumerate(links):
        if index % LINKS_PER_TURN == 0:
            await asyncio.sleep(0)
        yield read_link(link)
