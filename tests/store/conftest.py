"""Each test of the store runs on SQLite and on PostgreSQL. Frontends come and go; their Triton stays."""

import shutil
from contextlib import ExitStack

import pytest

from benchmarks.ports import free_ports
from tests.servers import Process, Server, edit_config, triton_flags
from tests.store.databases import PostgresServer, PostgresStore, SqliteStore
from tests.store.users import ADMIN_KEY, KEYS, User

KINDS = "sqlite", "postgresql"


@pytest.fixture(scope="session")
def postgres(program):
    with PostgresServer(program("initdb")) as server:
        yield server


@pytest.fixture(scope="session")
def triton(starter_repository, tmp_path_factory):
    """A Triton with one core and no cache, so that a long job is long on any machine."""
    repository = shutil.copytree(starter_repository, tmp_path_factory.mktemp("triton") / "models")
    edit_config(repository / "t5-small" / "1", serving={"replicas": 1, "cache_mb": 0})
    ports = free_ports(3)
    http_port, _, metrics_port = ports
    arguments = ["triton", f"--model-repository={repository}", *triton_flags(ports)]
    with Process(arguments, repository.parent / "log", ADMIN_KEY) as process:
        process.url = f"http://127.0.0.1:{http_port}"
        process.metrics_url = f"http://127.0.0.1:{metrics_port}"
        yield process


def new_store(request, folder):
    return SqliteStore(folder) if request.param == "sqlite" else PostgresStore(request.getfixturevalue("postgres"))


def frontend_for(triton, store, folder, *arguments, keys=KEYS):
    [port] = free_ports(1)
    arguments = [f"--triton-url={triton.url}", f"--database-url={store.url}", *arguments]
    return Server(arguments, port, folder / f"log{port}", ADMIN_KEY | keys)


@pytest.fixture(params=KINDS)
def store(request, tmp_path):
    return new_store(request, tmp_path)


@pytest.fixture
def start(triton, store, tmp_path):
    """A function that starts a frontend on this test's store."""
    with ExitStack() as stack:

        def start_frontend(*arguments, **options):
            return stack.enter_context(frontend_for(triton, store, tmp_path, *arguments, **options))

        yield start_frontend


@pytest.fixture(scope="module", params=KINDS)
def frontend(request, triton, tmp_path_factory):
    """A frontend that a module's tests share. It needs a key."""
    folder = tmp_path_factory.mktemp("frontend")
    store = new_store(request, folder)
    with frontend_for(triton, store, folder) as server:
        server.store = store
        yield server.wait_until_ready()
        assert "Error" not in server.log


@pytest.fixture
def user(frontend):
    return User(frontend)
