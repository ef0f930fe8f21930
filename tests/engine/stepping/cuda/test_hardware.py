"""What only a real GPU can show."""

import random
from contextlib import closing

import pytest
from ctranslate2.specs import Activation

from benchmarks.random_models import random_spec, save
from nmtserve.engine.driver import CudaError, Gpu
from nmtserve.engine.jobs import Job
from nmtserve.engine.lane import Ticket
from nmtserve.engine.stepping.cuda.network import CudaNetwork
from nmtserve.engine.stepping.engine import SteppingEngine
from nmtserve.engine.stepping.model.variables import UnsupportedModel
from nmtserve.engine.tokenizers.sentencepiece import SentencePieceTokenizer
from tests.engine.jobs import DOOR, TASK, TokenQueue, exactly
from tests.engine.stepping.decoding import describe
from tests.engine.stepping.models import random_job
from tests.servers import sentences

pytestmark = pytest.mark.gpu


def check_that_no_bit_depends_on_the_batch(model, jobs):
    """Decode the jobs in batches that pass through every bucket of rows, and so through every tile."""
    with closing(SteppingEngine(CudaNetwork(model, Gpu(0)), replicas=2)) as engine:

        def decode(request, bulk):
            return list(map(exactly, TokenQueue(engine, model.file.path.parent).run((Ticket(bulk), request))))

        batched = decode(jobs, bulk=True)
        assert [decode([job], bulk=False)[0] for job in jobs[::20]] == batched[::20]
        assert decode(jobs[:60], bulk=False) == batched[:60]
        assert decode(jobs[::-1], bulk=True) == batched[::-1]


def test_the_starters_replies_do_not_depend_on_their_batch(starter_weights):
    tokenizer = SentencePieceTokenizer(starter_weights / "shared.spm")
    jobs = [Job((*TASK, *tokenizer.encode(text).pieces, "</s>"), (), 60) for text in sentences(3000)]
    check_that_no_bit_depends_on_the_batch(describe(starter_weights, 512), jobs)


def test_no_search_depends_on_its_batch(tmp_path):
    spec = random_spec(width=256, heads=4, inner=1024, pre_norm=False, ffn_glu=True, activation=Activation.GELU)
    rng = random.Random(0)
    jobs = [random_job(rng, 100) for _ in range(2000)]
    check_that_no_bit_depends_on_the_batch(describe(save(spec, tmp_path), 100), jobs)


def test_an_error_of_the_driver_has_its_name():
    with closing(Gpu(0)) as gpu, pytest.raises(CudaError, match="CUDA_ERROR_OUT_OF_MEMORY"):
        gpu.allocate(2 * gpu.free_memory())


def test_a_full_card_refuses_a_model_and_the_others_go_on(starter_weights):
    def start():
        return closing(SteppingEngine(CudaNetwork(describe(starter_weights, 512), Gpu(0)), replicas=2))

    def translate(engine):
        return exactly(TokenQueue(engine, starter_weights).run((Ticket(False), [DOOR]))[0])

    with start() as first, closing(Gpu(0)) as gpu:
        before = translate(first)
        gpu.allocate(gpu.free_memory() - (1000 << 20))
        with start() as second:
            with pytest.raises(UnsupportedModel, match="MB on the GPU"):
                start()
            assert translate(second) == translate(first) == before
