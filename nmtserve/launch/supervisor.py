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

from nmtserve.launch.command import TritonOptions, prepare, restrictions
from nmtserve.launch.lifetime import die_with_parent
from nmtserve.launch.secret_arguments import start_with_secrets

FINISH, ABANDON = (signal.SIGTERM, signal.SIGINT), signal.SIGHUP
SIGNALS = {*FINISH, ABANDON, signal.SIGCHLD}
DRAIN_SECONDS = 600
IDLE_SECONDS, IDLE_CPU_SECONDS = 2.5, 0.1
FIRST_PAUSE, LONGEST_PAUSE, STABLE_SECONDS = 0.5, 30.0, 60.0
# Without a GPU, Triton reports its absence. A model names the driver's own errors, which are news.
ROUTINE_OUTPUT = re.compile(rb"(?i)cuda(?!_error_)|nvml|dcgm|^signal \(|^\s*$")


def supervise(options: TritonOptions) -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    if options.embedded:
        threading.Thread(target=abandon_when_parent_ends, daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="nmtserve-") as scratch:
        command, environment = prepare(options, Path(scratch))
        command.append(f"--exit-timeout-secs={DRAIN_SECONDS}")
        load, pause = ["--load-model=*"], FIRST_PAUSE
        while True:
            started = time.monotonic()
            triton = start(command + load, environment, options)
            try:
                if wait_for_stop(triton):
                    return
            finally:
                clear_away(triton, Path(scratch).name)
            pause = FIRST_PAUSE if time.monotonic() - started > STABLE_SECONDS else pause
            print(f"Triton ended with status {triton.returncode}; starting it again in {pause:g} s.", file=sys.stderr)
            if signal.sigtimedwait({*FINISH, ABANDON}, pause):
                return
            pause = min(2 * pause, LONGEST_PAUSE)
            # The frontend knows which models an operator has unloaded, and loads the others.
            load = [] if options.embedded else load


def start(command: list[str], environment: dict[str, str], options: TritonOptions) -> subprocess.Popen[bytes]:
    how: dict[str, Any] = {
        "env": environment,
        "cwd": "/",  # a model process crashes in a folder whose name is not ASCII
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE if options.embedded else None,
        "stderr": subprocess.STDOUT,
        "start_new_session": True,
        "preexec_fn": die_with_parent,
    }
    if not (triton := start_with_secrets(command, restrictions(options.secret), **how)):
        print("This system forbids ptrace, so its other users can read Triton's key in /proc.", file=sys.stderr)
        triton = subprocess.Popen(command + restrictions(options.secret), **how)
    if triton.stdout:
        threading.Thread(target=relay_errors, args=[triton.stdout], daemon=True).start()
    return triton


def wait_for_stop(triton: subprocess.Popen[bytes]) -> bool:
    """False if Triton ended by itself."""
    while (number := signal.sigwait(SIGNALS)) == signal.SIGCHLD:
        if triton.poll() is not None:
            return False
    if number != ABANDON:
        triton.terminate()
        # Once a model has crashed or failed to load, Triton waits out its whole timeout with nothing to do.
        used = cpu_seconds(triton)
        while not signal.sigtimedwait(SIGNALS, IDLE_SECONDS):  # its end, or a second signal
            before, used = used, cpu_seconds(triton)
            if abs(used - before) < IDLE_CPU_SECONDS:
                break
    return True


def cpu_seconds(triton: subprocess.Popen[bytes]) -> float:
    total = 0.0
    for model_process in psutil.Process(triton.pid).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(model_process.cpu_times()[:2])
    return total


def abandon_when_parent_ends() -> None:
    """The parent holds the other end of standard input, until it exits or is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), ABANDON)


def clear_away(triton: subprocess.Popen[bytes], memory_prefix: str) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(triton.pid, signal.SIGKILL)
    triton.wait()
    for leftover in Path("/dev/shm").glob(f"{memory_prefix}*"):
        leftover.unlink(missing_ok=True)


def relay_errors(lines: Iterable[bytes]) -> None:
    for line in lines:
        if not ROUTINE_OUTPUT.search(line):
            os.write(sys.stderr.fileno(), b"triton: " + line)
