"""`nmtserve serve`, and its two halves for containers: `nmtserve triton` and `nmtserve init`."""

import os
import secrets
import signal
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
import platformdirs

from nmtserve.cli.options import model_repository
from nmtserve.contract.cores import count_cores
from nmtserve.contract.errors import InvalidInput, Unavailable
from nmtserve.launch.command import TritonOptions
from nmtserve.launch.embedded import embedded_triton
from nmtserve.launch.model_python import model_python
from nmtserve.launch.supervisor import supervise

CORES_PER_WORKER = 2  # at most; the models need the rest
LOOPBACK = "127.0.0.1"
PORT = click.IntRange(1, 65535)
BYTES_PER_MB = 2**20
SECONDS_PER_HOUR = 3600


class TritonBackend(NamedTuple):
    """The Tritons that a frontend sends its work to. Only one that `serve` started has the last two fields."""

    urls: list[str]
    secret: str | None
    metrics_url: str | None = None
    drain: Callable[[], None] | None = None


def option(flag: str, **settings: Any) -> Callable[[Any], Any]:
    """Return an option that the environment can also set: --store-mb as NMTSERVE_STORE_MB."""
    variable = "NMTSERVE_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, show_default=True, **settings)


def triton_ports(command: Any) -> Any:
    """Give a command the options for Triton's three ports. Click lists the one that is added last first."""
    for name, port in ("metrics", 8002), ("grpc", 8001), ("http", 8000):
        add_option = option(f"--triton-{name}-port", type=PORT, default=port, help=f"Triton's {name} port.")
        command = add_option(command)
    return command


admin_key_file = option(
    "--admin-key-file", type=click.Path(dir_okay=False, path_type=Path), help="Holds the admin key."
)


@click.command()
@model_repository
@option("--host", default=LOOPBACK, help="The frontend's address. Triton stays on loopback.")
@option("--port", type=PORT, default=5000, help="The frontend's port.")
@triton_ports
@option("--triton-url", multiple=True, help="Start no Triton, and use this one. Repeat it for several.")
@option("--default-model", help="Serves requests that name no model or language. Default: t5-small, else the first.")
@option("--workers", type=click.IntRange(1), help="The frontend's processes. Default: one, and more under load.")
@option(
    "--database-url", help="Of the store: postgresql://… or sqlite:///FILE. Default: ~/.local/share/nmtserve/store.db."
)
@option("--store-mb", type=click.IntRange(1), default=4096, help="What each API key may store.")
@option(
    "--document-hours",
    type=click.FloatRange(0, 24 * 365, min_open=True),
    default=24,
    help="How long a translated document is kept.",
)
@option("--public-host", multiple=True, help="A domain name at which the store is open without API keys.")
@admin_key_file
def serve(
    repository: Path,
    host: str,
    port: int,
    triton_url: tuple[str, ...],
    default_model: str | None,
    workers: int | None,
    database_url: str | None,
    store_mb: int,
    document_hours: float,
    public_host: tuple[str, ...],
    admin_key_file: Path | None,
    **ports: int,
) -> None:
    """Serve translations: start Triton and the frontend.

    An empty model repository gets the starter model, t5-small. Set NMTSERVE_API_KEYS (separated by commas) to
    require a key, and NMTSERVE_ADMIN_KEY to load and unload models from other machines.
    """
    from nmtserve_frontend.store.dialects import file_url, normal_url

    admin_key = read_admin_key(admin_key_file)
    if database_url:
        database_url = normal_url(database_url)

    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, "--port"))
        if urls := split_at_commas(triton_url):
            backend = TritonBackend(urls, secret=admin_key)
        else:
            backend = stack.enter_context(start_triton(repository, ports, admin_key))

        spare_workers = 0 if workers else count_spare_workers()
        workers = workers or 1
        if workers + spare_workers > 1:
            # They count in files there, which Prometheus's client must know before it is imported.
            metrics_folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="nmtserve-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_folder

        # Imported only now, so that it overlaps with Triton loading the models.
        from nmtserve_frontend.options import FrontendOptions, StoreOptions
        from nmtserve_frontend.server import run

        store = StoreOptions(
            url=database_url or file_url(platformdirs.user_data_path("nmtserve") / "store.db"),
            most_bytes=store_mb * BYTES_PER_MB,
            document_seconds=document_hours * SECONDS_PER_HOUR,
            public_hosts=tuple(name.lower() for name in split_at_commas(public_host)),
        )
        frontend = FrontendOptions(
            triton_urls=tuple(backend.urls),
            triton_secret=backend.secret,
            address=listener.getsockname()[0],
            store=store,
            api_keys=read_api_keys(),
            admin_key=admin_key,
            default_model=default_model,
            triton_metrics_url=backend.metrics_url,
            workers=workers,
            spare_workers=spare_workers,
        )
        stop_signal = run(frontend, listener)
        if stop_signal == signal.SIGTERM and backend.drain:
            backend.drain()


@contextmanager
def start_triton(repository: Path, ports: dict[str, int], admin_key: str | None) -> Iterator[TritonBackend]:
    """Run a Triton on loopback for as long as the block does."""
    from nmtserve.models.starter import ensure_starter

    secret = admin_key or secrets.token_hex()
    options = checked_triton_options(repository, host=LOOPBACK, ports=ports, secret=secret, embedded=True)
    ensure_starter(repository)
    with embedded_triton(options) as drain:
        yield TritonBackend(
            urls=[f"{LOOPBACK}:{options.http_port}"],
            secret=secret,
            metrics_url=f"http://{LOOPBACK}:{options.metrics_port}/metrics",
            drain=drain,
        )


def count_spare_workers() -> int:
    """Return how many frontend processes may join the first under load."""
    return max(count_cores() // CORES_PER_WORKER - 1, 0)


@click.command()
@model_repository
@option("--triton-host", default=LOOPBACK, help="Triton's address.")
@triton_ports
@admin_key_file
@click.option("--embedded", is_flag=True, hidden=True)
def triton(repository: Path, triton_host: str, admin_key_file: Path | None, embedded: bool, **ports: int) -> None:
    """Run Triton alone, with all models of the repository.

    Frontends reach it with `nmtserve serve --triton-url`, and need the same admin key (NMTSERVE_ADMIN_KEY).
    """
    secret = read_admin_key(admin_key_file)
    if not secret:
        raise InvalidInput("Set NMTSERVE_ADMIN_KEY or --admin-key-file, to the key that the frontends have.")
    if not repository.is_dir():
        raise InvalidInput(f"There is no model repository at {repository}; `nmtserve init` makes one.")
    supervise(checked_triton_options(repository, host=triton_host, ports=ports, secret=secret, embedded=embedded))


@click.command()
@model_repository
@admin_key_file
def init(repository: Path, admin_key_file: Path | None) -> None:
    """Put the starter model into an empty repository, and a new key into a missing key file."""
    from nmtserve.models.starter import ensure_starter

    if admin_key_file and not admin_key_file.exists():
        admin_key_file.parent.mkdir(parents=True, exist_ok=True)
        admin_key_file.touch(mode=0o600)
        admin_key_file.write_text(secrets.token_urlsafe() + "\n")
    ensure_starter(repository)


def split_at_commas(values: tuple[str, ...]) -> list[str]:
    """Return the items of a repeatable option, whose values may also be lists with commas."""
    return [item for item in ",".join(values).split(",") if item]


def read_api_keys() -> tuple[str, ...]:
    return tuple(os.environ.get("NMTSERVE_API_KEYS", "").replace(",", " ").split())


def read_admin_key(file: Path | None) -> str | None:
    """Return the admin key from the environment, or else from the file."""
    if key := os.environ.get("NMTSERVE_ADMIN_KEY", "").strip():
        return key
    if file is None:
        return None
    key = file.read_text(encoding="utf-8-sig").strip()
    if not key:
        raise InvalidInput(f"The admin key file {file} is empty.")
    return key


def checked_triton_options(
    repository: Path, host: str, ports: dict[str, int], secret: str, embedded: bool
) -> TritonOptions:
    """Return Triton's options, once its Python is there and its ports are known to be free."""
    model_python()  # so that any installing, or its failure, comes before Triton is started
    with ExitStack() as listeners:  # all at once, so that two equal ports fail too
        for name, port in ports.items():
            flag = "--" + name.replace("_", "-")
            listeners.enter_context(listen(host, port, flag))
    return TritonOptions(
        repository=repository,
        host=host,
        http_port=ports["triton_http_port"],
        grpc_port=ports["triton_grpc_port"],
        metrics_port=ports["triton_metrics_port"],
        secret=secret,
        embedded=embedded,
    )


def listen(host: str, port: int, flag: str) -> socket.socket:
    """Return a listening socket, or tell the user to choose another port with `flag`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0].lower()
        raise Unavailable(f"Cannot listen on {host} port {port}: {reason}. Choose another with {flag}.") from None
