"""A frontend of several processes is one server to its clients."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
import requests

from tests.servers import Server, children_running, is_alive, sentences, wait_for


@pytest.fixture
def own(starter_repository, tmp_path):
    with Server.embedded(starter_repository, tmp_path / "log", "--workers=2") as server:
        yield server.wait_until_ready()


def follower(server):
    return next(iter(children_running(server.process, "import follow")), None)


@contextmanager
def paused(process):
    """Stop a process for a while, so that the other one takes the connections."""
    process.suspend()
    try:
        # The signal takes a moment, in which the process could still notice a connection.
        wait_for(lambda: process.status() == psutil.STATUS_STOPPED)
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
            # The news waited in the second process's channel, and it may come to a request first.
            wait_for(lambda: own.get("/status").json() == {"status": "unloaded"}, seconds=5)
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


MANY_CORES = """
import sys
import nmtserve.cli.serve, nmtserve_frontend.load, nmtserve_frontend.processes
nmtserve.cli.serve.count_cores = lambda: 4
nmtserve_frontend.load.BUSY_SHARE = 0.1
nmtserve_frontend.processes.FOLLOW = "import nmtserve_frontend.load as load; load.IDLE_SECONDS = 2; " + (
    nmtserve_frontend.processes.FOLLOW
)
from nmtserve.cli.main import main
main(sys.argv[1:])
"""


def test_a_spare_process_takes_clients_under_load_and_ends_when_idle(starter_repository, tmp_path, monkeypatch):
    monkeypatch.setattr("tests.servers.NMTSERVE", [sys.executable, "-c", MANY_CORES])
    with Server.embedded(starter_repository, tmp_path / "log") as server, ThreadPoolExecutor(4) as pool:
        assert server.wait_until_ready().translates() and not follower(server)
        enough, port = threading.Event(), int(server.url.split(":")[2])

        def keep_one_connection():
            count = 0
            with requests.Session() as session:
                while not enough.is_set():
                    assert session.post(f"{server.url}/translate", json={"src": [{"text": "1"}]}, timeout=60).ok
                    count += 1
            return count

        clients = [pool.submit(keep_one_connection) for _ in range(4)]
        try:
            spare = wait_for(lambda: follower(server))
            wait_for(lambda: any(link.raddr and link.laddr.port == port for link in spare.net_connections()))
        finally:
            enough.set()
        sent = 1 + sum(client.result() for client in clients)
        wait_for(lambda: not is_alive(spare))
        assert f'{{route="POST /translate",status="200"}} {sent}.0' in server.get("/metrics").text
        assert server.translates() and "Traceback" not in server.log
