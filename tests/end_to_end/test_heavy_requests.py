"""No legal request harms another."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.awkward import PATTERNS
from tests import servers
from tests.servers import Server, wait_for


@pytest.mark.parametrize("pattern", ["case variants of a term", "numbers and tabs"])
def test_small_requests_pass_a_heavy_one(server, pattern):
    unit, config = PATTERNS[pattern]
    [model] = server.model_processes()
    with ThreadPoolExecutor(1) as pool:
        heavy = pool.submit(server.send, [unit * (1_000_000 // len(unit))], **config)
        wait_for(server.text_workers)
        assert server.translates() and not heavy.done()
        assert heavy.result().ok and server.model_processes() == [model]


def test_a_timeout_ends_the_work_of_every_worker(starter_repository, tmp_path):
    unit, config = PATTERNS["overlapping terms"]
    body = {"src": [{"text": unit * 300_000}], "options": {"timeout": 1.5, "config": config}}
    with Server.embedded(starter_repository, tmp_path / "log") as server, ThreadPoolExecutor(6) as pool:
        responses = [pool.submit(server.wait_until_ready().post, "/translate", body) for _ in range(6)]
        wait_for(server.text_workers)
        assert server.translates() and [response.result().status_code for response in responses] == [504] * 6
        wait_for(lambda: not server.text_workers(), seconds=10)  # one that is merely idle stays for a minute


def test_what_does_not_fit_into_shared_memory_gets_an_error(starter_repository, tmp_path, monkeypatch):
    mount_and_run = 'mount -t tmpfs -o size=6m x /dev/shm && exec "$@"'
    with_small_shm = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount_and_run, "-"]
    if subprocess.run([*with_small_shm, "true"]).returncode:
        pytest.skip("this system gives no process a /dev/shm of its own")
    monkeypatch.setattr(servers, "NMTSERVE", [*with_small_shm, *servers.NMTSERVE])
    with Server.embedded(starter_repository, tmp_path / "log") as server:
        server.wait_until_ready()
        for item in ({"text": "1 " * 200_000}, {"text": "1", "target_prefix": " " * 7_000_000}):
            response = server.send([item])
            assert response.status_code == 400 and "/dev/shm" in response.json()["message"]
            assert server.send(["1 " * 10_000]).ok
        assert server.post("/unload_model").ok and server.post("/reload_model").ok and server.translates()
