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
def two_workers(starter_repository, tmp_path):
    """A server with two frontend processes."""
    with Server.embedded(starter_repository, tmp_path / "log", "--workers=2") as server:
        yield server.wait_until_ready()


def follower(server):
    """Return a frontend process other than the first, if there is one."""
    return next(iter(children_running(server.process, "import follow")), None)


def has_a_client(process, server):
    return any(
        connection.status == "ESTABLISHED" and connection.laddr.port == server.port
        for connection in process.net_connections()
    )


def has_opened_the_store(process):
    return any(file.path.endswith(".db") for file in process.open_files())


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


def test_each_process_serves_and_knows_what_the_other_has_done(two_workers):
    second = wait_for(lambda: follower(two_workers))
    with paused(two_workers.process):
        assert two_workers.translates()
    with paused(second):
        assert two_workers.translates() and two_workers.post("/unload_model").ok
    with ThreadPoolExecutor(1) as pool:
        with paused(two_workers.process):
            # The news waited in the second process's channel, and it may come to a request first.
            wait_for(lambda: two_workers.get("/status").json() == {"status": "unloaded"}, seconds=5)
            reloaded = pool.submit(two_workers.post, "/reload_model")
            wait_for(lambda: has_a_client(second, two_workers))
        assert reloaded.result().ok
    with paused(two_workers.process):
        assert two_workers.translates()
    # A request is counted after its reply has left.
    wait_for(
        lambda: 'nmtserve_requests_total{route="POST /translate",status="200"} 3.0' in two_workers.get("/metrics").text
    )

    second.kill()
    wait_for(lambda: follower(two_workers) not in (None, second))
    # The new process exists a moment before the first has sent it its options, and cannot serve without them.
    wait_for(lambda: has_opened_the_store(follower(two_workers)))
    with paused(two_workers.process):
        assert two_workers.translates()


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_all_processes_end_together(two_workers, signal_number):
    wait_for(lambda: follower(two_workers))
    with ThreadPoolExecutor(1) as pool:
        with paused(two_workers.process):
            accepted = pool.submit(two_workers.send, sentences(600))
            wait_for(lambda: two_workers.metric("nmtserve_model_requests_total"))
        family = two_workers.family()
        two_workers.process.send_signal(signal_number)
        if signal_number == signal.SIGTERM:
            assert accepted.result().ok and two_workers.process.wait(60) == 0
    wait_for(lambda: not any(map(is_alive, family)))
    assert "Traceback" not in two_workers.log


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
        enough = threading.Event()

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
            wait_for(lambda: has_a_client(spare, server))
        finally:
            enough.set()
        sent = 1 + sum(client.result() for client in clients)
        wait_for(lambda: not is_alive(spare))
        assert f'{{route="POST /translate",status="200"}} {sent}.0' in server.get("/metrics").text
        assert server.translates() and "Traceback" not in server.log
