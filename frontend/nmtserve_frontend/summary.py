"""What the server says once its models have loaded."""

import asyncio
import socket
import sys

from nmtserve_frontend.cluster.cluster import Cluster
from nmtserve_frontend.options import FrontendOptions

TICK_SECONDS = 0.05
PATIENCE_SECONDS = 10
PAIRS_SHOWN = 6


async def announce(options: FrontendOptions, cluster: Cluster, listener: socket.socket) -> None:
    ticks = 0
    while cluster.view.error or any(model.state == "loading" for model in cluster.view.models.values()):
        await asyncio.sleep(TICK_SECONDS)
        ticks += 1
        if ticks == PATIENCE_SECONDS / TICK_SECONDS:
            print(f"Waiting for Triton at {', '.join(options.triton_urls)} to load its models.", file=sys.stderr)

    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    lines = [f"nmtserve is at {url}, and Triton at {', '.join(options.triton_urls)}"]
    for name, model in cluster.view.models.items():
        if model.state == "ready" and (loaded := model.description):
            pairs = [f"{source}-{target}" for source, target in loaded.pairs]
            shown = ", ".join(pairs) if len(pairs) <= PAIRS_SHOWN else f"{len(pairs):,} pairs"
            how = f"{loaded.engine} engine, {loaded.device}, {loaded.compute_type}, {loaded.replicas} replicas"
            lines.append(f"  {name}: {shown} ({how})")
            if loaded.obstacle:
                lines.append(f"    The faster stepping engine cannot run it: {loaded.obstacle}.")
        else:
            lines.append(f"  {cluster.view.not_served(name)}")
    advice = (model.description.advice for model in cluster.view.models.values() if model.description)
    lines += [f"Serving on the CPU, as {line}" for line in set(advice) if line]
    key = " -H 'Authorization: Bearer YOUR_KEY'" if options.api_keys else ""
    lines += ["Try:", f"""  curl {url}/translate{key} -d '{{"src": [{{"text": "The door is open."}}]}}'"""]
    print("\n".join(lines), flush=True)
