"""Hypotheses that differ in their first free token: a short job finds those tokens, and a job for each goes on."""

import asyncio
from collections.abc import Awaitable, Callable

from nmtserve.contract import limits
from nmtserve.engine.jobs import Decoded, Job


async def alternatives(decode: Callable[[Job], Awaitable[list[Decoded]]], job: Job) -> list[Decoded]:
    async def complete(start: Decoded) -> Decoded:
        if start.finished or len(start.pieces) == job.limit:
            return start
        [rest] = await decode(job._replace(prefix=tuple(start.pieces), search=job.search._replace(hypotheses=1)))
        return rest._replace(
            log_probability=start.log_probability + rest.log_probability, chosen_tokens=rest.chosen_tokens + 1
        )

    count = min(job.search.hypotheses + 1, limits.BEAM_SIZE)
    search = job.search._replace(beam_size=count, hypotheses=count)
    best, *others = await decode(job._replace(limit=len(job.prefix) + 1, search=search))
    # To stop after the prefix would lose the rest of the sentence, unless the model finds nothing better.
    starts = [best, *(other for other in others if not other.finished)]
    return await asyncio.gather(*map(complete, starts[: job.search.hypotheses]))
