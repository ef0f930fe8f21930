"""Translates files through a server, with one progress bar for all of them."""

import html
import io
import re
from collections.abc import Iterator
from typing import IO, Any

import click
from tqdm import tqdm

from nmtserve.cli.ahead import map_ahead
from nmtserve.cli.lines import chunks_of_lines, passages
from nmtserve.cli.tally import Tally
from nmtserve.client import Client
from nmtserve.contract.languages import AUTO, plain_code
from nmtserve.contract.replies import Hypothesis, SentenceWarning
from nmtserve.documents.document import Segment
from nmtserve.documents.formats import check_is_text
from nmtserve.documents.plain import decode
from nmtserve.documents.work import Work

SAMPLE_CHARACTERS = 1500
QUOTED_CHARACTERS = 50


class Job:
    def __init__(self, client: Client, config: dict[str, Any], total_bytes: int | None, is_quiet: bool) -> None:
        self._client, self._config = client, config
        self.tally: Tally | None = None  # once there has been a catalogue
        self.bar = tqdm(total=total_bytes, unit="B", unit_scale=True, leave=False, disable=is_quiet)

    def say(self, line: str) -> None:
        with tqdm.external_write_mode():
            click.echo(line, err=True)

    def stream(self, file: io.BufferedReader, out: IO[bytes], label: str) -> None:
        """Plain text, in constant memory."""
        split_lines = self._config["split_lines"]

        def translate(chunk: tuple[int, list[bytes]]) -> tuple[int, list[tuple[int, str]], list[Hypothesis]]:
            first_line, lines = chunk
            if first_line == 1:
                check_is_text(lines[0])
            texts = [
                decode(line, "utf-8", number).removeprefix("\ufeff") for number, line in enumerate(lines, first_line)
            ]
            numbered = list(passages(texts, first_line, split_lines))
            sources = [{"text": text} for _, text in numbered]
            return sum(map(len, lines)), numbered, self._client.translate(sources, self._config | {"format": "text"})

        for size, numbered, results in map_ahead(translate, chunks_of_lines(file, split_lines)):
            with tqdm.external_write_mode():
                out.write("".join(result.text for result in results).encode())
                out.flush()
            for (number, text), result in zip(numbered, results, strict=True):
                for warning in result.warnings:
                    self._warn(f"{label}line {number + text.count(chr(10), 0, warning.range[0])}", warning)
            self.bar.update(size)

    def document(self, data: bytes, file_format: str, label: str) -> bytes:
        work, results = Work(data, file_format, self._config["source"], self._config["target"]), {}
        for segment, result in self._translate(work, len(data)):
            results[segment.text] = result
            for warning in result.warnings:
                self._warn(label + place_of(segment, warning), warning)
        return work.merge(results)

    def catalogue(self, data: bytes, existing: bytes | None, file_format: str, renews: bool, label: str) -> bytes:
        work = Work(data, file_format, self._config["source"], self._config["target"], existing, renews)
        merged = work.merge({segment.text: result for segment, result in self._translate(work, len(data))})
        catalogue = work.catalogue
        assert catalogue
        doubtful = [f"{label}{entry.place}: {entry.warnings}" for entry in catalogue.entries if entry.warnings]
        self.tally = self.tally or Tally()
        self.tally.add(len(catalogue.entries), catalogue.kept, doubtful)
        return merged

    def _translate(self, work: Work, size: int) -> Iterator[tuple[Segment, Hypothesis]]:
        config = self._config | {"source": self._source_of(work)}
        total = sum(len(segment.text) for segment in work.segments)

        def translate(some: list[Segment]) -> list[tuple[Segment, Hypothesis]]:
            sources = [{"text": segment.text, "config": {"format": segment.format}} for segment in some]
            return list(zip(some, self._client.translate(sources, config), strict=True))

        for results in map_ahead(translate, work.requests):
            for segment, result in results:
                self.bar.update(size * len(segment.text) // max(total, 1))
                yield segment, result

    def _source_of(self, work: Work) -> str | None:
        """In a document that is mostly in the target language, each segment has its own detected."""
        if (work.source or "").lower() != AUTO or len(work.segments) < 2:
            return work.source
        detected = self._client.detect(work.sample(SAMPLE_CHARACTERS), self._config)
        return AUTO if plain_code(detected) == plain_code(self._config["target"]) else detected

    def _warn(self, place: str, warning: SentenceWarning) -> None:
        self.say(f"Warning: {place}: {warning.kind.replace('_', ' ')}")


def place_of(segment: Segment, warning: SentenceWarning) -> str:
    first, last = warning.range
    if segment.is_whole_file:
        return ", ".join(filter(None, (segment.place, f"line {segment.text.count(chr(10), 0, first) + 1}")))
    # An office document has no lines, so its own words are the way to find the place.
    return f"{segment.place}, at {text_of(segment.text[first : last + 1])[:QUOTED_CHARACTERS]!r}"


def text_of(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", "", markup)).split())
