"""A worker: it runs the functions that are sent to it, and goes on with others while one waits for the engine."""

import asyncio
import gc
import tempfile
from collections.abc import Callable
from functools import partial
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any

import uvloop

from nmtserve.contract.channel import Channel
from nmtserve.contract.errors import NmtserveError, describe_crash
from nmtserve.engine.codec import Codec
from nmtserve.launch.lifetime import die_with_parent
from nmtserve.translation.context import ModelContext
from nmtserve.translation.workers.messages import CALL, CANCEL, DECODE, DECODED, OUTCOME, READY, Setup, WorkerFailed
from nmtserve.translation.workers.payload import Payload

OBJECTS_PER_COLLECTION = 200_000  # a large text makes millions of objects, and few cycles


class WorkerCalls:
    """The calls that are running in this worker, by their number."""

    def __init__(self, context: ModelContext, channel: Channel) -> None:
        self._context = context
        self._channel = channel
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._decoding: dict[int, asyncio.Future[Any]] = {}

    def receive(self, kind: str, number: int, *content: Any) -> None:
        """Act on a message from the model's process."""
        if kind == CALL:
            self._tasks[number] = asyncio.create_task(self._run(number, *content))
        elif kind == CANCEL:
            self._decoding.pop(number, None)
            if task := self._tasks.pop(number, None):
                task.cancel()
        elif kind == DECODED and (future := self._decoding.pop(number, None)):
            future.set_result(*content)

    async def _run(self, number: int, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        try:
            if iscoroutinefunction(function):
                outcome = await function(self._context, partial(self._decode, number), *arguments)
            else:
                outcome = function(self._context, *arguments)
        except NmtserveError as error:
            outcome = error
        except Exception as error:
            outcome = WorkerFailed(describe_crash(error))
        del self._tasks[number]
        self._channel.send(OUTCOME, number, outcome)

    async def _decode(self, number: int, *arguments: Any) -> Any:
        """Send a call's jobs to the model's queue, and return their answers."""
        future = asyncio.get_running_loop().create_future()
        self._decoding[number] = future
        self._channel.send(DECODE, number, arguments)
        answers = await future
        if isinstance(answers, Exception):
            raise answers
        return answers


def load_context(setup: Setup) -> ModelContext:
    """Load the tokenizers, which must be read from files, through a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="nmtserve-") as folder:
        for name, content in setup.files.items():
            file = Path(folder, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        return ModelContext(setup.name, setup.config, Codec(setup.config, Path(folder)), setup.engine)


async def serve() -> None:
    channel = await Channel.to_parent()
    messages = channel.messages()
    [setup] = await anext(messages)
    calls = WorkerCalls(load_context(setup), channel)
    gc.freeze()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    channel.send(READY, 0, None)
    async for message in messages:
        calls.receive(*message)


def main() -> None:
    die_with_parent()
    Payload.in_worker = True
    uvloop.run(serve())
