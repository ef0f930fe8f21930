"""Runs the app: the start-up summary, and a shutdown that finishes what was accepted."""

import asyncio
import logging
import resource
import signal
import socket
import sys
from typing import Any

import uvloop
from sanic import Sanic

from nmtserve_frontend.app import create_app
from nmtserve_frontend.core.service import Service
from nmtserve_frontend.options import FrontendOptions

DRAIN_SECONDS = {signal.SIGTERM: 600.0, signal.SIGINT: 1.0}
TICK_SECONDS = 0.05
PATIENCE_SECONDS = 10
PAIRS_SHOWN = 6


def run(options: FrontendOptions, listener: socket.socket) -> signal.Signals:
    """Returns SIGTERM after an orderly stop, and SIGINT after a hurried one."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S")
    logging.getLogger("nmtserve").setLevel(logging.INFO)
    logging.getLogger("sanic").setLevel(logging.CRITICAL)  # its messages quote URLs, and so users' text
    # Each waiting request holds two sockets, and the usual limit of 1,024 would be met before the queue's.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    return uvloop.run(serve(create_app(options), listener))


async def serve(app: Sanic[Any, Any], listener: socket.socket) -> signal.Signals:
    loop = asyncio.get_running_loop()
    signals: asyncio.Queue[signal.Signals] = asyncio.Queue()
    for number in DRAIN_SECONDS:
        loop.add_signal_handler(number, signals.put_nowait, number)
    server = await app.create_server(
        sock=listener, backlog=4096, access_log=False, asyncio_server_kwargs={"start_serving": False}
    )
    assert server
    await server.startup()
    background = [asyncio.create_task(work) for work in (app.ctx.service.cluster.run(), announce(app, listener))]
    await server.start_serving()

    received = await signals.get()
    deadline = DRAIN_SECONDS[received] + loop.time()
    server.close()
    while server.connections and loop.time() < deadline and signals.empty():  # a second signal ends the wait
        for connection in [*server.connections]:
            connection.close_if_idle()
        await asyncio.sleep(TICK_SECONDS)
    for connection in [*server.connections]:
        connection.abort()
    await asyncio.sleep(TICK_SECONDS)  # for their work to be called off
    for task in background:
        task.cancel()
    await asyncio.wait(background)
    return received if signals.empty() else signal.SIGINT


async def announce(app: Sanic[Any, Any], listener: socket.socket) -> None:
    options: FrontendOptions = app.ctx.options
    service: Service = app.ctx.service
    ticks = 0
    while service.cluster.error or any(model.state == "loading" for model in service.cluster.models.values()):
        await asyncio.sleep(TICK_SECONDS)
        ticks += 1
        if ticks == PATIENCE_SECONDS / TICK_SECONDS:
            print(f"Waiting for Triton at {', '.join(options.triton_urls)} to load its models.", file=sys.stderr)

    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    lines = [f"nmtserve is at {url}, and Triton at {', '.join(options.triton_urls)}"]
    for name, model in service.cluster.models.items():
        if model.state == "ready" and (loaded := model.description):
            pairs = [f"{source}-{target}" for source, target in loaded.pairs]
            shown = ", ".join(pairs) if len(pairs) <= PAIRS_SHOWN else f"{len(pairs):,} pairs"
            how = f"{loaded.engine} engine, {loaded.device}, {loaded.compute_type}, {loaded.replicas} replicas"
            lines.append(f"  {name}: {shown} ({how})")
            if loaded.obstacle:
                lines.append(f"    The faster stepping engine cannot run it: {loaded.obstacle}.")
        else:
            lines.append(f"  {service.cluster.not_served(name)}")
    key = " -H 'Authorization: Bearer YOUR_KEY'" if options.api_keys else ""
    lines += ["Try:", f"""  curl {url}/translate{key} -d '{{"src": [{{"text": "The door is open."}}]}}'"""]
    print("\n".join(lines), flush=True)
