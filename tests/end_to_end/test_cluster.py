"""Frontends and Tritons as separate processes."""

from contextlib import ExitStack
from typing import NamedTuple

import requests

from tests.end_to_end.traffic import traffic
from tests.servers import Process, Server, metric, triton_flags, wait_for

KEY = {"NMTSERVE_ADMIN_KEY": "boss"}
ADMIN = {"Authorization": "Bearer boss"}


class TritonPorts(NamedTuple):
    http: int
    grpc: int
    metrics: int


def is_loaded(port):
    return requests.get(f"http://127.0.0.1:{port}/v2/models/t5-small/ready").ok


def sentences_done(port):
    return metric(f"http://127.0.0.1:{port}", "nmtserve_model_sentences_total")


def wait_for_work(port):
    """Wait until a Triton's count of sentences rises, which shows that a frontend counts on it."""
    counts = []

    def has_risen():
        counts.append(sentences_done(port))
        return counts[-1] > min(counts)

    wait_for(has_risen)


def test_two_tritons(starter_repository, ports, tmp_path):
    first = TritonPorts(*ports[0:3])
    second = TritonPorts(*ports[3:6])
    urls = [f"--triton-url=http://127.0.0.1:{first.http}", f"--triton-url=dns://localhost:{second.http}"]
    with ExitStack() as stack:
        frontend, other = (stack.enter_context(Server(urls, port, tmp_path / str(port), KEY)) for port in ports[6:8])
        wait_for(lambda: frontend.get("/status").json()["status"] == "unavailable")
        assert frontend.send(["a"]).status_code == 503

        command = ["triton", f"--model-repository={starter_repository}"]
        tritons = [
            stack.enter_context(Process([*command, *triton_flags(triton_ports)], tmp_path / "triton", KEY))
            for triton_ports in (first, second)
        ]
        frontend.wait_until_ready()

        with traffic(frontend) as statuses:
            wait_for_work(first.metrics)
            wait_for_work(second.metrics)
            tritons[0].named("tritonserver")[0].kill()
            wait_for_work(first.metrics)

            # This sometimes takes its Triton down too, which then starts afresh.
            killed = tritons[1].model_processes()[0]
            killed.kill()
            wait_for(lambda: set(tritons[1].model_processes()) - {killed})
            wait_for_work(second.metrics)
        assert statuses.keys() == {200}

        assert frontend.post("/unload_model", headers=ADMIN).ok
        assert not is_loaded(first.http) and not is_loaded(second.http)
        wait_for(lambda: other.get("/status").json()["status"] == "unloaded")

        # On its own a restarted Triton loads everything.
        [old] = tritons[0].named("tritonserver")
        old.kill()
        wait_for(tritons[0].model_processes)
        wait_for(lambda: not is_loaded(first.http) and not tritons[0].model_processes())

        assert other.post("/reload_model", headers=ADMIN).ok
        assert is_loaded(first.http) and is_loaded(second.http)
        frontend.wait_until_ready()


def test_a_frontend_with_the_wrong_key_says_so(server, ports, tmp_path):
    with Server([f"--triton-url={server.triton_http}"], ports[0], tmp_path / "log", KEY) as frontend:
        wait_for(lambda: "same admin key" in frontend.get("/status").json()["message"])
