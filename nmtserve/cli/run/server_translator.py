"""Translates through a server, with one progress bar for all files."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import IO, Any, NamedTuple, cast

import click
from tqdm import tqdm

from nmtserve.cli.run.ahead import map_ahead
from nmtserve.cli.run.lines import LineChunk, chunks_of_lines
from nmtserve.cli.run.task import Task
from nmtserve.cli.run.warnings import document_warnings
from nmtserve.client import Client
from nmtserve.contract.replies import Hypothesis
from nmtserve.documents.document import Results, Segment
from nmtserve.documents.encoding import decode
from nmtserve.documents.formats import check_is_text
from nmtserve.documents.job import SourceLanguage, in_requests
from nmtserve.text.wrapping import passages_of_lines


class TranslatedChunk(NamedTuple):
    text: str
    warnings: list[str]
    source_bytes: int


def say(line: str) -> None:
    """Print a line for the user, above the progress bar."""
    with tqdm.external_write_mode():
        click.echo(line, err=True)


class ServerTranslator:
    def __init__(self, client: Client, configs: Mapping[str, dict[str, Any]], bar: "tqdm[Any]") -> None:
        """There is a config for each target language. The bar counts the sources' bytes."""
        self._client = client
        self._configs = configs
        self._bar = bar

    def translate(self, segments: Sequence[Segment], task: Task, language: SourceLanguage) -> Results:
        if not segments:
            return {}
        config = self._configs[task.language]
        source = language.settled(task.language, partial(self._client.detect, config=config))
        characters = sum(map(len, {segment.text for segment in segments}))
        bytes_per_character = task.size / max(characters, 1)

        results: dict[str, Hypothesis] = {}
        for answered in map_ahead(partial(self._request, config | {"source": source}), in_requests(segments)):
            results |= answered
            self.advance(task, int(bytes_per_character * sum(map(len, answered))))
        return results

    def stream(self, task: Task, output: IO[bytes], warn: Callable[[str], object] | None, encoding: str | None) -> None:
        config = self._configs[task.language]
        warn = warn or (lambda warning: say(f"Warning: {warning}"))
        with click.open_file(str(task.source), "rb") as file:
            chunks = chunks_of_lines(cast(io.BufferedReader, file), config["split_lines"], encoding)
            for chunk in map_ahead(partial(self._translate_chunk, config), chunks):
                with tqdm.external_write_mode():
                    output.write(chunk.text.encode())
                    output.flush()
                for warning in chunk.warnings:
                    warn(warning)
                self.advance(task, chunk.source_bytes)

    def advance(self, task: Task, size: int) -> None:
        task.bytes_done += size
        self._bar.update(size)

    def _request(self, config: dict[str, Any], segments: list[Segment]) -> dict[str, Hypothesis]:
        sources = [{"text": segment.text, "config": {"format": segment.format}} for segment in segments]
        texts = [segment.text for segment in segments]
        return dict(zip(texts, self._client.translate(sources, config), strict=True))

    def _translate_chunk(self, config: dict[str, Any], chunk: LineChunk) -> TranslatedChunk:
        passages = passages_of_lines(list(decoded_lines(chunk)), chunk.first_line, config["split_lines"])
        segments = [Segment(text, "text", "", first_line) for first_line, text in passages]
        texts = [segment.text for segment in segments]
        hypotheses = self._client.translate([{"text": text} for text in texts], config | {"format": "text"})
        return TranslatedChunk(
            text="".join(hypothesis.text for hypothesis in hypotheses),
            warnings=list(document_warnings(segments, dict(zip(texts, hypotheses, strict=True)))),
            source_bytes=sum(map(len, chunk.lines)),
        )


def decoded_lines(chunk: LineChunk) -> Iterator[str]:
    """Yield the lines without byte-order marks, of which files that were joined for a pipe may have several."""
    if chunk.first_line == 1:
        check_is_text(chunk.lines[0])
    for number, line in enumerate(chunk.lines, chunk.first_line):
        yield decode(line, first_line=number).removeprefix("\ufeff")
