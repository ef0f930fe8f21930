"""Blocks go round between the engine and the checks, and each leaves when it is done."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from nmtserve.engine.alternatives import alternatives
from nmtserve.engine.codec import Codec
from nmtserve.engine.numbering import Submit
from nmtserve.translation.finish.blocks import Finished, count_retries, finish
from nmtserve.translation.judge.verdicts import judge
from nmtserve.translation.prepare.jobs import prepare, waiting
from nmtserve.translation.split.blocks import Block


async def translate_blocks(codec: Codec, submit: Submit, blocks: Sequence[Block]) -> tuple[list[Finished], int]:
    """Return the finished blocks, and how many retries they took."""
    decode = partial(codec.numbering.decode, submit)
    finished, retries = [], 0
    unfinished = [(block, [prepare(codec, sentence) for sentence in block.sentences]) for block in blocks]
    while True:
        asking, pendings = [], []
        for block, progress in unfinished:
            if block_pendings := [*chain.from_iterable(map(waiting, progress))]:
                asking.append((block, progress))
                pendings += block_pendings
            else:
                finished.append(finish(block, progress))
                retries += sum(map(count_retries, progress))
        if not pendings:
            return finished, retries
        jobs = [pending.job for pending in pendings]
        branching = [index for index, pending in enumerate(pendings) if pending.masked.sentence.alternatives]
        answers = iter(await (alternatives(decode, jobs, branching) if branching else decode(jobs)))
        unfinished = [(block, [judge(codec, sentence, answers) for sentence in progress]) for block, progress in asking]
