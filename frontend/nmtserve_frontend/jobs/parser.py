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
from nmtserve.documents.document import Segment
from nmtserve.documents.formats import ROOT_WITHIN, format_of, read_file
from nmtserve.documents.job import SourceLanguage, in_requests, source_language_of

NICENESS = 10


class ParserDied(Exception):
    """Its process has ended, as for want of memory."""


class ParserCrashed(Exception):
    """A reader has a fault. The message is fit for the log."""


class FileSummary(NamedTuple):
    language: SourceLanguage
    request_sizes: list[int]  # in characters, without markup


class OpenFile:
    """The file in work, inside the parser's process. The frontend calls these methods, in this order."""

    def __init__(self) -> None:
        self._data = bytearray()  # the source as it arrives, and later the output as it leaves
        self._requests: list[list[Segment]] = []
        self._results: dict[str, Hypothesis] = {}

    def add_part(self, part: bytes) -> None:
        self._data += part

    def read(self, name: str, source: str, target: str) -> FileSummary:
        data = bytes(self._data)
        self._data = bytearray()
        file_format = str(format_of(name, lambda: data[:ROOT_WITHIN]))
        self._file = read_file(data, file_format, source=source, target=target)
        self._requests = list(in_requests(self._file.segments()))
        sizes = [sum(len(words_of(segment)) for segment in request) for request in self._requests]
        return FileSummary(source_language_of(self._file, source), sizes)

    def first_words(self, characters: int) -> str:
        return words_of(self._requests[0][0])[:characters]

    def request(self, number: int) -> list[Segment]:
        return self._requests[number]

    def accept(self, number: int, answers: list[bytes]) -> None:
        """Take the JSON of each segment's hypotheses."""
        for segment, answer in zip(self._requests[number], answers, strict=True):
            self._results[segment.text] = msgspec.json.decode(answer, type=list[Hypothesis])[0]

    def merge(self) -> int:
        """Make the output, and return the number of its warnings."""
        self._data = bytearray(self._file.merge(self._results))
        return sum(len(result.warnings) for result in self._results.values())

    def take_part(self, size: int) -> bytes:
        part = bytes(self._data[:size])
        del self._data[:size]
        return part

    def clear(self) -> None:
        del self._file
        self._requests = []
        self._results = {}


def words_of(segment: Segment) -> str:
    return segment.text if segment.format == "text" else prose_of(segment.text)


class Parser:
    """The parser's process, as the frontend sees it. It starts when it is needed."""

    def __init__(self) -> None:
        self._running: tuple[asyncio.subprocess.Process, Channel] | None = None
        self._one_at_a_time = asyncio.Lock()

    async def call[T, **P](
        self, method: Callable[Concatenate[OpenFile, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> T:
        """Call a method of the process's `OpenFile`."""
        async with self._one_at_a_time:
            if not self._running:
                self._running = await Channel.to_new_process(f"from {__name__} import main; main()")
            _, channel = self._running
            channel.send(method, arguments, keywords)
            async for (outcome,) in channel.messages():
                if isinstance(outcome, Exception):
                    raise outcome
                result: T = outcome
                return result
            raise ParserDied

    def stop(self) -> None:
        if not self._running:
            return
        process, channel = self._running
        self._running = None
        channel.close()
        with suppress(ProcessLookupError):
            process.kill()


def main() -> None:
    """Be the parser's process."""
    os.nice(NICENESS)
    asyncio.run(answer_calls())


async def answer_calls() -> None:
    channel = await Channel.to_parent()
    open_file = OpenFile()
    async for method, arguments, keywords in channel.messages():
        outcome: Any
        try:
            outcome = method(open_file, *arguments, **keywords)
        except NmtserveError as error:
            outcome = error
        except Exception as error:
            outcome = ParserCrashed(describe_crash(error))
        channel.send(outcome)
