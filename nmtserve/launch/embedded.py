"""Triton under `nmtserve serve`. Its supervisor is a process of its own, which clears up even if this one is killed."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nmtserve.launch.command import TritonOptions

RESTART_SECONDS = 2


@contextmanager
def embedded_triton(options: TritonOptions) -> Iterator[Callable[[], None]]:
    """Keep Triton's supervisor running during the block.

    Yield a function that lets Triton finish what its own clients have sent, and waits for its end.
    """
    supervisor = start_supervisor(options)
    stopping = threading.Event()

    def keep_running() -> None:
        nonlocal supervisor
        while not stopping.wait(RESTART_SECONDS):
            if supervisor.poll() is not None:
                supervisor = start_supervisor(options)

    watchdog = threading.Thread(target=keep_running, daemon=True)
    watchdog.start()

    def drain() -> None:
        stopping.set()
        supervisor.terminate()
        supervisor.wait()

    try:
        yield drain
    finally:
        stopping.set()
        watchdog.join()
        supervisor.communicate()  # closing its input ends it at once


def start_supervisor(options: TritonOptions) -> subprocess.Popen[bytes]:
    nmtserve_triton = [sys.executable, "-m", "nmtserve", "triton"]
    arguments = [
        "--embedded",
        f"--model-repository={options.repository}",
        f"--triton-host={options.host}",
        f"--triton-http-port={options.http_port}",
        f"--triton-grpc-port={options.grpc_port}",
        f"--triton-metrics-port={options.metrics_port}",
    ]
    return subprocess.Popen(
        nmtserve_triton + arguments,
        stdin=subprocess.PIPE,
        env=os.environ | {"NMTSERVE_ADMIN_KEY": options.secret},
        cwd="/",  # `-m` imports from the working directory
        start_new_session=True,  # Ctrl-C reaches the frontend alone
    )
