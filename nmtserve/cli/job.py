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
from nmtserve.cli.tally import Tally
from nmtserve.client import Client
from nmtserve.contract.errors import InvalidInput
from nmtserve.contract.languages import ALIASES, AUTO
from nmtserve.contract.replies import Hypothesis, SentenceWarning
from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.formats import read_catalogue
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
        document = read_document(data, file_format)
        translations = {}
        for segment, result in self._translate(document.segments, len(data), self._config):
            translations[segment.text] = result.text
            for warning in result.warnings:
                self._warn(label + place_of(segment, warning), warning)
        return document.merge(translations, self._target())

    def catalogue(self, data: bytes, existing: bytes | None, file_format: str, renews: bool, label: str) -> bytes:
        source = None if (self._config["source"] or AUTO).lower() == AUTO else self._config["source"]
        catalogue = read_catalogue(Catalogue(self._target(), source, renews), file_format, data, existing)
        config = self._config | {"source": self._config["source"] or catalogue.source}
        results = self._translate(catalogue.segments(), len(data), config)
        merged = catalogue.merge({segment.text: result for segment, result in results})
        doubtful = [f"{label}{entry.place}: {entry.warnings}" for entry in catalogue.entries if entry.warnings]
        self.tally = self.tally or Tally()
        self.tally.add(len(catalogue.entries), catalogue.kept, doubtful)
        return merged

    def _target(self) -> str:
        target = ALIASES.get(self._config["target"].lower(), self._config["target"])
        if not langcodes.tag_is_valid(target):
            raise InvalidInput(f"{target!r} is not a language code, such as de.")
        return langcodes.standardize_tag(target)

    def _translate(
        self, segments: list[Segment], size: int, config: dict[str, Any]
    ) -> Iterator[tuple[Segment, Hypothesis]]:
        segments = list({segment.text: segment for segment in reversed(segments)}.values())[::-1]
        config, total = config | self._source_of(segments), sum(len(segment.text) for segment in segments)

        def translate(some: list[Segment]) -> list[tuple[Segment, Hypothesis]]:
            sources = [{"text": segment.text, "config": {"format": segment.format}} for segment in some]
            return list(zip(some, self._client.translate(sources, config), strict=True))

        for results in map_ahead(translate, in_requests(segments)):
            for segment, result in results:
                self.bar.update(size * len(segment.text) // max(total, 1))
                yield segment, result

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
