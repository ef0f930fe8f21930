"""A plain installation, and the images' shares of it, away from the checkout."""

import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions

import pytest

from tests.models import published
from tests.servers import CLEAN_ENVIRONMENT, Server

# What each image runs, with all that those modules import.
RUNS = {
    "frontend": [
        "nmtserve.cli.main",
        *("nmtserve.cli.run.server_translator", "nmtserve.cli.run.updates", "nmtserve.record.revision"),
        "nmtserve.models.add",
        "nmtserve.models.starter",
        "nmtserve_frontend.server",
        "psycopg",
    ],
    "triton": [
        *("nmtserve.cli.main", "nmtserve.translation.translator", "nmtserve.engine.stepping.engine"),
        *("nmtserve.engine.stepping.x86.network", "nmtserve.engine.stepping.cuda.network"),
        *(
            "nmtserve.engine.tokenizers.moses",
            "nmtserve.engine.tokenizers.opennmt",
            "nmtserve.config.inference_options",
        ),
        *("nmtserve.triton.inputs", "nmtserve.triton.metrics", "nmtserve.triton.shared_memory"),
    ],
}


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.timeout(900)
def test_a_wheel_and_a_git_url_add_a_pickled_model_and_serve_it(tmp_path, monkeypatch):
    for name in ("nmtserve", "frontend"):
        shutil.copytree(name, tmp_path / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(name, tmp_path / "source")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(CLEAN_ENVIRONMENT, "PYTHONDONTWRITEBYTECODE", raising=False)  # pip compiles nothing below
    git = "git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@localhost"
    for arguments in (("init",), ("add", "."), ("commit", "--message=All")):
        run(*git, *arguments)
    run(sys.executable, "-m", "venv", "plain")
    run("plain/bin/pip", "wheel", "--no-deps", "./source")
    [wheel] = tmp_path.glob("*.whl")
    command = [str(tmp_path / "plain/bin/nmtserve")]
    monkeypatch.setattr("tests.servers.NMTSERVE", command)

    installs_model_python = "from nmtserve.launch.model_python import model_python; model_python()"
    for origin in ([wheel], ["--force-reinstall", "--no-deps", f"git+{(tmp_path / 'source').as_uri()}"]):
        run("plain/bin/pip", "install", "--no-compile", *origin)
        run("plain/bin/python", "-c", installs_model_python)  # which takes longer than a server may
        shutil.rmtree("models", ignore_errors=True)
        folder = published.opus(tmp_path, "opus-mt-de-en")
        run(*command, "add", folder, "--model-repository=models", env=CLEAN_ENVIRONMENT)
        with Server.embedded(tmp_path / "models", tmp_path / "log") as server:
            assert server.wait_until_ready().translate("Das alte Haus steht am Fluss.")
            link = server.post(
                "/translate_file", files={"file": ("a.txt", "Das Haus")}, data={"source": "de", "target": "en"}
            )
            assert link.ok, link.text
            assert "de-en (stepping engine" in server.log
    assert "torch" not in run("plain/bin/pip", "list")


@pytest.mark.parametrize("image", RUNS)
def test_an_image_imports_nothing_that_it_leaves_out(image):
    def names(*arguments):
        lines = run(sys.executable, "deploy/docker/requirements.py", *arguments).splitlines()
        return {line.replace("=", ">").replace("[", ">").partition(">")[0] for line in lines}

    left_out = (names("frontend") | {"nvidia-pytriton"}) - names(image)
    modules = [
        module
        for module, owners in packages_distributions().items()
        if left_out & {owner.lower().replace("_", "-") for owner in owners}
    ]
    assert "nvidia-pytriton" in left_out
    assert (image == "frontend" or "sanic" in modules) and {"nvidia-cublas-cu12", "triton"} <= names(image, "gpu")
    run(
        sys.executable,
        "-c",
        f"import sys; sys.modules.update(dict.fromkeys({modules})); import {', '.join(RUNS[image])}",
    )
