"""The compose file's own commands and variables, run as local processes."""

import re
import subprocess
from pathlib import Path

import requests
import yaml

from tests.servers import CLEAN_ENVIRONMENT, NMTSERVE, Process, triton_flags, wait_for

SERVICES = yaml.safe_load(Path("docker-compose.yml").read_text())["services"]


def test_ports_are_published_on_loopback():
    published = [port for service in SERVICES.values() for port in service.get("ports", ())]
    assert len(published) == 4
    assert all(port.startswith("127.0.0.1:") for port in published)


def test_the_services_work_together(ports, tmp_path):
    frontend_port, triton_http_port = ports[:2]
    replacements = {
        r"\$\{\w+:-(.*)\}": r"\1",  # a variable, by its default
        "(?:^|(?<=///))/(models|keys|store)": rf"{tmp_path}/\1",  # a volume
        "(triton|127.0.0.1):8000": f"127.0.0.1:{triton_http_port}",
        ":5000": f":{frontend_port}",
    }

    def localized(value):
        for pattern, replacement in replacements.items():
            value = re.sub(pattern, replacement, value)
        return value

    def environment(name):
        return {key: localized(value) for key, value in SERVICES[name]["environment"].items()}

    def is_healthy(name):
        _, *check = SERVICES[name]["healthcheck"]["test"]
        result = subprocess.run([localized(argument) for argument in check], capture_output=True)
        return result.returncode == 0

    subprocess.run([*NMTSERVE, *SERVICES["init"]["command"]], env=CLEAN_ENVIRONMENT | environment("init"), check=True)
    assert not is_healthy("triton")
    assert not is_healthy("frontend")

    frontend_command = [*SERVICES["frontend"]["command"], f"--port={frontend_port}"]
    triton_command = [*SERVICES["triton"]["command"][1:], *triton_flags(ports[1:4]), "--triton-host=127.0.0.1"]
    with (
        Process(frontend_command, tmp_path / "frontend", environment("frontend")),
        Process(triton_command, tmp_path / "triton", environment("triton")) as triton,
    ):
        wait_for(lambda: is_healthy("triton") and is_healthy("frontend"))
        url = f"http://127.0.0.1:{frontend_port}"
        triton.model_processes()[0].kill()
        reply = wait_for(lambda: requests.post(f"{url}/translate", json={"src": [{"text": "The door"}]}))
        assert reply.json()["tgt"][0][0]["text"] not in ("", "The door")
        assert requests.post(f"{url}/v3/glossaries", json={"name": "kept"}).ok
        assert (tmp_path / "store" / "store.db").exists()
        assert "store:/store" in SERVICES["frontend"]["volumes"]

        key = (tmp_path / "keys" / "admin").read_text().strip()
        assert requests.post(f"{url}/reload_model").status_code == 401
        assert requests.post(f"{url}/reload_model", headers={"Authorization": f"Bearer {key}"}).ok
