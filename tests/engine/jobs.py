"""Jobs for the starter model."""

import asyncio

from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.numbering import Numbering
from nmtserve.engine.queue import Queue
from nmtserve.engine.statistics import Statistics
from nmtserve.engine.vocabulary import read_vocabularies

TASK = ("▁translate", "▁English", "▁to", "▁German", ":")
DOOR = Job(source=(*TASK, "▁The", "▁door", "▁is", "▁open", ".", "</s>"), prefix=(), limit=30)


def job(length, word="▁door", **search):
    """Return a quick job whose source is one word, repeated to that many tokens."""
    source = (word,) * (length - 1) + ("</s>",)
    return Job(source, prefix=(), limit=3, search=Search(**search))


class TokenQueue:
    """A queue over an engine, which takes jobs with tokens in place of ids."""

    def __init__(self, engine, weights, cache_bytes=0):
        self.queue = Queue(engine, cache_bytes, Statistics())
        self.numbering = Numbering(*read_vocabularies(weights))

    def submit(self, jobs, ticket):
        return self.queue.submit([self.numbering.number_job(job) for job in jobs], ticket)

    def run(self, *requests):
        """Run requests at once, each a ticket and its jobs, and return each job's hypotheses or its error."""

        async def decode(job, ticket):
            [hypotheses] = await self.numbering.decode(lambda jobs: self.queue.submit(jobs, ticket), [job])
            return hypotheses

        async def gather():
            calls = [decode(job, ticket) for ticket, jobs in requests for job in jobs]
            return await asyncio.gather(*calls, return_exceptions=True)

        return asyncio.run(gather())


def exactly(hypotheses):
    """Return the hypotheses with their attention as bytes, so that `==` compares them to the last bit."""
    return [
        hypothesis if hypothesis.attention is None else hypothesis._replace(attention=hypothesis.attention.tobytes())
        for hypothesis in hypotheses
    ]
