"""Runs the app in one process or several, with a shutdown that finishes what was accepted."""

import asyncio
import gc
import logging
import resource
import signal
import socket
from collections.abc import Coroutine, Iterable
from functools import partial
from typing import Any

import uvloop
from sanic import Sanic
from sanic.server import AsyncioServer

from nmtserve.contract.channel import Channel
from nmtserve_frontend.app import create_app
from nmtserve_frontend.cluster.cluster import Cluster
from nmtserve_frontend.cluster.manager import Manager
from nmtserve_frontend.load import LoadWatcher
from nmtserve_frontend.options import FrontendOptions
from nmtserve_frontend.processes import Followers, Leader
from nmtserve_frontend.summary import announce

DRAIN_SECONDS = {signal.SIGTERM: 600.0, signal.SIGINT: 1.0}
TICK_SECONDS = 0.05
CLEANUP_SECONDS = 2  # for cancelled background tasks
BACKLOG = 4096


def run(options: FrontendOptions, listener: socket.socket) -> signal.Signals:
    """Serve as the first process. Return SIGTERM after an orderly stop, and SIGINT after a hurried one."""
    set_up_process()
    return uvloop.run(serve_as_leader(options, listener))


def follow() -> None:
    """Serve as a further process, whose standard input is its channel to the first."""
    set_up_process()
    uvloop.run(serve_as_follower())


def set_up_process() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S")
    logging.getLogger("nmtserve").setLevel(logging.INFO)
    logging.getLogger("sanic").setLevel(logging.CRITICAL)  # its messages quote URLs, and so users' text

    # Each waiting request holds two sockets, and the usual limit of 1,024 would be met before the queue's.
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    gc.freeze()


async def serve_as_leader(options: FrontendOptions, listener: socket.socket) -> signal.Signals:
    cluster = Cluster(options.triton_secret)
    followers = Followers(options, listener, cluster)
    manager = Manager(options.triton_urls, cluster, on_change=followers.publish_statuses)
    return await serve(
        create_app(options, cluster, manager),
        listener,
        background_work=[manager.run(), followers.run(manager), announce(options, cluster, listener)],
        load=LoadWatcher(on_busy=followers.add_spare),
        followers=followers,
    )


async def serve_as_follower() -> None:
    channel = await Channel.to_parent()
    messages = channel.messages()
    options, descriptor, statuses = await anext(messages)
    cluster = Cluster(options.triton_secret)
    leader = Leader(channel, cluster)
    await leader.adopt_statuses(statuses)

    async def stop_with_leader() -> None:
        await leader.listen(messages)
        signal.raise_signal(signal.SIGINT)

    on_idle = partial(signal.raise_signal, signal.SIGTERM) if options.is_spare else None
    await serve(
        create_app(options, cluster, leader),
        socket.socket(fileno=descriptor),
        background_work=[stop_with_leader()],
        load=LoadWatcher(on_busy=leader.report_busy, on_idle=on_idle),
    )
    await asyncio.gather(*[cluster.drop(url) for url in cluster.replicas])


async def serve(
    app: Sanic[Any, Any],
    listener: socket.socket,
    background_work: Iterable[Coroutine[Any, Any, None]],
    load: LoadWatcher,
    followers: Followers | None = None,
) -> signal.Signals:
    """Serve until a signal arrives. Return that signal, or SIGINT if a second one cut the shutdown short."""
    signals: asyncio.Queue[signal.Signals] = asyncio.Queue()
    for stop_signal in DRAIN_SECONDS:
        asyncio.get_running_loop().add_signal_handler(stop_signal, signals.put_nowait, stop_signal)

    options: FrontendOptions = app.ctx.options
    if options.spare_workers:
        app.on_response(load.after_reply)
    server = await app.create_server(
        sock=listener.dup(), backlog=BACKLOG, access_log=False, asyncio_server_kwargs={"start_serving": False}
    )
    assert server
    await server.startup()

    coroutines = list(background_work)
    if options.spare_workers:
        coroutines.append(load.watch(server.connections))
    if not options.is_spare:  # a spare may end at any time, and a document would have to start afresh
        coroutines += app.ctx.runner.loops()
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    await server.start_serving()

    received = await signals.get()
    server.close()
    listener.close()
    if followers:
        followers.stop(received)
    await drain(server, followers, DRAIN_SECONDS[received], signals)

    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks, timeout=CLEANUP_SECONDS)
    return received if signals.empty() else signal.SIGINT


async def drain(
    server: AsyncioServer, followers: Followers | None, seconds: float, signals: asyncio.Queue[signal.Signals]
) -> None:
    """Wait for open requests and for the followers. When time is up, or on another signal, abort what is left."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + seconds
    while loop.time() < deadline and signals.empty():
        has_followers = followers is not None and followers.any_alive
        if not server.connections and not has_followers:
            break
        for connection in list(server.connections):
            connection.close_if_idle()
        await asyncio.sleep(TICK_SECONDS)

    for connection in list(server.connections):
        connection.abort()
    await asyncio.sleep(TICK_SECONDS)  # for their work to be called off
