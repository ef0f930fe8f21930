"""`nmtserve serve`, and its two halves for containers: `nmtserve triton` and `nmtserve init`."""

import os
import secrets
import signal
import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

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


def option(flag: str, **settings: Any) -> Callable[[Any], Any]:
    variable = "NMTSERVE_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(flag, envvar=variable, show_envvar=True, show_default=True, **settings)


def triton_ports(command: Any) -> Any:
    for name, port in ("metrics", 8002), ("grpc", 8001), ("http", 8000):
        command = option(f"--triton-{name}-port", type=PORT, default=port, help=f"Triton's {name} port.")(command)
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
    urls, database_url = without_commas(triton_url), normal_url(database_url) if database_url else None
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, "--port"))
        secret, metrics_url, drain_triton = admin_key, None, None
        if not urls:
            from nmtserve.models.starter import ensure_starter

            secret = admin_key or secrets.token_hex()
            options = triton_options(repository, LOOPBACK, ports, secret, embedded=True)
            ensure_starter(repository)
            drain_triton = stack.enter_context(embedded_triton(options))
            urls, metrics_url = [f"{LOOPBACK}:{options.http_port}"], f"http://{LOOPBACK}:{options.metrics_port}/metrics"

        spare_workers = 0 if workers else max(count_cores() // CORES_PER_WORKER - 1, 0)
        workers = workers or 1
        if workers + spare_workers > 1:
            # They count in files there, which Prometheus's client must know before it is imported.
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="nmtserve-")
            )
        # Imported only now, so that it overlaps with Triton loading the models.
        from nmtserve_frontend.options import FrontendOptions, StoreOptions
        from nmtserve_frontend.server import run

        api_keys = tuple(os.environ.get("NMTSERVE_API_KEYS", "").replace(",", " ").split())
        address = listener.getsockname()[0]
        store = StoreOptions(
            database_url or file_url(platformdirs.user_data_path("nmtserve") / "store.db"),
            store_mb << 20,
            3600 * document_hours,
            tuple(map(str.lower, without_commas(public_host))),
        )
        frontend = FrontendOptions(
            triton_urls=tuple(urls),
            triton_secret=secret,
            address=address,
            store=store,
            api_keys=api_keys,
            admin_key=admin_key,
            default_model=default_model,
            triton_metrics_url=metrics_url,
            workers=workers,
            spare_workers=spare_workers,
        )
        if run(frontend, listener) == signal.SIGTERM and drain_triton:
            drain_triton()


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
    if not (secret := read_admin_key(admin_key_file)):
        raise InvalidInput("Set NMTSERVE_ADMIN_KEY or --admin-key-file, to the key that the frontends have.")
    if not repository.is_dir():
        raise InvalidInput(f"There is no model repository at {repository}; `nmtserve init` makes one.")
    supervise(triton_options(repository, triton_host, ports, secret, embedded))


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


def without_commas(values: tuple[str, ...]) -> list[str]:
    return [value for given in values for value in given.split(",") if value]


def read_admin_key(file: Path | None) -> str | None:
    if key := os.environ.get("NMTSERVE_ADMIN_KEY", "").strip():
        return key
    if file and not (key := file.read_text(encoding="utf-8-sig").strip()):
        raise InvalidInput(f"The admin key file {file} is empty.")
    return key or None


def triton_options(repository: Path, host: str, ports: dict[str, int], secret: str, embedded: bool) -> TritonOptions:
    model_python()  # so that any installing, or its failure, comes before Triton is started
    with ExitStack() as held:
        for name, port in ports.items():
            held.enter_context(listen(host, port, "--" + name.replace("_", "-")))
    http, grpc, metrics = (ports[f"triton_{name}_port"] for name in ("http", "grpc", "metrics"))
    return TritonOptions(repository, host, http, grpc, metrics, secret, embedded)


def listen(host: str, port: int, flag: str) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0].lower()
        raise Unavailable(f"Cannot listen on {host} port {port}: {reason}. Choose another with {flag}.") from None
