"""Starts a program with arguments that other users cannot read.

Triton takes its key on the command line only, and /proc shows every command line to everyone. So the real arguments
travel in the environment, which only their owner can read. The new process is held before its first instruction, and
its `argv` is pointed at them. /proc goes on showing the placeholders.
"""

import ctypes
import os
import struct
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

PTRACE_TRACEME, PTRACE_DETACH = 0, 17
# In /proc/PID/stat, counted from after the program's name.
STACK_FIELD, ENVIRONMENT_FIELD = 25, 47
POINTER = struct.Struct("P")
PLACEHOLDER = "--(hidden)"
VARIABLE = "NMTSERVE_HIDDEN_{}"


def ptrace(request: int, pid: int) -> None:
    if ctypes.CDLL(None, use_errno=True).ptrace(request, pid, None, None):
        raise OSError(ctypes.get_errno(), "ptrace is not allowed")


def start_with_secrets(
    command: Sequence[str], secrets: Sequence[str], env: dict[str, str], preexec_fn: Callable[[], None], **options: Any
) -> subprocess.Popen[bytes] | None:
    """None where the system forbids a parent to trace its child."""
    variables = {VARIABLE.format(number): secret for number, secret in enumerate(secrets)}

    def hold() -> None:
        preexec_fn()
        ptrace(PTRACE_TRACEME, 0)

    try:
        process = subprocess.Popen(
            [*command, *[PLACEHOLDER] * len(secrets)], env=env | variables, preexec_fn=hold, **options
        )
    except subprocess.SubprocessError:
        return None
    try:
        os.waitpid(process.pid, 0)  # until it stops
        point_arguments(process.pid, [*variables])
        ptrace(PTRACE_DETACH, process.pid)
    except (OSError, ValueError):
        process.kill()
        process.wait()
        return None
    return process


def point_arguments(pid: int, variables: Sequence[str]) -> None:
    folder = Path("/proc", str(pid))
    fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
    stack, environment_start = int(fields[STACK_FIELD]), int(fields[ENVIRONMENT_FIELD])
    environment = b"\0" + (folder / "environ").read_bytes()
    with (folder / "mem").open("r+b", buffering=0) as memory:
        memory.seek(stack)  # which starts with the count of arguments; a script has its interpreter's too
        [count] = POINTER.unpack(memory.read(POINTER.size))
        for index, name in enumerate(variables, count - len(variables)):
            value = environment_start + environment.index(f"\0{name}=".encode()) + len(name) + 1
            memory.seek(stack + POINTER.size * (1 + index))
            memory.write(POINTER.pack(value))
