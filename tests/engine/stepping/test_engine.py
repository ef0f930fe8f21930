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
from nmtserve.engine.stepping.conversion import as_new_sentences
from nmtserve.engine.stepping.engine import SteppingEngine
from nmtserve.engine.stepping.search.scheduler import BULK_BESIDE_SMALL
from nmtserve.engine.vocabulary import read_vocabularies
from tests.engine.jobs import TokenQueue, exactly
from tests.engine.stepping.decoding import ManualBatch, load


def jobs(kind, count, limit=60, **search):
    """Return distinct jobs, which also differ from those of any other kind."""
    return [
        Job((f"s{kind}", f"s{number // 60}", f"s{number % 60}"), (), limit, Search(**search)) for number in range(count)
    ]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return save(random_spec(end_bias=NEVER), tmp_path_factory.mktemp("random"))


@pytest.fixture
def network(weights):
    return load(weights)


class StepRecorder:
    """Lists the jobs in each step. Steps wait for a permit, so that a test can act between two of them."""

    def __init__(self, monkeypatch, numbering):
        self.steps = []
        self.entered = 0
        self.permits = threading.Semaphore(0)
        by_slot = {}
        run = Batch.run

        def record_arrivals(entries, tokens):
            by_slot.update({slot: numbering.spell_job(entry.job) for slot, entry in entries.items()})
            return as_new_sentences(entries, tokens)

        def record_step(batch, most_steps):
            self.entered += 1
            assert self.permits.acquire(timeout=60)
            run(batch, 1)
            scheduled = batch._state.scheduled[: batch.scheduled_count]
            self.steps.append([by_slot[slot] for slot in scheduled])

        monkeypatch.setattr("nmtserve.engine.stepping.ledger.as_new_sentences", record_arrivals)
        monkeypatch.setattr(Batch, "run", record_step)

    async def enter_step(self, number):
        """Let the steps before this one run, and wait until it is about to."""
        if number > 1:
            self.permits.release(number - 1)
        while self.entered < number:
            await asyncio.sleep(0.001)

    def run_freely(self):
        self.permits.release(100_000)


@pytest.fixture
def recorded(monkeypatch, weights):
    return StepRecorder(monkeypatch, Numbering(*read_vocabularies(weights)))


@pytest.fixture
def desk(network, weights):
    engine = SteppingEngine(network, replicas=1)
    yield TokenQueue(engine, weights, cache_bytes=1 << 20)
    engine.close()


def test_threads_and_mixed_searches_change_no_bit(network, weights):
    mixed = [*jobs(1, 50), *jobs(2, 9, 20, beam_size=16, hypotheses=3), *jobs(3, 9, 30, no_repeat_ngram_size=1)]
    engine = SteppingEngine(network, replicas=3)
    results = TokenQueue(engine, weights).run((Ticket(bulk=True), mixed[::2]), (Ticket(bulk=False), mixed[1::2]))
    engine.close()
    alone = ManualBatch(network)
    assert list(map(exactly, results)) == [exactly(alone.decode(job)) for job in mixed[::2] + mixed[1::2]]


@pytest.mark.parametrize("threads", [2, 5])
def test_helpers_change_no_bit(tmp_path, threads):
    """The products are wide enough to be shared unevenly, and the helpers come and go as the second batch does."""
    weights = save(random_spec(width=192, inner=700, targets=3000, end_bias=NEVER), tmp_path)
    alone = ManualBatch(load(weights))
    engine = SteppingEngine(load(weights, lone_threads=threads), replicas=2)
    lone_jobs = [[job] for job in jobs(1, 4)]
    wide_beams = jobs(2, 2, beam_size=7)
    short_and_long = [*jobs(3, 1, limit=5), *jobs(4, 1)]
    for request in (*lone_jobs, wide_beams, short_and_long):
        results = TokenQueue(engine, weights).run((Ticket(bulk=False), request))
        assert list(map(exactly, results)) == [exactly(alone.decode(job)) for job in request]
    shares = [batch.team.shares[1:]["end_output"] for batch in engine.network._helpers.batches]
    engine.close()
    assert any(ends.any() for ends in shares)


def test_a_small_request_joins_at_the_next_step_and_most_bulk_work_pauses(recorded, desk):
    [small] = jobs(1, 1, limit=5)

    async def interrupt():
        waiting = [desk.submit(jobs(2, 100), Ticket(bulk=True))]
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
        leaving = [desk.submit([job], Ticket(bulk=False)) for job in (dropped, shared)]
        staying = desk.submit([shared], Ticket(bulk=False))
        await recorded.enter_step(3)
        for future in leaving:
            future.cancel()
        await asyncio.sleep(0)
        recorded.run_freely()
        await staying
        steps = recorded.steps[3:]
        return steps, await desk.submit([dropped], Ticket(bulk=False))

    steps, [[again]] = asyncio.run(cancel())
    assert steps == [[shared]] * 57
    assert again.chosen_tokens == 60


def test_max_batch_size_binds_its_steps_and_holds_up_no_other_request(recorded, desk):
    capped = jobs(1, 6, limit=10)
    free = jobs(2, 6, limit=10)
    recorded.run_freely()
    desk.run((Ticket(bulk=False, max_batch_size=2), capped), (Ticket(bulk=False), free))
    assert all(len(step) <= 2 for step in recorded.steps if set(step) & set(capped))
    last = {job: number for number, step in enumerate(recorded.steps) for job in step}
    assert max(last[job] for job in free) < max(last[job] for job in capped)


def test_a_job_waits_when_there_is_no_room_for_its_keys_and_values(recorded, network, weights, monkeypatch):
    monkeypatch.setattr("nmtserve.engine.stepping.x86.network.KV_CACHE_BYTES", 0)
    engine = SteppingEngine(network, replicas=1)
    recorded.run_freely()
    results = TokenQueue(engine, weights).run((Ticket(bulk=True), jobs(1, 3, beam_size=16)))
    engine.close()
    assert [len(best.pieces) for [best] in results] == [60] * 3
    assert max(map(len, recorded.steps)) == 1


@pytest.mark.parametrize("change", [{"source": ("s1",) * 65}, {"limit": 65}, {"limit": 0}, {"limit": 10**9}])
def test_a_job_past_the_limits_fails_alone(desk, change):
    [job] = jobs(1, 1)
    bad, good = desk.run((Ticket(bulk=False), [job._replace(**change)]), (Ticket(bulk=False), [job]))
    assert isinstance(bad, ValueError) and "limits" in str(bad)
    assert good[0].pieces


def test_any_max_batch_size_is_taken(desk):
    [[decoded]] = desk.run((Ticket(bulk=False, max_batch_size=sys.maxsize), jobs(1, 1)))
    assert decoded.pieces


def test_a_failed_device_fails_its_sentences_and_asks_for_a_new_process(network, weights, monkeypatch):
    def fail(batch, most_steps):
        raise CudaError("The GPU has failed.")

    monkeypatch.setattr(Batch, "run", fail)
    engine = SteppingEngine(network, replicas=1)
    assert engine.failure is None
    outcomes = TokenQueue(engine, weights).run((Ticket(bulk=True), jobs(1, 100)))
    engine.close()
    assert all(isinstance(outcome, CudaError) for outcome in (*outcomes, engine.failure))
