"""Two translations in a row, presented as one.

The first leg goes from the source to the pivot language, and the second from there to the target. The client never
sees the pivot text, so links and warnings that point into it are traced back to the source.
"""

import asyncio
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import AsyncIterator, Iterator, Mapping
from heapq import merge
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
from msgspec import Raw

from nmtserve.contract.replies import Hypothesis, Link, SentenceLink, SentenceWarning
from nmtserve_frontend.cluster.connection import Terms

LINKS_PER_TURN = 1000  # of the event loop
FIRST_LEG = 0
SECOND_LEG = 1

Range = tuple[int, int]


class LazyHypothesis(Hypothesis):
    """A hypothesis whose word links stay JSON until they are needed, as there can be a million."""

    align: list[Raw] | None = None  # type: ignore[assignment]


class SharedRun(NamedTuple):
    """One or more sentences of the pivot text, at whose ends both legs have a sentence boundary."""

    pivot_start: int
    link: SentenceLink  # from the source to the target


read_lazily = msgspec.json.Decoder(list[LazyHypothesis]).decode
read_link = msgspec.json.Decoder(Link).decode


def first_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings for the first leg, of which only the best translation goes on."""
    return {key: value for key, value in config.items() if key != "n_best"}


def second_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings for the second leg, which must keep the glossary terms that the first has put in."""
    if not config.get("glossary"):
        return dict(config)
    return {**config, "glossary": {term: term for term in config["glossary"].values()}}


def second_terms(terms: Terms) -> Terms:
    """Return a stored dictionary as the second leg needs it: each translated term stands for itself."""

    def convert(config_json: bytes) -> bytes:
        config = second_config(msgspec.json.decode(config_json))
        return msgspec.json.encode({"glossary": config["glossary"]})

    async def load() -> bytes:
        return await asyncio.to_thread(convert, await terms.load())

    return Terms(f"{terms.name} onward", load)


async def compose(source: str, first: LazyHypothesis, second_json: bytes | memoryview) -> bytes:
    """Return the second leg's hypotheses as JSON, with their links and warnings traced back to the source."""
    hypotheses = read_lazily(second_json)
    for second in hypotheses:
        if first.align is None or second.align is None:
            second.align = None
        else:
            second.align = await compose_word_links(first.align, second.align)

        runs = list(shared_runs(first.sentences or [], second.sentences or []))
        if first.sentences is None or second.sentences is None:
            second.sentences = None
        else:
            second.sentences = [run.link for run in runs]

        if not runs:  # a warning can then only point at the whole source
            runs = [SharedRun(pivot_start=0, link=SentenceLink(tgt=(0, 0), src=(0, len(source) - 1)))]
        second.warnings = first.warnings + trace_warnings(second.warnings, runs)
        second.score = round((first.score + second.score) / 2, 5)
    return msgspec.json.encode(hypotheses)


def shared_runs(first: list[SentenceLink], second: list[SentenceLink]) -> Iterator[SharedRun]:
    """Yield the shortest runs of sentences that both legs cut alike."""
    for pivot_start, sources, targets in group_overlapping(first, second):
        if sources and targets:
            yield SharedRun(pivot_start, SentenceLink(tgt=span_of(targets), src=span_of(sources)))


def group_overlapping(
    first: list[SentenceLink], second: list[SentenceLink]
) -> Iterator[tuple[int, list[Range], list[Range]]]:
    """Group the sentences that overlap in the pivot text. Yield each group's start there, sources and targets."""
    in_pivot_order = merge(
        ((link.tgt, link.src, FIRST_LEG) for link in first),
        ((link.src, link.tgt, SECOND_LEG) for link in second),
    )
    group_start = 0
    group_end = -1
    sources: list[Range] = []
    targets: list[Range] = []
    for (start, end), outer_range, leg in in_pivot_order:
        if start > group_end:
            yield group_start, sources, targets
            group_start = start
            sources = []
            targets = []
        group_end = max(group_end, end)
        if leg == FIRST_LEG:
            sources.append(outer_range)
        else:
            targets.append(outer_range)
    yield group_start, sources, targets


def span_of(ranges: list[Range]) -> Range:
    """Return the range from the start of the first to the end of the last."""
    return ranges[0][0], ranges[-1][1]


def trace_warnings(warnings: list[SentenceWarning], runs: list[SharedRun]) -> list[SentenceWarning]:
    """Move the second leg's warnings from the pivot text to the source, and drop those that then repeat."""
    traced: dict[tuple[str, Range], SentenceWarning] = {}
    for warning in warnings:
        start, _ = warning.range
        runs_begun = bisect_right(runs, start, key=attrgetter("pivot_start"))
        source_range = runs[max(runs_begun - 1, 0)].link.src
        traced[warning.kind, source_range] = SentenceWarning(warning.kind, source_range)
    return list(traced.values())


async def compose_word_links(first: list[Raw], second: list[Raw]) -> list[Raw]:
    """Link each target word to the source words that its pivot words came from."""
    pivot_ids = array("i")  # of the word that each of the first leg's links is for; they ascend
    async for link in decode_in_turns(first):
        pivot_ids.append(link.tgt[0].id)

    composed = []
    async for link in decode_in_turns(second):
        source_words = {}
        for pivot_word in link.src:
            for index in range(bisect_left(pivot_ids, pivot_word.id), bisect_right(pivot_ids, pivot_word.id)):
                for source_word in read_link(first[index]).src:
                    source_words[source_word.id] = source_word
        if source_words:
            in_order = [source_words[word_id] for word_id in sorted(source_words)]
            composed.append(Raw(msgspec.json.encode(Link(tgt=link.tgt, src=in_order))))
    return composed


async def decode_in_turns(links: list[Raw]) -> AsyncIterator[Link]:
    """Decode links one by one, and let other requests run now and then."""
    for index, link in enumerate(links):
        if index % LINKS_PER_TURN == 0:
            await asyncio.sleep(0)
        yield read_link(link)
