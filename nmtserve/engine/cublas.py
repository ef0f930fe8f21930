"""CTranslate2 opens cuBLAS 12 by name at its first product on a GPU, and gets the one that is already loaded."""

import ctypes
import sys
from contextlib import suppress
from pathlib import Path

LIBRARIES = "libcublasLt.so.12", "libcublas.so.12"  # the second needs the first
WHEEL_FOLDER = "nvidia/cublas/lib"
ADVICE = "the GPU needs cuBLAS 12: pip install 'nmtserve[gpu]'"


def load_cublas() -> bool:
    """From the system, or else from the wheel of the `gpu` extra, which is on no search path."""
    for folder in (None, *(Path(path, WHEEL_FOLDER) for path in sys.path)):
        with suppress(OSError):
            for name in LIBRARIES:
                ctypes.CDLL(str(folder / name) if folder else name, ctypes.RTLD_GLOBAL)
            return True
    return False
