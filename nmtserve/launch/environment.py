"""The environment of `tritonserver`, which its model processes inherit."""

import os
import platform
import secrets
import site
import subprocess
import sys
from pathlib import Path

import nmtserve
from nmtserve.launch.model_python import ModelPython


def triton_environment(python: ModelPython, scratch: Path) -> dict[str, str]:
    """Return this process's variables without the admin key, and with what the model processes need."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NMTSERVE_ADMIN_KEY")}
    environment = tuning_variables() | inherited  # the user's own win

    python_folder = mirror_python(python, scratch / "python")
    environment["PATH"] = f"{python_folder}{os.pathsep}{environment.get('PATH', '')}"
    if python.triton:  # the wheel's backend needs this Python's libpython
        library_path = [str(python.libraries)]
        if inherited_path := environment.get("LD_LIBRARY_PATH"):
            library_path.append(inherited_path)
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(library_path)
    return environment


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
        user_paths = [path for path in paths if not belongs_to_this_python(path)]
        paths = [python.site_packages, *user_paths]

    lines = [f"{ascii_path(path, folder)}\n" for path in paths]
    (site_packages / "nmtserve.pth").write_text("".join(lines))
    return folder / "bin"


def belongs_to_this_python(path: Path) -> bool:
    roots = sys.prefix, sys.base_prefix, site.getusersitepackages()
    return any(path.is_relative_to(root) for root in roots)


def ascii_path(path: Path, link_folder: Path) -> Path:
    """Return the path, or a link to it if it is not ASCII, which is the file-system encoding of model processes."""
    if str(path).isascii():
        return path
    link = link_folder / secrets.token_hex(4)
    link.symlink_to(path)
    return link


def tuning_variables() -> dict[str, str]:
    """Return the settings of the allocator and the engines that must be made before a model process starts."""
    cores = len(os.sched_getaffinity(0))
    allocator = {
        "hugetlb": 1,  # huge pages for the weights
        "mmap_threshold": 32 << 20,  # no trip to the kernel for each step's buffers
        "trim_threshold": 64 << 20,
        "arena_max": (cores + 1) // 2,  # what one replica has freed, another can use
    }
    variables = {
        "GLIBC_TUNABLES": ":".join(f"glibc.malloc.{name}={value}" for name, value in allocator.items()),
        "CT2_CPU_ALLOCATOR_CACHE_MB": "0",  # it would keep those buffers a second time
        "GOMP_SPINCOUNT": "10000",  # a thread that waits for another soon gives its core up
        "OPENBLAS_NUM_THREADS": "1",  # NumPy's matrices here are tiny
    }
    if is_amd_with_avx512():
        variables["CT2_FORCE_CPU_ISA"] = "AVX512"  # CTranslate2 never picks it by itself
    return variables


def is_amd_with_avx512() -> bool:
    if platform.machine() != "x86_64":
        return False
    cpu_info = Path("/proc/cpuinfo").read_text()
    return "AuthenticAMD" in cpu_info and "avx512bw" in cpu_info
