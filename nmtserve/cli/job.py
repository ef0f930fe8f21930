"""Translates files through a server, with one progress bar for all of them."""

import html
import io
import re
from collections.abc import Iterator, Sequence
from typing import IO, Any

import click
import langcodes
from tqdm import tqdm

from nmtserve.cli.ahead import map_ahead
from nmtserve.cli.lines import chunks_of_lines, passages
from nmtserve.client import Client
from nmtserve.contract.languages import ALIASES, AUTO
from nmtserve.contract.replies import Hypothesis, SentenceWarning
from nmtserve.documents.document import Segment
from nmtserve.documents.formats import check_is_text, read_document
from nmtserve.documents.plain import decode

REQUEST_CHARACTERS = 120_000  # smaller ones leave the engine idle more often
REQUEST_TEXTS = 2000
SAMPLE_CHARACTERS = 1500
QUOTED_CHARACTERS = 50


class Job:
    def __init__(self, client: Client, config: dict[str, Any], total_bytes: int | None, is_quiet: bool) -> None:
        self._client, self._config = client, config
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
        document = read_document(data, file_format)
        segments = list({segment.text: segment for segment in reversed(document.segments)}.values())[::-1]
        config = self._config | self._source_of(segments)
        total, translations = sum(len(segment.text) for segment in segments), {}

        def translate(some: list[Segment]) -> list[tuple[Segment, Hypothesis]]:
            sources = [{"text": segment.text, "config": {"format": segment.format}} for segment in some]
            return list(zip(some, self._client.translate(sources, config), strict=True))

        for results in map_ahead(translate, in_requests(segments)):
            for segment, result in results:
                translations[segment.text] = result.text
                for warning in result.warnings:
                    self._warn(label + place_of(segment, warning), warning)
                self.bar.update(len(data) * len(segment.text) // max(total, 1))
        target = self._config["target"]
        return document.merge(
            translations, langcodes.standardize_tag(ALIASES.get(target.lower(), target)) if segments else ""
        )

    def _source_of(self, segments: Sequence[Segment]) -> dict[str, str]:
        """A document has one language, which its short segments would not show."""
        if (self._config["source"] or "").lower() != AUTO or len(segments) < 2:
            return {}
        longest = sorted((segment.text for segment in segments), key=len, reverse=True)
        sample = " ".join(text_of(text) for text in longest[:20])[:SAMPLE_CHARACTERS]
        detected = self._client.detect(sample, self._config)
        return (
            {}
            if langcodes.get(detected).language == langcodes.get(self._config["target"]).language
            else {"source": detected}
        )

    def _warn(self, place: str, warning: SentenceWarning) -> None:
        self.say(f"Warning: {place}: {warning.kind.replace('_', ' ')}")


def in_requests(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    some, size = list[Segment](), 0
    for segment in segments:
        if some and (size + len(segment.text) > REQUEST_CHARACTERS or len(some) == REQUEST_TEXTS):
            yield some
            some, size = [], 0
        some.append(segment)
        size += len(segment.text)
    yield from [some] if some else ()


def place_of(segment: Segment, warning: SentenceWarning) -> str:
    first, last = warning.range
    if segment.is_whole_file:
        return ", ".join(filter(None, (segment.place, f"line {segment.text.count(chr(10), 0, first) + 1}")))
    # An office document has no lines, so its own words are the way to find the place.
    return f"{segment.place}, at {text_of(segment.text[first : last + 1])[:QUOTED_CHARACTERS]!r}"


def text_of(markup: str) -> str:
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", "", markup)).split())
