"""The stepping decoder without its threads."""

from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.network import Network
from nmtserve.engine.vocabulary import read_vocabularies


def load(weights, max_length=64):
    return Network(weights, *read_vocabularies(weights), max_length)


class Alone:
    def __init__(self, network):
        self._batch = Batch(network, 16, 20 * network.model.longest)

    def decode(self, job):
        slot = self._batch.join(job)
        while not self._batch.step([slot]):
            pass
        results = self._batch.results(slot, job)
        self._batch.leave(slot)
        return results
