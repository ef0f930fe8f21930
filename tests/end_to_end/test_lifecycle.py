"""Loading, unloading, starting and stopping."""

import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

from tests.end_to_end.traffic import traffic
from tests.servers import NMTSERVE, Server, edit_config, is_alive, sentences, triton_flags, wait_for


@pytest.fixture
def fresh_server(own_repository, tmp_path):
    """A server for one test, which may change its repository and stop it."""
    with Server.embedded(own_repository, tmp_path / "log") as server:
        yield server.wait_until_ready()


def test_unload_frees_the_memory_and_reload_reads_the_files(fresh_server, own_repository):
    german, french = (fresh_server.translate("The door", target=target) for target in ("de", "fr"))
    assert fresh_server.post("/unload_model").json() == {"status": "unloaded"}
    assert not fresh_server.model_processes()
    status = fresh_server.get("/status")
    refusal = fresh_server.send(["The door"])
    assert (status.status_code, status.json()) == (503, {"status": "unloaded"})
    assert (refusal.status_code, refusal.json()) == (503, {"message": "The model t5-small is unloaded."})

    edit_config(own_repository / "t5-small" / "1", target="fr")
    assert fresh_server.post("/reload_model", {"model": "t5-small"}).json() == {"status": "ready"}
    assert fresh_server.translate("The door") == french != german


def test_reloading_under_load_fails_no_request(fresh_server):
    with traffic(fresh_server) as statuses:
        for _ in range(3):
            [old] = wait_for(lambda: len(fresh_server.model_processes()) == 1 and fresh_server.model_processes())
            assert fresh_server.post("/reload_model").ok
            wait_for(lambda: not is_alive(old))  # noqa: B023
    assert statuses.keys() == {200}


def test_a_broken_version_leaves_the_old_one_serving(fresh_server, own_repository):
    new = shutil.copytree(own_repository / "t5-small" / "1", own_repository / "t5-small" / "2")
    (new / "weights" / "model.bin").unlink()
    with traffic(fresh_server) as statuses:
        response = fresh_server.post("/reload_model")
    message = response.json()["message"]
    assert (response.status_code, statuses.keys()) == (500, {200})
    assert "model.bin" in message and "Version 1 is still served" in message and "/" not in message
    assert "model.bin" in fresh_server.get("/models").json()["models"][0]["error"]

    shutil.copy(own_repository / "t5-small" / "1" / "weights" / "model.bin", new / "weights")
    assert fresh_server.post("/reload_model").ok
    assert fresh_server.get("/models").json()["models"][0]["version"] == "2"


def test_a_model_that_fails_at_the_start_says_why(own_repository, tmp_path):
    edit_config(own_repository / "t5-small" / "1", beam=3)
    with Server.embedded(own_repository, tmp_path / "log") as server:
        wait_for(lambda: server.get("/status").json()["status"] == "failed")
        assert "unknown field `beam`" in server.send(["a"]).json()["message"]


def test_concurrent_loads_and_unloads(fresh_server):
    with ThreadPoolExecutor(6) as pool:
        assert all(response.ok for response in pool.map(fresh_server.post, ["/unload_model", "/reload_model"] * 3))
    assert fresh_server.post("/reload_model").ok and fresh_server.translates()
    wait_for(lambda: len(fresh_server.model_processes()) == 1)


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_behind(fresh_server, signal_number):
    family = fresh_server.family()
    mappings = fresh_server.model_processes()[0].memory_maps()
    files = {mapping.path for mapping in mappings if mapping.path.startswith("/dev/shm")}
    with ThreadPoolExecutor(1) as pool:
        accepted = pool.submit(fresh_server.send, sentences(600))
        wait_for(lambda: fresh_server.metric("nmtserve_model_requests_total"))
        fresh_server.process.send_signal(signal_number)
        assert fresh_server.process.wait(120) == (-signal_number if signal_number == signal.SIGKILL else 0)
        if signal_number == signal.SIGTERM:
            assert len(accepted.result().json()["tgt"]) == 600
    wait_for(lambda: not any(map(is_alive, family)))
    assert files and not any(Path(file).exists() for file in files)
    assert "Traceback" not in fresh_server.log


def test_the_summary_has_a_curl_line_that_works(server):
    line = wait_for(lambda: next((line for line in server.log.splitlines() if "curl" in line), None))
    assert server.translate("The door is open.") in subprocess.check_output(line, shell=True, text=True)
    assert "(stepping engine, cpu, int8" in server.log


@pytest.mark.parametrize("taken", range(4))
def test_a_taken_port_gets_one_line(starter_repository, ports, taken):
    command = [
        *NMTSERVE,
        "serve",
        f"--model-repository={starter_repository}",
        f"--port={ports[0]}",
        *triton_flags(ports[1:4]),
    ]
    with socket.create_server(("127.0.0.1", ports[taken])):
        result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and f"port {ports[taken]}" in line and "in use" in line


def test_sigterm_lets_triton_finish_its_own_clients(fresh_server):
    inputs = [{"name": "text", "datatype": "BYTES", "shape": [900], "data": sentences(900)}]
    with ThreadPoolExecutor(1) as pool:
        accepted = pool.submit(
            requests.post, f"http://{fresh_server.triton_http}/v2/models/t5-small/infer", json={"inputs": inputs}
        )
        wait_for(lambda: fresh_server.metric("nmtserve_model_requests_total"))
        fresh_server.process.terminate()
        assert accepted.result().ok and fresh_server.process.wait(60) == 0


def test_a_removed_model_is_unloaded_on_reload(fresh_server, own_repository):
    shutil.copytree(own_repository / "t5-small", own_repository / "copy")
    assert fresh_server.post("/reload_model", {"model": "copy"}).ok
    shutil.rmtree(own_repository / "copy")
    assert fresh_server.post("/reload_model").ok
    wait_for(lambda: [model["name"] for model in fresh_server.get("/models").json()["models"]] == ["t5-small"])
    wait_for(lambda: len(fresh_server.model_processes()) == 1)
