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

from nmtserve.contract.channel import Channel
from nmtserve_frontend.app import create_app
from nmtserve_frontend.cluster.cluster import Cluster
from nmtserve_frontend.cluster.manager import Manager
from nmtserve_frontend.load import Load
from nmtserve_frontend.options import FrontendOptions
from nmtserve_frontend.processes import Followers, Leader
from nmtserve_frontend.summary import announce

DRAIN_SECONDS = {signal.SIGTERM: 600.0, signal.SIGINT: 1.0}
TICK_SECONDS = 0.05
PARTING_SECONDS = 2


def run(options: FrontendOptions, listener: socket.socket) -> signal.Signals:
    """Returns SIGTERM after an orderly stop, and SIGINT after a hurried one."""

    async def lead() -> signal.Signals:
        cluster = Cluster(options.triton_secret)
        followers = Followers(options, listener, cluster)
        manager = Manager(options.triton_urls, cluster, followers.publish)
        work = manager.run(), followers.run(manager), announce(options, cluster, listener)
        return await serve(create_app(options, cluster, manager), listener, work, Load(followers.add_spare), followers)

    set_up_process()
    return uvloop.run(lead())


def follow() -> None:
    """A further process. Its standard input is its channel to the first."""

    async def start() -> None:
        channel = await Channel.to_parent()
        options, descriptor, views = await anext(messages := channel.messages())
        leader = Leader(channel, cluster := Cluster(options.triton_secret))
        for url, view in views.items():
            cluster.show(url, view)

        async def until_alone() -> None:
            await leader.listen(messages)
            signal.raise_signal(signal.SIGINT)

        load = Load(leader.report_busy, partial(signal.raise_signal, signal.SIGTERM) if options.is_spare else None)
        await serve(create_app(options, cluster, leader), socket.socket(fileno=descriptor), [until_alone()], load)
        await asyncio.gather(*map(cluster.drop, [*cluster.replicas]))

    set_up_process()
    uvloop.run(start())


def set_up_process() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S")
    logging.getLogger("nmtserve").setLevel(logging.INFO)
    logging.getLogger("sanic").setLevel(logging.CRITICAL)  # its messages quote URLs, and so users' text
    # Each waiting request holds two sockets, and the usual limit of 1,024 would be met before the queue's.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    gc.freeze()


async def serve(
    app: Sanic[Any, Any],
    listener: socket.socket,
    work: Iterable[Coroutine[Any, Any, None]],
    load: Load,
    followers: Followers | None = None,
) -> signal.Signals:
    loop = asyncio.get_running_loop()
    signals: asyncio.Queue[signal.Signals] = asyncio.Queue()
    for number in DRAIN_SECONDS:
        loop.add_signal_handler(number, signals.put_nowait, number)
    options: FrontendOptions = app.ctx.options
    if options.spare_workers:
        app.on_response(load.after_reply)
    server = await app.create_server(
        sock=listener.dup(), backlog=4096, access_log=False, asyncio_server_kwargs={"start_serving": False}
    )
    assert server
    await server.startup()
    if options.spare_workers:
        work = *work, load.watch(server.connections)
    if not options.is_spare:  # a spare may end at any time, and a document would have to start afresh
        work = *work, *app.ctx.runner.loops()
    background = set(map(asyncio.create_task, work))
    await server.start_serving()

    received = await signals.get()
    deadline = DRAIN_SECONDS[received] + loop.time()
    server.close()
    listener.close()
    if followers:
        followers.stop(received)
    # A second signal ends the wait.
    while (server.connections or (followers and followers.any_alive)) and loop.time() < deadline and signals.empty():
        for connection in [*server.connections]:
            connection.close_if_idle()
        await asyncio.sleep(TICK_SECONDS)
    for connection in [*server.connections]:
        connection.abort()
    await asyncio.sleep(TICK_SECONDS)  # for their work to be called off
    while background:  # before Python 3.12, wait_for can swallow a cancellation
        for task in background:
            task.cancel()
        _, background = await asyncio.wait(background, timeout=PARTING_SECONDS)
    return received if signals.empty() else signal.SIGINT
