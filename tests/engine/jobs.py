"""Jobs for the starter model."""

import asyncio

from nmtserve.engine.jobs import Job, Search

TASK = ("▁translate", "▁English", "▁to", "▁German", ":")
DOOR = Job((*TASK, "▁The", "▁door", "▁is", "▁open", ".", "</s>"), (), 30)


def job(length, word="▁door", **search):
    return Job((word,) * (length - 1) + ("</s>",), (), 3, Search(**search))


def all_at_once(queue, *requests):
    """Each request is a ticket and its jobs."""

    async def gather():
        futures = [queue.decode([job], ticket) for ticket, jobs in requests for job in jobs]
        outcomes = await asyncio.gather(*futures, return_exceptions=True)
        return [outcome if isinstance(outcome, Exception) else outcome[0] for outcome in outcomes]

    return asyncio.run(gather())


def exactly(hypotheses):
    return [(*each[:4], each.attention is not None and each.attention.tobytes()) for each in hypotheses]
