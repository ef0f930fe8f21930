"""Compiled kernels, which are kept between starts. The compiler runs in a process of its own, as it is large."""

import gzip
import hashlib
import os
import pickle
import subprocess
import sys
import zlib
from collections.abc import Collection
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import msgspec
from msgspec import Struct

from nmtserve.engine.stepping.cuda.launch import Variant
from nmtserve.engine.stepping.jit import cache_folder
from nmtserve.engine.stepping.model.variables import Unsupported

COMPILER = sys.executable, "-I", "-m", "nmtserve.engine.stepping.cuda.compiler"


class Binary(Struct, frozen=True):
    code: bytes
    function: str
    parameters: list[str]  # the pointers' names, in order
    shared_bytes: int


def compiler_version() -> str:
    try:
        return version("triton")
    except PackageNotFoundError:
        raise Unsupported("its compiler is missing: pip install 'nmtserve[gpu]'") from None


def binaries_for(variants: Collection[Variant], capability: int) -> dict[Variant, Binary]:
    folder = cache_folder() / f"triton-{compiler_version()}-sm{capability}"
    files = {variant: folder / hashlib.sha256(repr(variant).encode()).hexdigest()[:32] for variant in variants}
    binaries = {variant: binary for variant, file in files.items() if (binary := read_binary(file))}
    if missing := [variant for variant in files if variant not in binaries]:
        binaries.update(zip(missing, compile_variants(missing, capability), strict=True))
        with suppress(OSError):  # a cache that cannot be written only makes the next start slower
            folder.mkdir(parents=True, exist_ok=True)
            for variant in missing:
                files[variant].write_bytes(gzip.compress(msgspec.msgpack.encode(binaries[variant])))
    return binaries


def read_binary(file: Path) -> Binary | None:
    """Return None for a file that is missing, or by its checksum is damaged or half written."""
    try:
        return msgspec.msgpack.decode(gzip.decompress(file.read_bytes()), type=Binary)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError):
        return None


def compile_variants(variants: list[Variant], capability: int) -> list[Binary]:
    environment = os.environ | {"TRITON_INTERPRET": "0"}
    request = pickle.dumps((variants, capability))
    compiler = subprocess.run(COMPILER, input=request, env=environment, capture_output=True)
    if compiler.returncode:
        cause = compiler.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unsupported(f"its kernels do not compile for compute capability {capability / 10} ({cause})")
    return msgspec.msgpack.decode(compiler.stdout, type=list[Binary])
