"""The stepping decoder without its threads."""

import numpy as np

from nmtserve.engine.lane import QueuedJob, Ticket
from nmtserve.engine.numbering import Numbering
from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.conversion import as_new_sentences, read_results
from nmtserve.engine.stepping.model.architecture import read_model
from nmtserve.engine.stepping.network import Capacity, LaneBudget
from nmtserve.engine.stepping.x86.network import X86Network
from nmtserve.engine.vocabulary import read_vocabularies

SMALL = Ticket(bulk=False)


def describe(weights, max_length=64):
    return read_model(weights, *read_vocabularies(weights), max_length)


def load(weights, max_length=64, lone_threads=1):
    return X86Network(describe(weights, max_length), lone_threads)


class ManualBatch:
    """A batch that a test steps by hand."""

    def __init__(self, network, hypotheses=16, kv_slots=None):
        budget = LaneBudget(hypotheses, kv_slots or 20 * network.model.max_positions)
        self.batch = Batch(network, Capacity(small=budget, bulk=LaneBudget(), prefill_tokens=128, report_steps=1))
        self.jobs = {}  # by batch slot
        self._tokens = network.model.tokens
        self._numbering = Numbering(*read_vocabularies(network.model.file.path.parent))

    def add(self, job, ticket=SMALL):
        """Add a job in the lowest batch slot that is free."""
        batch_slot = min(set(range(len(self.jobs) + 1)) - self.jobs.keys())
        self.jobs[batch_slot] = job
        entry = QueuedJob(self._numbering.number_job(job), ticket, len(job.source), 1)
        self.batch.add(as_new_sentences({batch_slot: entry}, self._tokens))

    def abort(self, batch_slot):
        self.batch.abort(np.array([batch_slot], np.int32))

    def step(self):
        """Run one step, and return each job that is then done, with its hypotheses."""
        self.batch.run(most_steps=1)
        done = self.batch.take_done()
        if done is None:
            return []
        answers = []
        for batch_slot, results in read_results(done, self._tokens):
            job = self.jobs.pop(batch_slot)
            answers.append((job, [self._numbering.spell_result(job, result) for result in results]))
        return answers

    def finish(self):
        """Step until the batch is empty, and return the hypotheses by job."""
        results = {}
        while self.jobs:
            results.update(self.step())
        return results

    def decode(self, job):
        self.add(job)
        return self.finish()[job]
