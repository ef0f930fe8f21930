import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.servers import Server, edit_config, is_alive, sentences, wait_for


@pytest.fixture
def fresh_server(starter_repository, tmp_path):
    """A server for one test, which may kill its processes."""
    with Server.embedded(starter_repository, tmp_path / "log") as server:
        yield server.wait_until_ready()


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_hung_model_is_replaced(fresh_server, signal_number):
    [process] = fresh_server.model_processes()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(fresh_server.send, sentences(2000))
        wait_for(lambda: fresh_server.metric("nmtserve_model_requests_total"))
        process.send_signal(signal_number)
        wait_for(lambda: fresh_server.get("/status").json()["status"] == "recovering")
        assert waiting.result().status_code == 503
    assert fresh_server.wait_until_ready().translates()
    wait_for(lambda: not is_alive(process))

    assert fresh_server.post("/unload_model").ok and fresh_server.post("/reload_model").ok
    assert fresh_server.translates()
    fresh_server.process.terminate()
    assert fresh_server.process.wait(60) == 0


FAILING_MODEL = """
import os
from nmtserve.engine.driver import CudaError
from nmtserve.engine.stepping.batch import Batch
from nmtserve.triton.model import TritonPythonModel

def run(batch, most_steps, run=Batch.run):
    if os.path.exists(os.environ["TRIGGER"]):
        os.remove(os.environ["TRIGGER"])
        raise CudaError("The GPU has failed with CUDA_ERROR_LAUNCH_FAILED.")
    run(batch, most_steps)

Batch.run = run
"""


def test_a_model_whose_gpu_fails_is_replaced(own_repository, tmp_path):
    (own_repository / "t5-small" / "1" / "model.py").write_text(FAILING_MODEL)
    trigger = tmp_path / "trigger"
    with Server.embedded(own_repository, tmp_path / "log", environment={"TRIGGER": str(trigger)}) as server:
        [process] = server.wait_until_ready().model_processes()
        trigger.touch()
        assert server.send(["The door is open."]).status_code == 503
        wait_for(lambda: not is_alive(process))
        wait_for(lambda: server.send(["The door is open."]).ok)
        assert "CUDA_ERROR_LAUNCH_FAILED. The model's process ends." in server.log


def test_a_dead_triton_is_restarted_and_an_unloaded_model_stays_so(fresh_server):
    fresh_server.named("tritonserver")[0].kill()
    wait_for(lambda: fresh_server.get("/status").status_code == 503)
    assert fresh_server.wait_until_ready().translates()

    assert fresh_server.post("/unload_model").ok
    fresh_server.named("tritonserver")[0].kill()
    wait_for(lambda: fresh_server.get("/health").status_code == 503)
    wait_for(lambda: fresh_server.get("/status").json()["status"] == "unloaded")
    assert not fresh_server.model_processes()


def test_a_dead_supervisor_is_restarted(fresh_server):
    [supervisor] = fresh_server.process.children()
    supervisor.kill()
    wait_for(lambda: fresh_server.get("/status").status_code == 503)
    assert fresh_server.wait_until_ready().translates()


def test_overload_is_refused_and_a_client_that_leaves_frees_its_place(own_repository, tmp_path):
    edit_config(own_repository / "t5-small" / "1", serving={"max_waiting_requests": 1})
    with Server.embedded(own_repository, tmp_path / "log") as server, ThreadPoolExecutor(1) as pool:
        server.wait_until_ready()
        body = {"src": [{"text": text} for text in sentences(9000)]}
        leaving = pool.submit(server.post, "/translate", body, timeout=2)
        wait_for(lambda: server.metric("nmtserve_model_requests_total"))
        refusal = server.send(["The door"])
        assert refusal.status_code == 503 and int(refusal.headers["Retry-After"]) > 0

        assert isinstance(leaving.exception(), requests.Timeout)
        wait_for(lambda: server.send(["The door"]).ok)
        assert server.settled_metric("nmtserve_model_batch_size_sum") < 4000
        assert "POST /translate 499" in server.log and "Warning" not in server.log


def test_large_requests_share_a_budget_that_small_ones_do_not_need(own_repository, tmp_path):
    edit_config(own_repository / "t5-small" / "1", serving={"max_waiting_characters": 100_000})
    with Server.embedded(own_repository, tmp_path / "log") as server, ThreadPoolExecutor(1) as pool:
        pool.submit(server.wait_until_ready().send, sentences(9000))  # far over the budget, but alone
        wait_for(lambda: server.metric("nmtserve_model_requests_total"))
        assert [server.send(sentences(count, 10_000)).status_code for count in (50, 5)] == [503, 200]
        server.process.send_signal(signal.SIGINT)


def test_a_small_request_passes_a_bulk_one(fresh_server):
    with ThreadPoolExecutor(1) as pool:
        bulk = pool.submit(fresh_server.send, sentences(3000))
        wait_for(lambda: fresh_server.metric("nmtserve_model_batch_size_count"))
        assert fresh_server.translates()
        assert not bulk.done()
        fresh_server.process.send_signal(signal.SIGINT)
