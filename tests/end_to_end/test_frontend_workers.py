"""A frontend of several processes is one server to its clients."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.servers import Server, children_running, is_alive, sentences, wait_for


@pytest.fixture
def own(starter_repository, tmp_path):
    with Server.embedded(starter_repository, tmp_path / "log", "--workers=2") as server:
        yield server.wait_until_ready()


def follower(server):
    return next(iter(children_running(server.process, "import follow")), None)


@contextmanager
def paused(process):
    """So that the other process takes the connections."""
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def test_each_process_serves_and_knows_what_the_other_has_done(own):
    second = wait_for(lambda: follower(own))
    with paused(own.process):
        assert own.translates()
    with paused(second):
        assert own.translates() and own.post("/unload_model").ok
    with ThreadPoolExecutor(1) as pool:
        with paused(own.process):
            assert own.get("/status").json() == {"status": "unloaded"}
            reloaded = pool.submit(own.post, "/reload_model")
            wait_for(
                lambda: any(
                    each.status == "ESTABLISHED" and each.laddr.port == int(own.url.split(":")[2])
                    for each in second.net_connections()
                )
            )
        assert reloaded.result().ok
    with paused(own.process):
        assert own.translates()
    # A request is counted after its reply has left.
    wait_for(lambda: 'nmtserve_requests_total{route="POST /translate",status="200"} 3.0' in own.get("/metrics").text)

    second.kill()
    wait_for(lambda: follower(own) not in (None, second))
    with paused(own.process):
        assert own.translates()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_all_processes_end_together(own, number):
    wait_for(lambda: follower(own))
    with ThreadPoolExecutor(1) as pool:
        with paused(own.process):
            accepted = pool.submit(own.send, sentences(600))
            wait_for(lambda: own.metric("nmtserve_model_requests_total"))
        family = own.family()
        own.process.send_signal(number)
        assert number == signal.SIGKILL or (accepted.result().ok and own.process.wait(60) == 0)
    wait_for(lambda: not any(map(is_alive, family)))
    assert "Traceback" not in own.log
