"""How Numba compiles this package, and where the machine code is kept between starts."""

import fcntl
import hashlib
import os
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.core.caching import UserProvidedCacheLocator

# Nothing here allocates, so arrays need no reference counts.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
CODE, CHECKSUMS = "code", "checksums"  # in the cache's folder


class AnyInstallation(UserProvidedCacheLocator):  # type: ignore[misc]
    """Numba would file the code by its source's path. Where that is not ASCII, each start reaches it by a new link."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return CODE


def compiled[F: Callable[..., Any]](function: F) -> F:
    """For a function that only compiled code calls."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **OPTIONS)(function))


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Likewise, for one that does less work than it takes to pass it a tuple of arrays."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)(function))


def entry_point[F: Callable[..., Any]](function: F, *examples: Any, nogil: bool = False) -> F:
    """Return the function compiled for arguments of these types, for Python to call."""
    return cast(F, compile_once(function, tuple(map(numba.typeof, examples)), nogil))


@cache
def compile_once(function: Callable[..., Any], signature: tuple[Any, ...], nogil: bool) -> Any:
    dispatcher = numba.njit(nogil=nogil, **OPTIONS)(function)
    # A cache that cannot be written only makes the next start slower.
    with suppress(OSError, RuntimeError), ExitStack() as stack:
        folder = cache_folder()
        folder.mkdir(parents=True, exist_ok=True)
        fcntl.flock(stack.enter_context((folder / "lock").open("w")), fcntl.LOCK_EX)  # of several models, one compiles
        discard_damaged_files(folder)
        for name, value in ("CACHE_DIR", str(folder)), ("CACHE_LOCATOR_CLASSES", f"{__name__}.AnyInstallation"):
            stack.callback(setattr, numba.config, name, getattr(numba.config, name))
            setattr(numba.config, name, value)
        dispatcher.enable_caching()
        dispatcher.compile(signature)
        record_checksums(folder)
    return dispatcher.compile(signature)


def checksums(folder: Path) -> dict[Path, str]:
    return {file: f"{file.name} {zlib.crc32(file.read_bytes())}" for file in (folder / CODE).glob("*")}


def record_checksums(folder: Path) -> None:
    (folder / CHECKSUMS).write_text("\n".join(checksums(folder).values()))


def discard_damaged_files(folder: Path) -> None:
    """Numba checks nothing: a damaged file would stop every start, or be run. It compiles what is missing again."""
    record = folder / CHECKSUMS
    known = record.read_text(errors="replace").splitlines() if record.exists() else []
    for file, checksum in checksums(folder).items():
        if checksum not in known:
            file.unlink()


def cache_folder() -> Path:
    """Numba tells processors and its own versions apart, but would miss a change in a function that is called."""
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    name = hashlib.sha256(sources + str(numba.config.BOUNDSCHECK).encode()).hexdigest()[:16]
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("nmtserve"), f"decoder-{name}")
