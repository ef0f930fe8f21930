"""How Numba compiles this package, and where the machine code is kept between starts."""

import fcntl
import hashlib
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.core.caching import UserProvidedCacheLocator

# Nothing here allocates, so arrays need no reference counts.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# Within the cache's folder.
CODE_FOLDER = "code"
CHECKSUMS_FILE = "checksums"


class FixedCacheLocator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Keeps the code in one folder, wherever the package is installed.

    Numba would file it by its source's path. Where that is not ASCII, each start reaches the source by a new link.
    """

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return CODE_FOLDER


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only compiled code calls."""
    # Unless it is set, a function inherits `forceinline` from its caller.
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=False, **OPTIONS)(function))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compile a function into its callers, for one that does less work than it takes to pass it a tuple of arrays."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function))


def entry_point[F: Callable[..., Any]](function: F, *examples: Any, nogil: bool = False) -> F:
    """Return the function compiled for arguments of the examples' types, for Python to call."""
    signature = tuple(map(numba.typeof, examples))
    return cast(F, compile_once(function, signature, nogil))


@cache
def compile_once(function: Callable[..., Any], signature: tuple[Any, ...], nogil: bool) -> Any:
    """Load the function's machine code from the cache on disk, or else compile it and try to keep it there."""
    dispatcher = numba.njit(nogil=nogil, **OPTIONS)(function)
    # A cache that cannot be written only makes the next start slower.
    with suppress(OSError, RuntimeError), verified_cache() as folder, numba_caching_in(folder):
        dispatcher.enable_caching()
        dispatcher.compile(signature)
    return dispatcher.compile(signature)


@contextmanager
def verified_cache() -> Iterator[Path]:
    """Lock the cache's folder and rid it of damaged files. Afterwards, record the checksums of what it holds."""
    folder = cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # of several models, one compiles
        discard_damaged_files(folder)
        yield folder
        (folder / CHECKSUMS_FILE).write_text("\n".join(checksums(folder).values()))


@contextmanager
def numba_caching_in(folder: Path) -> Iterator[None]:
    """Point Numba's settings, which the whole process shares, at the folder for a while."""
    old_folder = numba.config.CACHE_DIR
    old_locators = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_DIR = str(folder)
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.{FixedCacheLocator.__name__}"
    try:
        yield
    finally:
        numba.config.CACHE_DIR = old_folder
        numba.config.CACHE_LOCATOR_CLASSES = old_locators


def checksums(folder: Path) -> dict[Path, str]:
    """Return each file of code with its line for the list of checksums."""
    return {file: f"{file.name} {zlib.crc32(file.read_bytes())}" for file in (folder / CODE_FOLDER).glob("*")}


def discard_damaged_files(folder: Path) -> None:
    """Delete the files whose checksums are not on record, so that Numba compiles them again.

    Numba checks nothing itself: a damaged file would stop every start, or be run.
    """
    listing = folder / CHECKSUMS_FILE
    recorded = listing.read_text(errors="replace").splitlines() if listing.exists() else []
    for file, checksum in checksums(folder).items():
        if checksum not in recorded:
            file.unlink()


def cache_folder() -> Path:
    """Return a folder that is named after all of this package's source.

    Numba tells processors and its own versions apart, but would miss a change in a function that is called.
    """
    source_files = sorted(Path(__file__).parent.rglob("*.py"))
    sources = b"".join(file.read_bytes() for file in source_files)
    digest = hashlib.sha256(sources + str(numba.config.BOUNDSCHECK).encode()).hexdigest()[:16]
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("nmtserve")
    return Path(root, f"decoder-{digest}")
