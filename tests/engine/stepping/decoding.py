"""The stepping decoder without its threads."""

import numpy as np

from nmtserve.engine.lane import QueuedJob, Ticket
from nmtserve.engine.numbering import Numbering
from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.conversion import as_arrivals, read_endings
from nmtserve.engine.stepping.model.architecture import read_model
from nmtserve.engine.stepping.network import Capacity, Room
from nmtserve.engine.stepping.x86.network import X86Network
from nmtserve.engine.vocabulary import read_vocabularies

SMALL = Ticket(bulk=False)


def describe(weights, max_length=64):
    return read_model(weights, *read_vocabularies(weights), max_length)


def load(weights, max_length=64, lone_threads=1):
    return X86Network(describe(weights, max_length), lone_threads)


class Stepped:
    """A batch that a test steps by hand."""

    def __init__(self, network, hypotheses=16, cells=None, joining_tokens=128):
        room = Room(hypotheses, cells or 20 * network.model.longest)
        self.batch = Batch(network, Capacity(room, Room(), joining_tokens, report_steps=1))
        self.jobs = {}  # by slot
        self._tokens = network.model.tokens
        self._numbering = Numbering(*read_vocabularies(network.model.file.path.parent))

    def join(self, job, ticket=None):
        slot = min(set(range(len(self.jobs) + 1)) - self.jobs.keys())
        self.jobs[slot] = job
        entry = QueuedJob(self._numbering.number_job(job), ticket or SMALL, len(job.source), 1)
        self.batch.join(as_arrivals({slot: entry}, self._tokens))
        return slot

    def stop(self, slot):
        self.batch.stop(np.array([slot], np.int32))

    def step(self):
        """Returns each job that has ended, with its hypotheses."""
        self.batch.run(most_steps=1)
        endings = self.batch.take_endings()
        ended = []
        for slot, results in read_endings(endings, self._tokens) if endings else ():
            job = self.jobs.pop(slot)
            ended.append((job, [self._numbering.spell_result(job, result) for result in results]))
        return ended

    def finish(self):
        results = {}
        while self.jobs:
            results.update(self.step())
        return results

    def decode(self, job):
        self.join(job)
        return self.finish()[job]
