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
# Fails in a Python that cannot make a virtual environment.
PRINT_LIBRARY_FOLDER = "import ensurepip, sysconfig; print(sysconfig.get_config_var('LIBDIR'))"
GPU_MARKER = "; extra == 'gpu'"
COMPOSE_HINT = "Or run it in containers: docker compose up"
NO_PYTHON = (
    f"Triton's model processes need Python {VERSION}, with venv and a shared libpython, beside this one. Install it "
    f"with `uv python install {VERSION}`, pyenv or apt, or name it in NMTSERVE_MODEL_PYTHON. {COMPOSE_HINT}"
)
NO_TRITON = f"Triton's binary needs Linux on x86-64 with glibc 2.35 or later. {COMPOSE_HINT}"
NO_LIBPYTHON = f"Triton needs a shared libpython, which this Python lacks (try: apt install libpython{VERSION})."
INSTALLING = f"Installing the model processes' packages for Python {VERSION} (a minute or two, once)."


class ModelPython(NamedTuple):
    """An interpreter for the model processes, and the Triton that goes with it."""

    executable: Path
    site_packages: Path | None  # None if it is this Python, and imports what this process does
    libraries: Path  # the folder of its libpython
    triton: Path | None  # the folder of Triton in NVIDIA's wheel; None if Triton is on PATH


@cache
def model_python() -> ModelPython:
    """Return the model processes' Python, after installing what it lacks."""
    if shutil.which("tritonserver"):  # as in NVIDIA's images
        return this_python()
    if sysconfig.get_platform() != "linux-x86_64":
        raise Unavailable(NO_TRITON)
    if sysconfig.get_python_version() == VERSION:
        return this_python_with_wheel()
    return separate_python()


def this_python() -> ModelPython:
    libraries = Path(sysconfig.get_config_var("LIBDIR"))
    return ModelPython(executable=Path(sys.executable), site_packages=None, libraries=libraries, triton=None)


def this_python_with_wheel() -> ModelPython:
    """Return this Python, with the Triton of the wheel that is installed in it."""
    wheel = find_spec("pytriton")
    if not wheel or not wheel.origin:
        raise Unavailable(NO_TRITON)
    python = this_python()
    if not (python.libraries / LIBRARY).exists():
        raise Unavailable(NO_LIBPYTHON)
    return python._replace(triton=Path(wheel.origin).with_name("tritonserver"))


def separate_python() -> ModelPython:
    """Return the Python of an environment that is installed for the model processes alone."""
    folder = ensure_environment()
    executable = folder / "bin" / "python"
    libraries = libpython_folder(executable)
    if not libraries:
        raise Unavailable(NO_PYTHON)
    site_packages = folder / "lib" / f"python{VERSION}" / "site-packages"
    return ModelPython(executable, site_packages, libraries, triton=site_packages / "pytriton" / "tritonserver")


def ensure_environment() -> Path:
    """Install or update the model processes' virtual environment if that is due, and return its folder."""
    parent = environment_parent()
    folder = parent / "model-python"
    python = folder / "bin" / "python"
    receipt = folder / "installed.txt"
    packages = requirements()
    package_list = "\n".join(packages)

    with locked_folder(parent):
        if python.exists() and receipt.exists() and receipt.read_text() == package_list:
            return folder
        base_python = find_python()
        print(INSTALLING, file=sys.stderr)
        venv_options = [] if python.exists() else ["--clear"]
        run_installer(base_python, "-m", "venv", *venv_options, folder)
        run_installer(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *packages)
        receipt.write_text(package_list)
    return folder


def environment_parent() -> Path:
    """Return the folder to install into: nmtserve's own virtual environment if possible, so that both go together."""
    is_virtual = sys.prefix != sys.base_prefix
    if is_virtual and os.access(sys.prefix, os.W_OK):
        return Path(sys.prefix)
    return platformdirs.user_cache_path("nmtserve", ensure_exists=True)


def requirements() -> list[str]:
    """Return nmtserve's requirements, with those of the `gpu` extra if this environment has it."""
    declared = metadata.requires("nmtserve") or []
    packages = [line for line in declared if "extra ==" not in line]
    has_gpu_extra = any(metadata.distributions(name="nvidia-cublas-cu12"))
    if has_gpu_extra:
        packages += [line.removesuffix(GPU_MARKER) for line in declared if line.endswith(GPU_MARKER)]
    return packages


def run_installer(*command: str | Path) -> None:
    """Run venv or pip. If it fails, raise an error with the last line of its output."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, cwd="/")
    if result.returncode:
        output = result.stderr or result.stdout
        _, _, last_line = output.strip().rpartition("\n")
        raise Unavailable(f"The model processes' packages could not be installed. {last_line}")


def find_python() -> Path:
    """Return the first Python that Triton's backend can run on."""
    for python in candidate_pythons():
        if libpython_folder(python):
            return python
    raise Unavailable(NO_PYTHON)


def candidate_pythons() -> Iterator[Path]:
    """Yield the Python that the user has named, or else those that may be on PATH, among pyenv's and among uv's."""
    if named := os.environ.get("NMTSERVE_MODEL_PYTHON"):
        yield Path(shutil.which(named) or named)
        return
    name = f"python{VERSION}"
    for folder in os.get_exec_path():
        yield Path(folder, name)
    pyenv_root = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from pyenv_root.glob(f"versions/{VERSION}*/bin/{name}")
    yield from platformdirs.user_data_path("uv").glob(f"python/cpython-{VERSION}*/bin/{name}")


def libpython_folder(python: Path) -> Path | None:
    """Return the folder of a Python's libpython, if that is shared and of the right version."""
    with suppress(OSError):
        result = subprocess.run([python, "-I", "-c", PRINT_LIBRARY_FOLDER], capture_output=True, text=True)
        folder = Path(result.stdout.strip())
        if result.returncode == 0 and (folder / LIBRARY).exists():
            return folder
    return None
