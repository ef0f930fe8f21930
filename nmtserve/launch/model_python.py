"""The Python that Triton's model processes run on.

The backend in NVIDIA's wheel is built for each version of Python, and the last of those that works is 3.12. Under any
later Python, nmtserve installs its requirements once more, into an environment for 3.12.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import platformdirs

from nmtserve.contract.errors import Unavailable
from nmtserve.contract.locks import locked_folder

VERSION = "3.12"
LIBRARY = f"libpython{VERSION}.so.1.0"
ASK_FOR_LIBRARIES = "import ensurepip, sysconfig; print(sysconfig.get_config_var('LIBDIR'))"
GPU_MARKER = "; extra == 'gpu'"
COMPOSE_HINT = "Or run it in containers: docker compose up"
NO_PYTHON = (
    f"Triton's model processes need Python {VERSION}, with venv and a shared libpython, beside this one. Install it "
    f"with `uv python install {VERSION}`, pyenv or apt, or name it in NMTSERVE_MODEL_PYTHON. {COMPOSE_HINT}"
)
NO_TRITON = f"Triton's binary needs Linux on x86-64 with glibc 2.35 or later. {COMPOSE_HINT}"


class ModelPython(NamedTuple):
    executable: Path
    site_packages: Path | None  # unless it is this Python, and imports what this process does
    libraries: Path  # the folder of its libpython
    triton: Path | None  # the folder of Triton in NVIDIA's wheel, unless Triton is on PATH


@cache
def model_python() -> ModelPython:
    """Return it, after installing what it lacks."""
    this = ModelPython(Path(sys.executable), None, Path(sysconfig.get_config_var("LIBDIR")), None)
    if shutil.which("tritonserver"):  # as in NVIDIA's images
        return this
    if sysconfig.get_platform() != "linux-x86_64":
        raise Unavailable(NO_TRITON)
    if sysconfig.get_python_version() == VERSION:
        if not (wheel := find_spec("pytriton")) or not wheel.origin:
            raise Unavailable(NO_TRITON)
        if not (this.libraries / LIBRARY).exists():
            raise Unavailable(
                f"Triton needs a shared libpython, which this Python lacks (try: apt install libpython{VERSION})."
            )
        return this._replace(triton=Path(wheel.origin).with_name("tritonserver"))

    folder = installed_environment()
    python, site_packages = folder / "bin" / "python", folder / "lib" / f"python{VERSION}" / "site-packages"
    if not (libraries := libraries_of(python)):
        raise Unavailable(NO_PYTHON)
    return ModelPython(python, site_packages, libraries, site_packages / "pytriton" / "tritonserver")


def installed_environment() -> Path:
    """It lies in this one if that is virtual, so that it goes when nmtserve does."""
    is_ours = sys.prefix != sys.base_prefix and os.access(sys.prefix, os.W_OK)
    parent = Path(sys.prefix) if is_ours else platformdirs.user_cache_path("nmtserve", ensure_exists=True)
    folder = parent / "model-python"
    packages = requirements()
    wanted = "\n".join(packages)
    receipt, python = folder / "installed.txt", folder / "bin" / "python"
    with locked_folder(parent):
        if python.exists() and receipt.exists() and receipt.read_text() == wanted:
            return folder
        base = find_python()
        print(
            f"Installing the model processes' packages for Python {VERSION} (a minute or two, once).", file=sys.stderr
        )
        run_installer(base, "-m", "venv", *([] if python.exists() else ["--clear"]), folder)
        run_installer(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *packages)
        receipt.write_text(wanted)
    return folder


def requirements() -> list[str]:
    """Return nmtserve's, with those of the `gpu` extra if this environment has it."""
    lines = metadata.requires("nmtserve") or []
    has_gpu_extra = any(metadata.distributions(name="nvidia-cublas-cu12"))
    for_gpu = [line.removesuffix(GPU_MARKER) for line in lines if has_gpu_extra and line.endswith(GPU_MARKER)]
    return [line for line in lines if "extra ==" not in line] + for_gpu


def run_installer(*command: str | Path) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, cwd="/")
    if result.returncode:
        cause = (result.stderr or result.stdout).strip().rpartition("\n")[2]
        raise Unavailable(f"The model processes' packages could not be installed. {cause}")


def find_python() -> Path:
    for python in candidates():
        if libraries_of(python):
            return python
    raise Unavailable(NO_PYTHON)


def candidates() -> Iterator[Path]:
    if named := os.environ.get("NMTSERVE_MODEL_PYTHON"):
        yield Path(shutil.which(named) or named)
        return
    name = f"python{VERSION}"
    yield from (Path(folder, name) for folder in os.get_exec_path())
    yield from Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv").glob(f"versions/{VERSION}*/bin/{name}")
    yield from platformdirs.user_data_path("uv").glob(f"python/cpython-{VERSION}*/bin/{name}")


def libraries_of(python: Path) -> Path | None:
    """Return the folder of its libpython, if that is shared and of the right version."""
    with suppress(OSError):
        result = subprocess.run([python, "-I", "-c", ASK_FOR_LIBRARIES], capture_output=True, text=True)
        if not result.returncode and (folder := Path(result.stdout.strip())).joinpath(LIBRARY).exists():
            return folder
    return None
