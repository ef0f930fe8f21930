"""The pool over the real decoder, with a record of the batches that it forms."""

import asyncio

import pytest

from nmtserve.engine.decoder import Decoder, Job, Search
from nmtserve.engine.device import Device
from nmtserve.engine.lane import Ticket
from nmtserve.engine.pool import Pool
from nmtserve.engine.statistics import Statistics

DEVICE = Device("cpu", 0, "int8", replicas=1, batch_tokens=64)


def job(length, word="▁door", **search):
    return Job((word,) * (length - 1) + ("</s>",), (), 3, Search(**search))


class Recorded:
    def __init__(self, decoder):
        self.batches = []

        def decode(jobs, alone):
            self.batches.append(list(jobs))
            return decoder.decode(jobs, alone)

        self.pool = Pool(decode, DEVICE, 1 << 20, Statistics())

    def run(self, *requests):
        async def all_at_once():
            futures = [self.pool.decode(job, ticket) for ticket, jobs in requests for job in jobs]
            return await asyncio.gather(*futures, return_exceptions=True)

        return asyncio.run(all_at_once())

    def lengths(self):
        return [sorted(len(job.source) for job in batch) for batch in self.batches]


@pytest.fixture(scope="module")
def decoder(starter_repository):
    return Decoder(starter_repository / "t5-small" / "1" / "weights", DEVICE._replace(lone_threads=2))


@pytest.fixture
def recorded(decoder):
    return Recorded(decoder)


def test_requests_share_batches_of_similar_length_under_the_budget(recorded):
    recorded.run(*((Ticket(bulk=False), [job(length)]) for length in (30, 4, 31, 5, 6)))
    assert recorded.lengths() == [[30, 31], [4, 5, 6]]


def test_only_equal_searches_share_a_batch(recorded):
    recorded.run((Ticket(bulk=False), [job(4), job(5, beam_size=2), job(6)]))
    assert recorded.lengths() == [[4, 6], [5]]


def test_max_batch_size_binds_every_batch_with_a_sentence_of_that_request(recorded):
    recorded.run((Ticket(False), [job(3), job(4), job(5)]), (Ticket(False, max_batch_size=2), [job(6), job(7), job(8)]))
    assert all(len(batch) <= 2 or max(batch) < 6 for batch in recorded.lengths())


def test_bulk_requests_take_turns_and_small_ones_neither_wait_nor_starve_them(recorded):
    long, short = ([job(length) for length in lengths] for lengths in (range(50, 56), range(40, 42)))
    crowd = [(Ticket(bulk=False), [job(60, f"▁{number}")]) for number in range(1, 30)]
    recorded.run((Ticket(bulk=True), long), (Ticket(bulk=True), short), *crowd)
    order = [length for [length] in recorded.lengths()]
    assert sorted(order[:2]) == [55, 60] and order[-1] == 60
    assert [length for length in order if length < 60][:4] == [55, 41, 54, 40]


def test_equal_sentences_are_decoded_once(recorded):
    first = recorded.run((Ticket(False), [job(4), job(4)]), (Ticket(False), [job(4)]))
    assert recorded.run((Ticket(True), [job(4)]))[0] is first[0] is first[2]
    assert recorded.lengths() == [[4]]


def test_cancelled_work_is_dropped_unless_another_request_wants_it(recorded):
    async def cancel_some():
        leaving = [recorded.pool.decode(job(length), Ticket(False)) for length in (60, 61, 62, 63)]
        staying = recorded.pool.decode(job(62), Ticket(False))
        for future in leaving:
            future.cancel()
        await staying

    asyncio.run(cancel_some())
    assert recorded.lengths() == [[60], [62]]  # the first had started


def test_a_bad_sentence_fails_alone(recorded):
    good, bad = recorded.run((Ticket(False), [job(4)]), (Ticket(False), [job(4, word=None)]))
    assert isinstance(bad, TypeError) and good[0].pieces


def test_a_result_does_not_depend_on_batch_mates_or_threads(decoder):
    short = Job(("▁translate", "▁English", "▁to", "▁German", ":", "▁The", "▁door", "▁is", "▁open", "</s>"), (), 2)
    [[alone]], [[batched], _] = decoder.decode([short], alone=True), decoder.decode([short, short._replace(limit=20)])
    assert (alone.pieces, alone.finished) == (batched.pieces, batched.finished) == (["▁Die", "▁Tür"], False)
