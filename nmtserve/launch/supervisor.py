"""Keeps one Triton running until told to stop, and leaves nothing of it behind."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import psutil

from nmtserve.launch.command import TritonOptions, key_arguments, triton_command
from nmtserve.launch.environment import triton_environment
from nmtserve.launch.lifetime import die_with_parent
from nmtserve.launch.model_python import model_python
from nmtserve.launch.secret_arguments import start_with_secrets

DRAIN_SIGNALS = {signal.SIGTERM, signal.SIGINT}  # Triton may finish its requests
ABANDON_SIGNAL = signal.SIGHUP  # it is killed at once
STOP_SIGNALS = {*DRAIN_SIGNALS, ABANDON_SIGNAL}
AWAITED_SIGNALS = {*STOP_SIGNALS, signal.SIGCHLD}

# A draining Triton is idle if its models use less than that much CPU in that much time.
IDLE_CPU_SECONDS = 0.1
IDLE_SECONDS = 2.5

# The pause before a restart doubles, until Triton has run long enough to count as stable.
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30.0
STABLE_SECONDS = 60.0

# Without a GPU, Triton reports its absence. A model names the driver's own errors (CUDA_ERROR_...), which are news.
NO_GPU_NOTICE = rb"cuda(?!_error_)|nvml|dcgm"  # CUDA driver version is insufficient
SIGNAL_NOTICE = rb"^signal \("  # Signal (15) received.
BLANK_LINE = rb"^\s*$"
ROUTINE_OUTPUT = re.compile(b"|".join([NO_GPU_NOTICE, SIGNAL_NOTICE, BLANK_LINE]), re.IGNORECASE)


def supervise(options: TritonOptions) -> None:
    """Run Triton, and restart it whenever it ends, until a signal says to stop."""
    signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED_SIGNALS)
    if options.embedded:
        threading.Thread(target=abandon_when_parent_ends, daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="nmtserve-") as folder:
        scratch = Path(folder)
        python = model_python()
        environment = triton_environment(python, scratch)
        command = triton_command(options, python, scratch)
        keep_running(command, environment, options, shared_memory_prefix=scratch.name)


def keep_running(
    command: list[str], environment: dict[str, str], options: TritonOptions, shared_memory_prefix: str
) -> None:
    load_arguments = ["--load-model=*"]
    pause = FIRST_PAUSE_SECONDS
    while True:
        started = time.monotonic()
        triton = start_triton(command + load_arguments, environment, options)
        try:
            stop_signal = wait_for_stop_signal(triton)
            if stop_signal in DRAIN_SIGNALS:
                drain(triton)
        finally:
            kill_and_clean_up(triton, shared_memory_prefix)
        if stop_signal is not None:
            return

        if time.monotonic() - started > STABLE_SECONDS:
            pause = FIRST_PAUSE_SECONDS
        print(f"Triton ended with status {triton.returncode}; starting it again in {pause:g} s.", file=sys.stderr)
        if signal.sigtimedwait(STOP_SIGNALS, pause):
            return
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        if options.embedded:
            load_arguments = []  # the frontend knows which models an operator has unloaded, and loads the others


def start_triton(command: list[str], environment: dict[str, str], options: TritonOptions) -> subprocess.Popen[bytes]:
    """Start Triton with its key, which is hidden from other users where the system allows."""
    popen_options: dict[str, Any] = {
        "env": environment,
        "cwd": "/",  # a model process crashes in a folder whose name is not ASCII
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE if options.embedded else None,
        "stderr": subprocess.STDOUT,
        "start_new_session": True,
        "preexec_fn": die_with_parent,
    }
    secret_arguments = key_arguments(options.secret)
    triton = start_with_secrets(command, secret_arguments, **popen_options)
    if triton is None:
        print("This system forbids ptrace, so its other users can read Triton's key in /proc.", file=sys.stderr)
        triton = subprocess.Popen(command + secret_arguments, **popen_options)
    if triton.stdout:
        threading.Thread(target=relay_errors, args=[triton.stdout], daemon=True).start()
    return triton


def wait_for_stop_signal(triton: subprocess.Popen[bytes]) -> int | None:
    """Wait for a signal to stop, and return it. Return None if Triton ends by itself first."""
    while True:
        received = signal.sigwait(AWAITED_SIGNALS)
        if received != signal.SIGCHLD:
            return received
        if triton.poll() is not None:
            return None


def drain(triton: subprocess.Popen[bytes]) -> None:
    """Tell Triton to stop, and wait until it ends, its models are idle, or a second signal comes."""
    triton.terminate()
    # Once a model has crashed or failed to load, Triton waits out its whole timeout with nothing to do.
    used_before = models_cpu_seconds(triton)
    while not signal.sigtimedwait(AWAITED_SIGNALS, IDLE_SECONDS):
        used = models_cpu_seconds(triton)
        if abs(used - used_before) < IDLE_CPU_SECONDS:
            return
        used_before = used


def models_cpu_seconds(triton: subprocess.Popen[bytes]) -> float:
    """Return the CPU time that Triton's living model processes have used."""
    total = 0.0
    for model_process in psutil.Process(triton.pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            times = model_process.cpu_times()
            total += times.user + times.system
    return total


def abandon_when_parent_ends() -> None:
    """Wait for the end of standard input, which the parent holds until it exits or is killed, and then give up."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), ABANDON_SIGNAL)


def kill_and_clean_up(triton: subprocess.Popen[bytes], shared_memory_prefix: str) -> None:
    """Kill whatever is left of Triton's process group, and remove its shared memory."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(triton.pid, signal.SIGKILL)
    triton.wait()
    for leftover in Path("/dev/shm").glob(f"{shared_memory_prefix}*"):
        leftover.unlink(missing_ok=True)


def relay_errors(lines: Iterable[bytes]) -> None:
    """Copy Triton's output to standard error, apart from its routine lines."""
    for line in lines:
        if not ROUTINE_OUTPUT.search(line):
            os.write(sys.stderr.fileno(), b"triton: " + line)
