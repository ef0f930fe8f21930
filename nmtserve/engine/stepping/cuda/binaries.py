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
from nmtserve.engine.stepping.model.variables import UnsupportedModel

COMPILER = sys.executable, "-I", "-m", "nmtserve.engine.stepping.cuda.compiler"


class Binary(Struct, frozen=True):
    """A compiled kernel, with what it takes to launch it."""

    code: bytes
    function: str
    parameters: list[str]  # the pointers' names, in order
    shared_bytes: int


def compiler_version() -> str:
    try:
        return version("triton")
    except PackageNotFoundError:
        raise UnsupportedModel("its compiler is missing: pip install 'nmtserve[gpu]'") from None


def binaries_for(variants: Collection[Variant], capability: int) -> dict[Variant, Binary]:
    """Return each variant's binary from the cache, after compiling those that it lacks."""
    folder = cache_folder() / f"triton-{compiler_version()}-sm{capability}"
    files = {variant: folder / file_name(variant) for variant in variants}
    binaries = {}
    for variant, file in files.items():
        if binary := read_binary(file):
            binaries[variant] = binary

    missing = [variant for variant in files if variant not in binaries]
    if missing:
        for variant, binary in zip(missing, compile_variants(missing, capability), strict=True):
            binaries[variant] = binary
            write_binary(files[variant], binary)
    return binaries


def file_name(variant: Variant) -> str:
    return hashlib.sha256(repr(variant).encode()).hexdigest()[:32]


def write_binary(file: Path, binary: Binary) -> None:
    with suppress(OSError):  # a cache that cannot be written only makes the next start slower
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(gzip.compress(msgspec.msgpack.encode(binary)))


def read_binary(file: Path) -> Binary | None:
    """Return a cached binary, or None if its file is missing, or by gzip's checksum damaged or half written."""
    try:
        return msgspec.msgpack.decode(gzip.decompress(file.read_bytes()), type=Binary)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError):
        return None


def compile_variants(variants: list[Variant], capability: int) -> list[Binary]:
    """Run the compiler's process, and return the binaries in the variants' order."""
    environment = os.environ | {"TRITON_INTERPRET": "0"}
    request = pickle.dumps((variants, capability))
    compiler = subprocess.run(COMPILER, input=request, env=environment, capture_output=True)
    if compiler.returncode:
        last_line = compiler.stderr.decode(errors="replace").strip().split("\n")[-1]
        raise UnsupportedModel(f"its kernels do not compile for compute capability {capability / 10} ({last_line})")
    return msgspec.msgpack.decode(compiler.stdout, type=list[Binary])
