"""What the server says once its models have loaded."""

import asyncio
import socket
import sys

from nmtserve.contract.replies import Description
from nmtserve_frontend.cluster.cluster import Cluster
from nmtserve_frontend.cluster.state import TritonStatus
from nmtserve_frontend.options import FrontendOptions

TICK_SECONDS = 0.05
PATIENCE_SECONDS = 10
PAIRS_SHOWN = 6
LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}
EXAMPLE_BODY = '{"src": [{"text": "The door is open."}]}'


async def announce(options: FrontendOptions, cluster: Cluster, listener: socket.socket) -> None:
    """Wait for the models, and print the server's address, what it serves, and a command to try."""
    triton_urls = ", ".join(options.triton_urls)
    ticks = 0
    while cluster.status.is_starting:
        await asyncio.sleep(TICK_SECONDS)
        ticks += 1
        if ticks == PATIENCE_SECONDS / TICK_SECONDS:
            print(f"Waiting for Triton at {triton_urls} to load its models.", file=sys.stderr)

    url = url_of(listener)
    key_option = " -H 'Authorization: Bearer YOUR_KEY'" if options.api_keys else ""
    lines = [
        f"nmtserve is at {url}, and Triton at {triton_urls}",
        *describe_models(cluster.status),
        "Try:",
        f"  curl {url}/translate{key_option} -d '{EXAMPLE_BODY}'",
    ]
    print("\n".join(lines), flush=True)


def url_of(listener: socket.socket) -> str:
    """Return a URL at which a client on this machine reaches the socket."""
    host, port, *_ = listener.getsockname()
    host = LOOPBACK_FOR_WILDCARD.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def describe_models(status: TritonStatus) -> list[str]:
    """Return a line or two for each model, and then any advice on using the GPU."""
    lines = []
    for name, model in status.models.items():
        if model.state == "ready" and model.description:
            lines += describe_ready_model(name, model.description)
        else:
            lines.append(f"  {status.not_served(name)}")

    all_advice = {model.description.advice for model in status.models.values() if model.description}
    return lines + [f"Serving on the CPU, as {advice}" for advice in all_advice if advice]


def describe_ready_model(name: str, model: Description) -> list[str]:
    pairs = [f"{source}-{target}" for source, target in model.pairs]
    languages = ", ".join(pairs) if len(pairs) <= PAIRS_SHOWN else f"{len(pairs):,} pairs"
    runtime = f"{model.engine} engine, {model.device}, {model.compute_type}, {model.replicas} replicas"
    lines = [f"  {name}: {languages} ({runtime})"]
    if model.obstacle:
        lines.append(f"    The faster stepping engine cannot run it: {model.obstacle}.")
    return lines
