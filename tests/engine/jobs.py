"""Jobs for the starter model."""

import asyncio

from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.numbering import Numbering
from nmtserve.engine.queue import Queue
from nmtserve.engine.statistics import Statistics
from nmtserve.engine.vocabulary import read_vocabularies

TASK = ("▁translate", "▁English", "▁to", "▁German", ":")
DOOR = Job((*TASK, "▁The", "▁door", "▁is", "▁open", ".", "</s>"), (), 30)


def job(length, word="▁door", **search):
    return Job((word,) * (length - 1) + ("</s>",), (), 3, Search(**search))


class Desk:
    """A queue over an engine, for jobs in pieces."""

    def __init__(self, engine, weights, cache_bytes=0):
        self.queue = Queue(engine, cache_bytes, Statistics())
        self.numbering = Numbering(*read_vocabularies(weights))

    def submit(self, jobs, ticket):
        return self.queue.submit([self.numbering.number_job(job) for job in jobs], ticket)

    def run(self, *requests):
        """Each request is a ticket and its jobs. Returns each job's hypotheses, or its error."""

        async def decode(job, ticket):
            [hypotheses] = await self.numbering.decode(lambda jobs: self.queue.submit(jobs, ticket), [job])
            return hypotheses

        async def gather():
            calls = [decode(job, ticket) for ticket, jobs in requests for job in jobs]
            return await asyncio.gather(*calls, return_exceptions=True)

        return asyncio.run(gather())


def exactly(hypotheses):
    return [(*each[:4], each.attention is not None and each.attention.tobytes()) for each in hypotheses]
