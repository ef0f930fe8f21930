"""The stepping decoder without its threads."""

import numpy as np

from nmtserve.engine.lane import Entry, Ticket
from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.conversion import as_arrivals, read_endings
from nmtserve.engine.stepping.model.architecture import read_model
from nmtserve.engine.stepping.network import Capacity, Room
from nmtserve.engine.stepping.x86.network import X86Network
from nmtserve.engine.vocabulary import read_vocabularies


def describe(weights, max_length=64):
    return read_model(weights, *read_vocabularies(weights), max_length)


def load(weights, max_length=64, lone_threads=1):
    return X86Network(describe(weights, max_length), lone_threads)


class Stepped:
    """A batch that a test steps by hand."""

    def __init__(self, network, hypotheses=16, cells=None, joining_tokens=128):
        room = Room(hypotheses, cells or 20 * network.model.longest)
        self.batch = Batch(network, Capacity(room, Room(), joining_tokens, report_steps=1))
        self.entries = {}
        self._tokens = network.model.tokens

    def join(self, job, ticket=None):
        slot = min(set(range(len(self.entries) + 1)) - self.entries.keys())
        self.entries[slot] = Entry(job, ticket or Ticket(bulk=False), len(job.source), 1)
        self.batch.join(as_arrivals({slot: self.entries[slot]}, self._tokens))
        return slot

    def stop(self, slot):
        self.batch.stop(np.array([slot], np.int32))

    def step(self):
        """Returns each job that has ended, with its hypotheses."""
        self.batch.run(most_steps=1)
        endings = self.batch.take_endings()
        ended = list(read_endings(endings, self.entries, self._tokens)) if endings else []
        return [(self.entries.pop(slot).job, hypotheses) for slot, hypotheses in ended]

    def finish(self):
        results = {}
        while self.entries:
            results.update(self.step())
        return results

    def decode(self, job):
        self.join(job)
        return self.finish()[job]
