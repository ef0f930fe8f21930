import os
import shutil
import subprocess
from pathlib import Path

import ctranslate2
import hypothesis
import pytest

from benchmarks.ports import free_ports
from nmtserve.launch.model_python import model_python
from nmtserve.models.starter import ensure_starter
from tests.servers import Server, edit_config

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
os.environ["TRITON_INTERPRET"] = "1"  # before anything imports the kernels' language, as PyTorch may


def pytest_addoption(parser):
    parser.addoption("--engine", choices=["stepping", "ctranslate2"], help="for the starter, in place of `auto`")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not ctranslate2.get_cuda_device_count():
        pytest.skip("there is no GPU")


@pytest.fixture(scope="session")
def starter_repository(tmp_path_factory, pytestconfig):
    model_python()  # or the first server would install it while its test waits
    repository = tmp_path_factory.mktemp("starter")
    ensure_starter(repository)
    if engine := pytestconfig.getoption("engine"):
        edit_config(repository / "t5-small" / "1", serving={"engine": engine})
    return repository


@pytest.fixture(scope="session")
def starter_weights(starter_repository):
    return starter_repository / "t5-small" / "1" / "weights"


@pytest.fixture
def own_repository(starter_repository, tmp_path):
    """A copy that a test may change. Its name is not ASCII, which Triton's model processes cannot open unaided."""
    return shutil.copytree(starter_repository, tmp_path / "modèles")


@pytest.fixture(scope="session")
def server(starter_repository, tmp_path_factory):
    """Shared by the tests that change nothing."""
    with Server.embedded(starter_repository, tmp_path_factory.mktemp("server") / "log") as running:
        yield running.wait_until_ready()


@pytest.fixture
def ports():
    return free_ports(12)


@pytest.fixture(scope="session")
def program():
    """Finds a program that only some tests need. CI has them all, and must not skip."""

    def find(name):
        folders = os.environ["PATH"], "/usr/sbin", *map(str, Path("/usr/lib/postgresql").glob("*/bin"))
        if not (path := shutil.which(name, path=":".join(folders))) and not os.environ.get("CI"):
            pytest.skip(f"{name} is not installed")
        assert path, f"{name} is not installed"
        return path

    return find


@pytest.fixture(scope="session")
def node_folder(program, tmp_path_factory):
    """With DeepL's client and the accessibility checker."""
    folder = tmp_path_factory.mktemp("node")
    subprocess.run([program("npm"), "install", "--silent", "--prefix", folder, "deepl-node", "axe-core"], check=True)
    return folder
