"""A program that compiles kernels. It needs no GPU, no PyTorch and no C compiler.

It reads a pickle of variants and a compute capability, and writes their binaries.
"""

import os
import pickle
import pkgutil
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import msgspec
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from nmtserve.contract.cores import count_cores
from nmtserve.engine.driver import WARP
from nmtserve.engine.stepping.cuda import kernels
from nmtserve.engine.stepping.cuda.binaries import Binary
from nmtserve.engine.stepping.cuda.graphs import SCRATCH_POINTERS
from nmtserve.engine.stepping.cuda.launch import Variant

ALIGNED = [["tt.divisibility", 16]]  # tells the compiler that a pointer is a multiple of 16


def find_kernel(name: str) -> Any:
    """Import a kernel by a name such as "attention.attend"."""
    return pkgutil.resolve_name(f"{kernels.__name__}.{name}")


def compile_variant(capability: int, variant: Variant) -> Binary:
    kernel = find_kernel(variant.kernel)
    pointers = dict(variant.pointers)
    source = ASTSource(
        kernel,
        signature={name: pointers.get(name, "constexpr") for name in kernel.arg_names},
        constexprs=dict(variant.constants),
        attrs={(index,): ALIGNED for index, name in enumerate(kernel.arg_names) if name in pointers},
    )
    options = {"num_warps": variant.warps, "num_stages": variant.stages}
    result = triton.compile(source, GPUTarget("cuda", capability, WARP), options)
    if result.metadata.global_scratch_size or result.metadata.profile_scratch_size:
        raise ValueError(f"{variant.kernel} wants scratch memory")

    parameters = [name for name in kernel.arg_names if name in pointers]
    check_signature(result.asm["ptx"], len(parameters) + len(SCRATCH_POINTERS), variant)
    return Binary(
        code=result.asm["cubin"],
        function=result.metadata.name,
        parameters=parameters,
        shared_bytes=result.metadata.shared,
    )


def check_signature(ptx: str, pointer_count: int, variant: Variant) -> None:
    """Refuse a kernel that cannot be launched as we launch them, as that changes between the compiler's releases."""
    # The header reads like ".entry attend(.param .u64 attend_param_0, ...) .reqntid 64 {".
    _, _, entry = ptx.partition(".entry")
    header, _, _ = entry.partition("{")
    parameter_types = re.findall(r"\.param (\S+)", header)
    thread_counts = re.findall(r"\.reqntid (\d+)", header)
    if parameter_types != [".u64"] * pointer_count or thread_counts != [str(WARP * variant.warps)]:
        raise ValueError(f"{variant.kernel} takes other parameters or threads than expected")


def main() -> None:
    variants, capability = pickle.load(sys.stdin.buffer)
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(count_cores()) as threads:
        os.environ["TRITON_CACHE_DIR"] = cache  # the caller keeps what it needs
        for variant in variants:
            _ = find_kernel(variant.kernel).cache_key  # reads its source, which threads must not do at once
        with redirect_stdout(sys.stderr):
            binaries = list(threads.map(partial(compile_variant, capability), variants))
    sys.stdout.buffer.write(msgspec.msgpack.encode(binaries))


if __name__ == "__main__":
    main()
