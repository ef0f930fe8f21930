"""How much of a card a model takes. The interpreter keeps the account, and nothing is computed."""

import pytest

from benchmarks.random_models import random_spec, save
from nmtserve.engine.stepping.conversion import kv_slots_for_largest_job
from nmtserve.engine.stepping.cuda.memory import DRIVER_BYTES, FAIR_SHARE, batch_bytes, plan_batches
from nmtserve.engine.stepping.cuda.network import CudaNetwork
from nmtserve.engine.stepping.cuda.weights import model_bytes
from nmtserve.engine.stepping.engine import SteppingEngine
from nmtserve.engine.stepping.model.variables import UnsupportedModel
from tests.engine.stepping.cuda.interpreter import Interpreter
from tests.engine.stepping.decoding import describe

GIGABYTE = 1 << 30


@pytest.fixture(scope="module")
def starter(starter_weights):
    return describe(starter_weights, 512)


def start(model, card):
    SteppingEngine(CudaNetwork(model, card, graphs=card), replicas=2).close()


def test_the_plan_is_what_the_model_takes(starter):
    card = Interpreter(free_bytes=8 * GIGABYTE)
    planned = sum(batch_bytes(starter, capacity) for capacity in plan_batches(starter, 2, card.free_bytes))
    start(starter, card)
    taken = 8 * GIGABYTE - card.free_bytes
    assert taken == pytest.approx(planned + model_bytes(starter), abs=DRIVER_BYTES / 16)
    assert planned <= FAIR_SHARE * 8 * GIGABYTE


def test_many_models_share_a_card_and_each_has_room_for_any_sentence(starter):
    free = 16 * GIGABYTE
    sizes = []
    with pytest.raises(UnsupportedModel, match=r"needs [\d,]+ MB on the GPU, and [\d,]+ are free"):
        while True:
            capacities = plan_batches(starter, 2, free)
            small, bulk, _ = capacities
            assert min(small.small.kv_slots, bulk.bulk.kv_slots) >= kv_slots_for_largest_job(starter.max_positions)
            free -= model_bytes(starter) + sum(batch_bytes(starter, capacity) for capacity in capacities)
            sizes.append(bulk.hypotheses)
    assert free >= 0
    assert len(sizes) > 10
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] > sizes[-1]


@pytest.mark.parametrize(("card", "cause"), [({"free_bytes": 1 << 20}, "MB"), ({"capability": 75}, "Ampere")])
def test_a_card_that_will_not_do_is_left_untouched(tmp_path, card, cause):
    card = Interpreter(**card)
    free = card.free_bytes
    with pytest.raises(UnsupportedModel, match=cause):
        start(describe(save(random_spec(), tmp_path)), card)
    assert card.free_bytes == free
