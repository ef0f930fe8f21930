"""The command line and environment of `tritonserver`."""

import os
import platform
import secrets
import shutil
import site
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import nmtserve
from nmtserve.contract.access import KEY_NAME, RESTRICTED_APIS, triton_key
from nmtserve.launch.model_python import VERSION, ModelPython, model_python


@dataclass(frozen=True)
class TritonOptions:
    repository: Path
    host: str
    http_port: int
    grpc_port: int
    metrics_port: int
    secret: str
    embedded: bool  # under `nmtserve serve`


def prepare(options: TritonOptions, scratch: Path) -> tuple[list[str], dict[str, str]]:
    """Fills `scratch` with what Triton needs. Its name also marks this server's shared memory."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("NMTSERVE_ADMIN_KEY")}
    environment = engine_settings() | environment
    python = model_python()
    environment["PATH"] = f"{mirror_python(python, scratch / 'python')}{os.pathsep}{environment.get('PATH', '')}"
    # NVIDIA's images have a current Triton on PATH. Elsewhere it comes from their wheel.
    if python.triton:
        command = wheel_command(python.triton, scratch / "backends")
        libraries = [str(python.libraries), environment.get("LD_LIBRARY_PATH")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))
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
    for service, port in ("http", options.http_port), ("grpc", options.grpc_port), ("metrics", options.metrics_port):
        command += [f"--{service}-address={options.host}", f"--{service}-port={port}"]
    if options.embedded:
        command += ["--log-info=false", "--log-warning=false"]
    return command, environment


def restrictions(secret: str) -> list[str]:
    """The arguments that hold the key."""
    restriction = f"{RESTRICTED_APIS}:{KEY_NAME}={triton_key(secret)}"
    return [f"--http-restricted-api={restriction}", f"--grpc-restricted-protocol={restriction}"]


def wheel_command(root: Path, backends: Path) -> list[str]:
    python = backends / "python"
    python.mkdir(parents=True)
    for name in ("libtriton_python.so", "triton_python_backend_utils.py"):
        shutil.copy(root / "backends" / "python" / name, python)
    # A link, because the stub finds its libraries relative to its real place.
    stub = "triton_python_backend_stub"
    (python / stub).symlink_to(root / "python_backend_stubs" / VERSION / stub)
    return [str(root / "bin" / "tritonserver"), f"--backend-directory={backends}"]


def mirror_python(python: ModelPython, folder: Path) -> Path:
    """Make a `python3` that imports what this process can, and return its folder.

    Model processes take the first one on PATH and run it isolated, which would hide a `pip install --user`.
    """
    subprocess.run([python.executable, "-I", "-m", "venv", "--without-pip", folder], check=True)
    [site_packages] = folder.glob("lib/python*/site-packages")
    paths = [Path(path).absolute() for path in sys.path[1:]]
    if python.site_packages:
        # Of this Python's own packages, the other can import only nmtserve.
        (site_packages / "nmtserve").symlink_to(Path(nmtserve.__file__).parent)
        own_folders = sys.prefix, sys.base_prefix, site.getusersitepackages()
        paths = [python.site_packages, *(path for path in paths if not any(map(path.is_relative_to, own_folders)))]
    (site_packages / "nmtserve.pth").write_text("".join(f"{ascii_path(path, folder)}\n" for path in paths))
    return folder / "bin"


def ascii_path(path: Path, links: Path) -> Path:
    """The file-system encoding of model processes is ASCII, so they reach any other path through a link."""
    if str(path).isascii():
        return path
    link = links / secrets.token_hex(4)
    link.symlink_to(path)
    return link


def engine_settings() -> dict[str, str]:
    """Variables that must be set before a model process starts. The user's own win."""
    allocator = {
        "hugetlb": 1,  # huge pages for the weights
        "mmap_threshold": 32 << 20,  # no trip to the kernel for each step's buffers
        "trim_threshold": 64 << 20,
        "arena_max": (len(os.sched_getaffinity(0)) + 1) // 2,  # what one replica has freed, another can use
    }
    settings = {
        "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{name}={value}" for name, value in allocator.items()),
        "CT2_CPU_ALLOCATOR_CACHE_MB": "0",  # it would keep those buffers a second time
        "GOMP_SPINCOUNT": "10000",  # a thread that waits for another soon gives its core up
        "OPENBLAS_NUM_THREADS": "1",  # NumPy's matrices here are tiny
    }
    if platform.machine() == "x86_64":
        cpu = Path("/proc/cpuinfo").read_text()
        if "AuthenticAMD" in cpu and "avx512bw" in cpu:
            settings["CT2_FORCE_CPU_ISA"] = "AVX512"  # CTranslate2 never picks it by itself
    return settings
