"""The queue over the stepping decoder's threads, with a record of the sentences in each step."""

import asyncio
import sys
import threading

import pytest

from benchmarks.random_models import NEVER, random_spec, save
from nmtserve.engine.driver import CudaError
from nmtserve.engine.jobs import Job, Search
from nmtserve.engine.lane import Ticket
from nmtserve.engine.numbering import Numbering
from nmtserve.engine.stepping.batch import Batch
from nmtserve.engine.stepping.conversion import as_arrivals
from nmtserve.engine.stepping.engine import SteppingEngine
from nmtserve.engine.stepping.search.turns import BULK_BESIDE_SMALL
from nmtserve.engine.vocabulary import read_vocabularies
from tests.engine.jobs import Desk, exactly
from tests.engine.stepping.decoding import Stepped, load


def jobs(kind, count, limit=60, **search):
    return [
        Job((f"s{kind}", f"s{number // 60}", f"s{number % 60}"), (), limit, Search(**search)) for number in range(count)
    ]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return save(random_spec(end_bias=NEVER), tmp_path_factory.mktemp("random"))


@pytest.fixture
def network(weights):
    return load(weights)


class Recorded:
    """Steps wait for a permit, so that a test can act between two of them."""

    def __init__(self, monkeypatch, numbering):
        self.steps, self.permits, by_slot = [], threading.Semaphore(0), {}
        run = Batch.run

        def record_arrivals(entries, tokens):
            by_slot.update({slot: numbering.spell_job(entry.job) for slot, entry in entries.items()})
            return as_arrivals(entries, tokens)

        def record_step(batch, most_steps):
            self.entered += 1
            assert self.permits.acquire(timeout=60)
            run(batch, 1)
            state = batch._state
            self.steps.append([by_slot[slot] for slot in state.turn[: state.progress[0]["turn"]]])

        self.entered = 0
        monkeypatch.setattr("nmtserve.engine.stepping.roster.as_arrivals", record_arrivals)
        monkeypatch.setattr(Batch, "run", record_step)

    async def enter_step(self, number):
        self.permits.release(number - 1) if number > 1 else None
        while self.entered < number:
            await asyncio.sleep(0.001)

    def run_freely(self):
        self.permits.release(100_000)


@pytest.fixture
def recorded(monkeypatch, weights):
    return Recorded(monkeypatch, Numbering(*read_vocabularies(weights)))


@pytest.fixture
def desk(network, weights):
    engine = SteppingEngine(network, replicas=1)
    yield Desk(engine, weights, cache_bytes=1 << 20)
    engine.close()


def test_threads_and_mixed_searches_change_no_bit(network, weights):
    mixed = [*jobs(1, 50), *jobs(2, 9, 20, beam_size=16, hypotheses=3), *jobs(3, 9, 30, no_repeat_ngram_size=1)]
    engine = SteppingEngine(network, replicas=3)
    results = Desk(engine, weights).run((Ticket(True), mixed[::2]), (Ticket(False), mixed[1::2]))
    engine.close()
    alone = Stepped(network)
    assert list(map(exactly, results)) == [exactly(alone.decode(job)) for job in mixed[::2] + mixed[1::2]]


@pytest.mark.parametrize("threads", [2, 5])
def test_helpers_change_no_bit(tmp_path, threads):
    """The products are wide enough to be shared unevenly, and the helpers come and go as the second batch does."""
    weights = save(random_spec(width=192, inner=700, targets=3000, end_bias=NEVER), tmp_path)
    alone, engine = Stepped(load(weights)), SteppingEngine(load(weights, lone_threads=threads), replicas=2)
    for some in (*([job] for job in jobs(1, 4)), jobs(2, 2, beam_size=7), [*jobs(3, 1, limit=5), *jobs(4, 1)]):
        results = Desk(engine, weights).run((Ticket(False), some))
        assert list(map(exactly, results)) == [exactly(alone.decode(job)) for job in some]
    shares = [client.crew.shares[1:]["end"] for client in engine.network._helpers.clients]
    engine.close()
    assert any(ends.any() for ends in shares)


def test_a_small_request_joins_at_the_next_step_and_most_bulk_work_pauses(recorded, desk):
    [small], bulk = jobs(1, 1, limit=5), Ticket(bulk=True)

    async def interrupt():
        waiting = [desk.submit(jobs(2, 100), bulk)]
        await recorded.enter_step(5)
        waiting.append(desk.submit([small], Ticket(bulk=False)))
        await asyncio.sleep(0)
        recorded.run_freely()
        await asyncio.gather(*waiting)

    asyncio.run(interrupt())
    assert [number for number, step in enumerate(recorded.steps) if small in step] == [5, 6, 7, 8, 9]
    assert [len(step) for step in recorded.steps[4:11]] == [32, *[1 + BULK_BESIDE_SMALL] * 5, 32]


def test_a_cancelled_sentence_stops_within_a_step_unless_another_request_wants_it(recorded, desk):
    dropped, shared = jobs(1, 2)

    async def cancel():
        leaving = [desk.submit([job], Ticket(False)) for job in (dropped, shared)]
        staying = desk.submit([shared], Ticket(False))
        await recorded.enter_step(3)
        for future in leaving:
            future.cancel()
        await asyncio.sleep(0)
        recorded.run_freely()
        await staying
        steps = recorded.steps[3:]
        return steps, await desk.submit([dropped], Ticket(False))

    steps, [[again]] = asyncio.run(cancel())
    assert steps == [[shared]] * 57 and again.chosen_tokens == 60


def test_max_batch_size_binds_its_steps_and_holds_up_no_other_request(recorded, desk):
    capped, free = jobs(1, 6, limit=10), jobs(2, 6, limit=10)
    recorded.run_freely()
    desk.run((Ticket(False, max_batch_size=2), capped), (Ticket(False), free))
    assert all(len(step) <= 2 for step in recorded.steps if set(step) & set(capped))
    last = {job: number for number, step in enumerate(recorded.steps) for job in step}
    assert max(last[job] for job in free) < max(last[job] for job in capped)


def test_a_job_waits_when_there_is_no_room_for_its_keys_and_values(recorded, network, weights, monkeypatch):
    monkeypatch.setattr("nmtserve.engine.stepping.x86.network.CELL_BYTES", 0)
    engine = SteppingEngine(network, replicas=1)
    recorded.run_freely()
    results = Desk(engine, weights).run((Ticket(True), jobs(1, 3, beam_size=16)))
    engine.close()
    assert [len(best.pieces) for [best] in results] == [60] * 3 and max(map(len, recorded.steps)) == 1


@pytest.mark.parametrize("change", [{"source": ("s1",) * 65}, {"limit": 65}, {"limit": 0}, {"limit": 10**9}])
def test_a_job_past_the_limits_fails_alone(desk, change):
    [job] = jobs(1, 1)
    bad, good = desk.run((Ticket(False), [job._replace(**change)]), (Ticket(False), [job]))
    assert isinstance(bad, ValueError) and "limits" in str(bad) and good[0].pieces


def test_any_max_batch_size_is_taken(desk):
    [[decoded]] = desk.run((Ticket(False, max_batch_size=sys.maxsize), jobs(1, 1)))
    assert decoded.pieces


def test_a_failed_device_fails_its_sentences_and_asks_for_a_new_process(network, weights, monkeypatch):
    def fail(batch, most_steps):
        raise CudaError("The GPU has failed.")

    monkeypatch.setattr(Batch, "run", fail)
    engine = SteppingEngine(network, replicas=1)
    assert engine.failure is None
    outcomes = Desk(engine, weights).run((Ticket(True), jobs(1, 100)))
    engine.close()
    assert all(isinstance(outcome, CudaError) for outcome in (*outcomes, engine.failure))
