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

PTRACE_TRACEME = 0
PTRACE_DETACH = 17

# The fields `startstack` and `env_start` of /proc/PID/stat, counted from after the program's name.
STACK_FIELD = 25
ENVIRONMENT_FIELD = 47

POINTER = struct.Struct("P")
PLACEHOLDER = "--(hidden)"
VARIABLE = "NMTSERVE_HIDDEN_{}"


def ptrace(request: int, pid: int) -> None:
    if ctypes.CDLL(None, use_errno=True).ptrace(request, pid, None, None):
        raise OSError(ctypes.get_errno(), "ptrace is not allowed")


def start_with_secrets(
    command: Sequence[str], secrets: Sequence[str], env: dict[str, str], preexec_fn: Callable[[], None], **options: Any
) -> subprocess.Popen[bytes] | None:
    """Start the command with the secrets as its last arguments. The options are those of `Popen`.

    Return None where the system forbids a parent to trace its child.
    """
    variables = {VARIABLE.format(number): secret for number, secret in enumerate(secrets)}
    visible_command = [*command, *(PLACEHOLDER for _ in secrets)]

    def stop_at_exec() -> None:
        preexec_fn()
        ptrace(PTRACE_TRACEME, 0)

    try:
        process = subprocess.Popen(visible_command, env=env | variables, preexec_fn=stop_at_exec, **options)
    except subprocess.SubprocessError:
        return None

    try:
        os.waitpid(process.pid, 0)  # until it stops
        point_arguments_at_variables(process.pid, list(variables))
        ptrace(PTRACE_DETACH, process.pid)
    except (OSError, ValueError):
        process.kill()
        process.wait()
        return None
    return process


def point_arguments_at_variables(pid: int, names: Sequence[str]) -> None:
    """Point the last entries of a stopped process's `argv` at the values of these environment variables."""
    proc = Path("/proc", str(pid))
    _, _, after_program_name = (proc / "stat").read_bytes().rpartition(b")")
    fields = after_program_name.split()
    stack_address = int(fields[STACK_FIELD])
    environment_address = int(fields[ENVIRONMENT_FIELD])
    environment = (proc / "environ").read_bytes()

    with (proc / "mem").open("r+b", buffering=0) as memory:
        # The stack starts with `argc`, and `argv` follows. A script's count includes its interpreter's arguments.
        memory.seek(stack_address)
        [argument_count] = POINTER.unpack(memory.read(POINTER.size))
        argv_address = stack_address + POINTER.size
        for index, name in enumerate(names, start=argument_count - len(names)):
            value_address = environment_address + value_offset(environment, name)
            memory.seek(argv_address + index * POINTER.size)
            memory.write(POINTER.pack(value_address))


def value_offset(environment: bytes, name: str) -> int:
    """Return where a variable's value starts, in a block of `NAME=value` strings that each end with NUL."""
    key = f"{name}=".encode()
    variable_offset = (b"\0" + environment).index(b"\0" + key)
    return variable_offset + len(key)
