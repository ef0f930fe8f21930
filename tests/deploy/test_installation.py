"""A plain installation, and the images' shares of it, away from the checkout."""

import re
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions

import pytest

from tests.models import published
from tests.servers import CLEAN_ENVIRONMENT, Server

# What each image runs, with all that those modules import.
MODULES_BY_IMAGE = {
    "frontend": [
        "nmtserve.cli.main",
        "nmtserve.cli.run.server_translator",
        "nmtserve.cli.run.updates",
        "nmtserve.record.revision",
        "nmtserve.models.add",
        "nmtserve.models.starter",
        "nmtserve_frontend.server",
        "psycopg",
    ],
    "triton": [
        "nmtserve.cli.main",
        "nmtserve.translation.translator",
        "nmtserve.engine.stepping.engine",
        "nmtserve.engine.stepping.x86.network",
        "nmtserve.engine.stepping.cuda.network",
        "nmtserve.engine.tokenizers.moses",
        "nmtserve.engine.tokenizers.opennmt",
        "nmtserve.config.inference_options",
        "nmtserve.triton.inputs",
        "nmtserve.triton.metrics",
        "nmtserve.triton.shared_memory",
    ],
}


def run(*command, **options):
    """Run a command that must succeed, and return its output."""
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
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--message=All")

    run(sys.executable, "-m", "venv", "plain")
    run("plain/bin/pip", "wheel", "--no-deps", "./source")
    [wheel] = tmp_path.glob("*.whl")
    command = [str(tmp_path / "plain/bin/nmtserve")]
    monkeypatch.setattr("tests.servers.NMTSERVE", command)

    installs_model_python = "from nmtserve.launch.model_python import model_python; model_python()"
    git_url = f"git+{(tmp_path / 'source').as_uri()}"
    for origin in ([wheel], ["--force-reinstall", "--no-deps", git_url]):
        run("plain/bin/pip", "install", "--no-compile", *origin)
        run("plain/bin/python", "-c", installs_model_python)  # which takes longer than a server may
        shutil.rmtree("models", ignore_errors=True)
        folder = published.opus(tmp_path, "opus-mt-de-en")
        run(*command, "add", folder, "--model-repository=models", env=CLEAN_ENVIRONMENT)
        with Server.embedded(tmp_path / "models", tmp_path / "log") as server:
            assert server.wait_until_ready().translate("Das alte Haus steht am Fluss.")
            response = server.post(
                "/translate_file", files={"file": ("a.txt", "Das Haus")}, data={"source": "de", "target": "en"}
            )
            assert response.ok, response.text
            assert "de-en (stepping engine" in server.log
    assert "torch" not in run("plain/bin/pip", "list")


def required_packages(*arguments):
    """Return the names of the packages that an image installs."""
    lines = run(sys.executable, "deploy/docker/requirements.py", *arguments).splitlines()
    return {re.split(r"[>=\[]", line)[0] for line in lines}


def modules_of(packages):
    """Return the top-level modules that these installed packages provide."""
    return [
        module
        for module, providers in packages_distributions().items()
        if packages & {provider.lower().replace("_", "-") for provider in providers}
    ]


@pytest.mark.parametrize("image", MODULES_BY_IMAGE)
def test_an_image_imports_nothing_that_it_leaves_out(image):
    left_out = (required_packages("frontend") | {"nvidia-pytriton"}) - required_packages(image)
    missing_modules = modules_of(left_out)
    assert "nvidia-pytriton" in left_out
    assert image == "frontend" or "sanic" in missing_modules
    assert {"nvidia-cublas-cu12", "triton"} <= required_packages(image, "gpu")

    block_imports = f"import sys; sys.modules.update(dict.fromkeys({missing_modules}))"
    run(sys.executable, "-c", f"{block_imports}; import {', '.join(MODULES_BY_IMAGE[image])}")
