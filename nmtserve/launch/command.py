"""The command line of `tritonserver`."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from nmtserve.contract.access import KEY_NAME, RESTRICTED_APIS, triton_key
from nmtserve.launch.environment import ascii_path
from nmtserve.launch.model_python import VERSION, ModelPython

EXIT_TIMEOUT_SECONDS = 600  # for the requests in flight, when Triton is told to stop


@dataclass(frozen=True)
class TritonOptions:
    """What Triton serves, and where."""

    repository: Path
    host: str
    http_port: int
    grpc_port: int
    metrics_port: int
    secret: str  # the admin key, from which Triton's is derived
    embedded: bool  # under `nmtserve serve`


def triton_command(options: TritonOptions, python: ModelPython, scratch: Path) -> list[str]:
    """Return the command, without the key and the models to load.

    What it needs is put into the folder `scratch`, whose name also marks this server's shared memory.
    """
    # NVIDIA's images have a current Triton on PATH. Elsewhere it comes from their wheel.
    if python.triton:
        command = wheel_command(python.triton, scratch / "backends")
    else:
        command = [str(shutil.which("tritonserver"))]

    command += [
        f"--model-repository={ascii_path(options.repository.absolute(), scratch)}",
        "--model-control-mode=explicit",
        "--disable-auto-complete-config",  # it starts each model process twice
        "--strict-readiness=false",
        "--exit-on-error=false",
        f"--backend-config=python,shm-region-prefix-name={scratch.name}",
        "--pinned-memory-pool-byte-size=0",  # all tensors are small strings
    ]
    ports = {"http": options.http_port, "grpc": options.grpc_port, "metrics": options.metrics_port}
    for service, port in ports.items():
        command += [f"--{service}-address={options.host}", f"--{service}-port={port}"]
    if options.embedded:
        command += ["--log-info=false", "--log-warning=false"]
    command.append(f"--exit-timeout-secs={EXIT_TIMEOUT_SECONDS}")
    return command


def key_arguments(secret: str) -> list[str]:
    """Return the arguments that put Triton's dangerous APIs behind its key."""
    restriction = f"{RESTRICTED_APIS}:{KEY_NAME}={triton_key(secret)}"
    return [f"--http-restricted-api={restriction}", f"--grpc-restricted-protocol={restriction}"]


def wheel_command(wheel_folder: Path, backends: Path) -> list[str]:
    """Assemble the wheel's Python backend in the folder `backends`, and return the command that runs Triton with it."""
    python_backend = backends / "python"
    python_backend.mkdir(parents=True)
    for name in ("libtriton_python.so", "triton_python_backend_utils.py"):
        shutil.copy(wheel_folder / "backends" / "python" / name, python_backend)
    # A link, because the stub finds its libraries relative to its real place.
    stub = "triton_python_backend_stub"
    (python_backend / stub).symlink_to(wheel_folder / "python_backend_stubs" / VERSION / stub)
    return [str(wheel_folder / "bin" / "tritonserver"), f"--backend-directory={backends}"]
