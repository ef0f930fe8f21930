"""A batch of blocks goes round between the engine and these two functions, and each block leaves when it is done."""

from itertools import chain

from msgspec import Struct

from nmtserve.engine.jobs import Decoded, Job
from nmtserve.translation.finish import Finished, count_retries, finish
from nmtserve.translation.judge import judge
from nmtserve.translation.prepare import Progress, prepare, waiting
from nmtserve.translation.split import Block
from nmtserve.translation.tools import Tools
from nmtserve.translation.workers.parcel import Parcel

Open = list[tuple[Block, list[Progress]]]


class Round(Struct):
    finished: Parcel[list[Finished]]
    open: Parcel[Open]
    jobs: list[Job]  # what the open blocks wait for
    branching: list[int]  # which of those ask for alternatives
    retries: int  # of the finished blocks


def first_round(tools: Tools, blocks: Parcel[list[Block]]) -> Round:
    return settle([(block, [prepare(tools.codec, each) for each in block.sentences]) for block in blocks.open()])


def next_round(tools: Tools, blocks: Parcel[Open], answers: list[list[Decoded]]) -> Round:
    answer = iter(answers)
    return settle([(block, [judge(tools.codec, each, answer) for each in own]) for block, own in blocks.open()])


def settle(blocks: Open) -> Round:
    finished: list[Finished] = []
    still_open: Open = []
    result = Round(Parcel(finished, 0), Parcel(still_open, 0), [], [], 0)
    for block, progress in blocks:
        asked = len(result.jobs)
        for pending in chain.from_iterable(map(waiting, progress)):
            if pending.masked.sentence.alternatives:
                result.branching.append(len(result.jobs))
            result.jobs.append(pending.job)
        if len(result.jobs) > asked:
            still_open.append((block, progress))
            result.open.weight += block.weight
        else:
            finished.append(finish(block, progress))
            result.retries += sum(map(count_retries, progress))
    return result
