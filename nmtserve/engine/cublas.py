"""Loads cuBLAS 12 ahead of CTranslate2.

CTranslate2 opens that library by name at its first product on a GPU, and gets the one that is already loaded.
"""

import ctypes
import sys
from collections.abc import Iterable
from pathlib import Path

LIBRARIES = "libcublasLt.so.12", "libcublas.so.12"  # the second needs the first
WHEEL_FOLDER = "nvidia/cublas/lib"
ADVICE = "the GPU needs cuBLAS 12: pip install 'nmtserve[gpu]'"


def load_cublas() -> bool:
    """Load cuBLAS, and return whether it was found.

    It comes from the system, or else from the wheel of the `gpu` extra, which is on no search path.
    """
    if load_libraries(LIBRARIES):
        return True
    for site_packages in sys.path:
        if load_libraries(str(Path(site_packages, WHEEL_FOLDER, name)) for name in LIBRARIES):
            return True
    return False


def load_libraries(names: Iterable[str]) -> bool:
    """Load the libraries in order, and return whether all of them could be."""
    try:
        for name in names:
            ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
    except OSError:
        return False
    return True
