"""The queue over the real CTranslate2, with a record of the batches that are formed."""

import asyncio
import string

import pytest
from msgspec.structs import replace

from nmtserve.config.model import Serving, read_config
from nmtserve.engine.ctranslate2.engine import CTranslate2Engine
from nmtserve.engine.ctranslate2.gpu_memory import FEWEST_TOKENS, MOST_TOKENS, batch_tokens_for
from nmtserve.engine.device import Device
from nmtserve.engine.jobs import Search
from nmtserve.engine.lane import Ticket
from nmtserve.engine.model_file import ModelFile
from nmtserve.engine.numbering import Numbering
from nmtserve.engine.vocabulary import read_vocabularies
from tests.engine.jobs import DOOR, TokenQueue, exactly, job

WORDS = [*string.ascii_letters, *"▁a ▁the ▁of ▁to ▁in ▁is ▁and ▁it ▁on ▁at ▁for ▁you".split()]  # 64 of the vocabulary


class RecordedEngine:
    """An engine of one replica that records its batches, and runs out of memory beyond `most_that_fit` jobs."""

    def __init__(self, weights):
        config = replace(read_config(weights.parent), serving=Serving(lone_threads=2))
        numbering = Numbering(*read_vocabularies(weights))
        device = Device("cpu", gpu=0, compute_type="int8", replicas=1)
        self.engine = CTranslate2Engine(config, weights, device, numbering, trial=job(4))
        self.engine.batch_tokens = 64
        self.batches = []
        self.most_that_fit = 1000
        decode = self.engine.decoder.decode

        def record(jobs, alone=False):
            self.batches.append(list(jobs))
            if len(jobs) > self.most_that_fit:
                raise RuntimeError("CUDA failed with error out of memory")
            return decode(jobs, alone)

        self.engine.decoder.decode = record
        self.desk = TokenQueue(self.engine, weights, cache_bytes=1 << 20)

    def run(self, *requests):
        return self.desk.run(*requests)

    def batch_lengths(self):
        """Return the sorted source lengths of each batch so far."""
        return [sorted(len(job.source) for job in batch) for batch in self.batches]


@pytest.fixture
def recorded(starter_weights):
    return RecordedEngine(starter_weights)


def test_requests_share_batches_of_similar_length_under_the_budget(recorded):
    recorded.run(*((Ticket(bulk=False), [job(length)]) for length in (30, 4, 31, 5, 6)))
    assert recorded.batch_lengths() == [[30, 31], [4, 5, 6]]


def test_only_equal_searches_share_a_batch(recorded):
    recorded.run((Ticket(bulk=False), [job(4), job(5, beam_size=2), job(6)]))
    assert recorded.batch_lengths() == [[4, 6], [5]]


def test_max_batch_size_binds_every_batch_with_a_sentence_of_that_request(recorded):
    uncapped = (Ticket(bulk=False), [job(3), job(4), job(5)])
    capped = (Ticket(bulk=False, max_batch_size=2), [job(6), job(7), job(8)])
    recorded.run(uncapped, capped)
    assert all(len(batch) <= 2 or max(batch) < 6 for batch in recorded.batch_lengths())


def test_bulk_requests_take_turns_and_small_ones_neither_wait_nor_starve_them(recorded):
    long = [job(length) for length in range(50, 56)]
    short = [job(length) for length in range(40, 42)]
    crowd = [(Ticket(bulk=False), [job(60, WORDS[number])]) for number in range(1, 30)]
    recorded.run((Ticket(bulk=True), long), (Ticket(bulk=True), short), *crowd)
    order = [length for [length] in recorded.batch_lengths()]
    assert sorted(order[:2]) == [55, 60]
    assert order[-1] == 60
    assert [length for length in order if length < 60][:4] == [55, 41, 54, 40]


def test_equal_sentences_are_decoded_once(recorded):
    first = recorded.run((Ticket(bulk=False), [job(4), job(4)]), (Ticket(bulk=False), [job(4)]))
    [cached] = recorded.run((Ticket(bulk=True), [job(4)]))
    assert exactly(cached) == exactly(first[0]) == exactly(first[2])
    assert recorded.batch_lengths() == [[4]]


def test_owners_share_nothing_in_flight_or_from_the_cache(recorded):
    recorded.run((Ticket(bulk=False, owner="one"), [job(4)]), (Ticket(bulk=False, owner="two"), [job(4)]))
    recorded.run((Ticket(bulk=False, owner="one"), [job(4)]), (Ticket(bulk=False, owner="three"), [job(4)]))
    assert recorded.batch_lengths() == [[4, 4], [4]]


def test_cancelled_work_is_dropped_unless_another_request_wants_it(recorded):
    async def cancel_some():
        leaving = [recorded.desk.submit([job(length)], Ticket(bulk=False)) for length in (60, 61, 62, 63)]
        staying = recorded.desk.submit([job(62)], Ticket(bulk=False))
        for future in leaving:
            future.cancel()
        await staying

    asyncio.run(cancel_some())
    assert recorded.batch_lengths() == [[60], [62]]  # the first had started


def test_a_bad_sentence_fails_alone(recorded):
    good, bad = recorded.run((Ticket(bulk=False), [job(4)]), (Ticket(bulk=False), [job(4)._replace(limit=None)]))
    assert isinstance(bad, TypeError)
    assert good[0].pieces


@pytest.mark.parametrize("beam", [None, 3])
def test_a_cut_off_result_does_not_depend_on_batch_mates_or_threads(recorded, beam):
    decode = recorded.engine.decoder.decode
    short = DOOR._replace(limit=2, search=Search(beam))
    [[alone]] = decode([short], alone=True)
    [[batched], _] = decode([short, short._replace(limit=20)])
    assert alone._replace(attention=None) == batched._replace(attention=None)
    assert len(alone.pieces) == 2
    assert not alone.finished


def test_a_batch_that_runs_out_of_memory_is_halved_and_later_ones_are_smaller(recorded):
    recorded.engine.batch_tokens = 1024
    recorded.most_that_fit = 16
    results = recorded.run((Ticket(bulk=True), [job(32, WORDS[number]) for number in range(64)]))
    assert all(hypotheses[0].pieces for hypotheses in results)
    assert [len(batch) for batch in recorded.batches] == [32, 16, 16, 16, 16]


def test_a_gpus_batches_follow_its_free_memory_and_the_precision(starter_weights):
    def tokens(compute_type, megabytes):
        return batch_tokens_for(ModelFile(starter_weights), compute_type, megabytes << 20, batches=3)

    assert tokens("float16", 1) == FEWEST_TOKENS < tokens("float16", 500) < tokens("float16", 80_000) == MOST_TOKENS
    assert tokens("float32", 1000) == tokens("bfloat16", 500)
