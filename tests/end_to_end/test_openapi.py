import subprocess
import sys

from tests.servers import Server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_reply_outside_the_document(starter_repository, tmp_path):
    # The admin key keeps generated requests from unloading the model.
    with Server.embedded(starter_repository, tmp_path / "log", environment={"NMTSERVE_ADMIN_KEY": "k"}) as server:
        server.wait_until_ready()
        # A generated `timeout` rightly gets a 504.
        (tmp_path / "schemathesis.toml").write_text(
            '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "4xx", "504"]\n'
        )
        options = ["--checks", CHECKS, "--max-examples=15", "--seed=1", "--phases=examples,coverage,fuzzing"]
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", *options]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert result.returncode == 0, result.stdout[-6000:] + result.stderr
        assert server.log.count("POST /translate") > 50
