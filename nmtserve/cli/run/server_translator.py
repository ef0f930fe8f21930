"""Translates through a server, with one progress bar for all files."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, cast

import click
from tqdm import tqdm

from nmtserve.cli.run.ahead import map_ahead
from nmtserve.cli.run.lines import chunks_of_lines
from nmtserve.cli.run.task import Task
from nmtserve.cli.run.warnings import placed
from nmtserve.client import Client
from nmtserve.contract.languages import AUTO, plain_code
from nmtserve.contract.replies import Hypothesis
from nmtserve.documents.document import Segment
from nmtserve.documents.encoding import decode
from nmtserve.documents.formats import check_is_text
from nmtserve.documents.work import distinct, in_requests, sample_of
from nmtserve.text.wrapping import passages_of_lines

SAMPLE_CHARACTERS = 1500


def say(line: str) -> None:
    with tqdm.external_write_mode():
        click.echo(line, err=True)


class ServerTranslator:
    def __init__(self, client: Client, configs: Mapping[str, dict[str, Any]], bar: "tqdm[Any]") -> None:
        """There is a config for each target language. The bar counts the sources' bytes."""
        self._client, self._configs, self._bar = client, configs, bar

    def translate(self, segments: Sequence[Segment], task: Task, source: str | None) -> Mapping[str, Hypothesis]:
        if not (segments := distinct(segments)):
            return {}
        config = self._configs[task.language]
        config = config | {"source": self._source_of(segments, source, config)}
        bytes_per_character = task.size / max(sum(len(segment.text) for segment in segments), 1)

        def translate(request: list[Segment]) -> dict[str, Hypothesis]:
            sources = [{"text": segment.text, "config": {"format": segment.format}} for segment in request]
            texts = [segment.text for segment in request]
            return dict(zip(texts, self._client.translate(sources, config), strict=True))

        results: dict[str, Hypothesis] = {}
        for answered in map_ahead(translate, in_requests(segments)):
            results |= answered
            self.advance(task, int(bytes_per_character * sum(map(len, answered))))
        return results

    def stream(self, task: Task, out: IO[bytes], warn: Callable[[str], object] | None, encoding: str | None) -> None:
        config: dict[str, Any] = self._configs[task.language] | {"format": "text"}
        warn = warn or (lambda warning: say(f"Warning: {warning}"))

        def translate(chunk: tuple[int, list[bytes]]) -> tuple[int, list[tuple[int, str]], list[Hypothesis]]:
            first_line, lines = chunk
            if first_line == 1:
                check_is_text(lines[0])
            texts = [
                decode(line, "utf-8", number).removeprefix("\ufeff") for number, line in enumerate(lines, first_line)
            ]
            numbered = list(passages_of_lines(texts, first_line, config["split_lines"]))
            sources = [{"text": text} for _, text in numbered]
            return sum(map(len, lines)), numbered, self._client.translate(sources, config)

        with click.open_file(str(task.source), "rb") as file:
            chunks = chunks_of_lines(cast(io.BufferedReader, file), config["split_lines"], encoding)
            for size, numbered, results in map_ahead(translate, chunks):
                with tqdm.external_write_mode():
                    out.write("".join(result.text for result in results).encode())
                    out.flush()
                for (number, text), result in zip(numbered, results, strict=True):
                    for warning in result.warnings:
                        warn(placed(f"line {number + text.count(chr(10), 0, warning.range[0])}", warning))
                self.advance(task, size)

    def advance(self, task: Task, size: int) -> None:
        task.bytes_done += size
        self._bar.update(size)

    def _source_of(self, segments: Sequence[Segment], source: str | None, config: dict[str, Any]) -> str | None:
        """In a document that is mostly in the target language, each segment has its own detected."""
        if (source or "").lower() != AUTO or len(segments) < 2:
            return source
        detected = self._client.detect(sample_of(segments, SAMPLE_CHARACTERS), config)
        return AUTO if plain_code(detected) == plain_code(config["target"]) else detected
