"""Sends the sentences of some blocks to the engine, again and again, until each is accepted."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from nmtserve.engine.alternatives import alternatives
from nmtserve.engine.codec import Codec
from nmtserve.engine.jobs import Decoded
from nmtserve.engine.numbering import Submit
from nmtserve.translation.finish.blocks import finish
from nmtserve.translation.finish.finished import FinishedBlock
from nmtserve.translation.judge.answers import judge
from nmtserve.translation.prepare.jobs import PendingJob, Progress, pending_jobs, prepare
from nmtserve.translation.split.blocks import Block


async def translate_blocks(codec: Codec, submit: Submit, blocks: Sequence[Block]) -> tuple[list[FinishedBlock], int]:
    """Return the finished blocks, in the order in which they ended, and how many retries they took."""
    finished = []
    retries = 0
    unfinished = [(block, [prepare(codec, sentence) for sentence in block.sentences]) for block in blocks]
    while True:
        waiting = []
        batch: list[PendingJob] = []
        for block, sentences in unfinished:
            block_jobs = list(chain.from_iterable(map(pending_jobs, sentences)))
            if block_jobs:
                waiting.append((block, sentences))
                batch += block_jobs
            else:
                finished.append(finish(block, sentences))
                retries += sum(map(count_retries, sentences))
        if not batch:
            return finished, retries

        answers = iter(await decode_batch(codec, submit, batch))
        unfinished = [
            (block, [judge(codec, progress, answers) for progress in sentences]) for block, sentences in waiting
        ]


async def decode_batch(codec: Codec, submit: Submit, batch: list[PendingJob]) -> list[list[Decoded]]:
    """Return the engine's hypotheses for each job."""
    decode = partial(codec.numbering.decode, submit)
    jobs = [pending.job for pending in batch]
    branching = [index for index, pending in enumerate(batch) if pending.masked.sentence.alternatives]
    if branching:
        return await alternatives(decode, jobs, branching)
    return await decode(jobs)


def count_retries(progress: Progress) -> int:
    """Count the attempts after the first. Halving counts as one too, unless it came before any attempt."""
    retries = max(len(progress.attempts) - 1, 0)
    if progress.attempts and progress.halves:
        retries += 1
    return retries + sum(map(count_retries, progress.halves))
