"""The process that reads and writes a job's file. Only a request's worth of it passes the event loop at a time."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Concatenate, NamedTuple

import msgspec

from nmtserve.contract.channel import Channel
from nmtserve.contract.errors import NmtserveError, describe_crash
from nmtserve.contract.prose import prose_of
from nmtserve.contract.replies import Hypothesis
from nmtserve.contract.settings import Format
from nmtserve.documents.formats import ROOT_WITHIN, format_of
from nmtserve.documents.work import FIRST_REQUEST_CHARACTERS, FileTranslation, sample_of

NICENESS = 10


class ParserDied(Exception):
    pass


class ParserCrashed(Exception):
    """Its message is fit for the log."""


class FileSummary(NamedTuple):
    source: str | None  # if it was given, or the file names it
    sample: str
    sizes: list[int]  # each request's characters, without markup


class OpenFile:
    """In that process: the file in work."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._results: dict[str, Hypothesis] = {}

    def clear(self) -> None:
        vars(self).clear()
        OpenFile.__init__(self)

    def add(self, part: bytes) -> None:
        self._data += part

    def read(self, name: str, source: str | None, target: str) -> FileSummary:
        data, self._data = bytes(self._data), bytearray()
        self._work = work = FileTranslation(data, str(format_of(name, lambda: data[:ROOT_WITHIN])), source, target)
        sizes = [
            sum(len(each.text if each.format == "text" else prose_of(each.text)) for each in request)
            for request in work.requests
        ]
        return FileSummary(work.source, sample_of(work.segments, FIRST_REQUEST_CHARACTERS), sizes)

    def request(self, number: int) -> list[tuple[str, Format]]:
        return [(segment.text, segment.format) for segment in self._work.requests[number]]

    def accept(self, number: int, answers: list[bytes]) -> None:
        for segment, answer in zip(self._work.requests[number], answers, strict=True):
            self._results[segment.text] = msgspec.json.decode(answer, type=list[Hypothesis])[0]

    def merge(self) -> int:
        """Returns the number of warnings."""
        self._data = bytearray(self._work.merge(self._results))
        return sum(len(result.warnings) for result in self._results.values())

    def take(self, size: int) -> bytes:
        part = bytes(self._data[:size])
        del self._data[:size]
        return part


class Parser:
    """That process, as the frontend sees it. It starts when it is needed."""

    def __init__(self) -> None:
        self._running: tuple[asyncio.subprocess.Process, Channel] | None = None
        self._turn = asyncio.Lock()

    async def call[T, **P](
        self, method: Callable[Concatenate[OpenFile, P], T], *arguments: P.args, **named: P.kwargs
    ) -> T:
        async with self._turn:
            self._running = self._running or await Channel.to_new_process(f"from {__name__} import main; main()")
            self._running[1].send(method, arguments, named)
            async for (outcome,) in self._running[1].messages():
                if isinstance(outcome, Exception):
                    raise outcome
                result: T = outcome
                return result
            raise ParserDied

    def stop(self) -> None:
        if self._running:
            (process, channel), self._running = self._running, None
            channel.close()
            with suppress(ProcessLookupError):
                process.kill()


def main() -> None:
    async def serve() -> None:
        channel, open_file = await Channel.to_parent(), OpenFile()
        async for method, arguments, named in channel.messages():
            try:
                outcome: Any = method(open_file, *arguments, **named)
            except Exception as error:
                outcome = error if isinstance(error, NmtserveError) else ParserCrashed(describe_crash(error))
            channel.send(outcome)

    os.nice(NICENESS)
    asyncio.run(serve())
