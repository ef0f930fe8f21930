"""Reads text as it arrives, and cuts it only where no sentence runs on."""

import io
import os
import select
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import webencodings

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.documents.encoding import ADVICE, is_transcoded
from nmtserve.text.wrapping import ends_a_sentence

CHUNK_BYTES = 64 * 1024
CHUNK_LINES = 2000
MOST_HELD_LINES = 200  # that wait for the end of their sentence
PATIENCE_SECONDS = 0.05  # for the next line of a sentence


class LineChunk(NamedTuple):
    first_line: int  # its number
    lines: list[bytes]


def chunks_of_lines(file: io.BufferedReader, split_lines: bool | None, encoding: str | None) -> Iterator[LineChunk]:
    """Yield whatever whole lines have arrived, so that a line that is typed is answered at once."""
    first_line = 1
    lines: list[bytes] = []
    unfinished = b""
    for data in filter(None, parts_in_utf8(file, encoding)):
        lines += (unfinished + data).splitlines(keepends=True)
        unfinished = b"" if data.endswith(b"\n") else lines.pop()
        if len(unfinished) > limits.BODY_BYTES:
            number = first_line + len(lines)
            raise TooLarge(f"Line {number} is longer than the limit of {limits.CHARACTERS:,} characters.")

        while lines:
            count = min(len(lines), CHUNK_LINES)
            in_sentences = count if split_lines else count_lines_in_sentences(lines[:count])
            if in_sentences < count and (count < len(lines) or unfinished or is_more_coming(file)):
                count = in_sentences
            if not count:
                break
            yield LineChunk(first_line, lines[:count])
            first_line += count
            lines = lines[count:]

    if unfinished:
        lines.append(unfinished)
    if lines:
        yield LineChunk(first_line, lines)


def is_more_coming(file: io.BufferedReader) -> bool:
    readable, _, _ = select.select([file], [], [], PATIENCE_SECONDS)
    return bool(readable)


def parts_in_utf8(file: io.BufferedReader, encoding: str | None) -> Iterator[bytes]:
    # Not file.read1: a thread that is blocked in it holds a lock that Python needs in order to exit.
    read = partial(os.read, file.fileno(), CHUNK_BYTES)
    first = read()
    if not first:
        return
    parts = chain([first], iter(read, b""))
    if not is_transcoded(first, encoding):
        yield from parts
        return
    try:
        texts, _ = webencodings.iter_decode(parts, encoding or "utf-8", errors="strict")
        yield from (text.encode() for text in texts)
    except UnicodeDecodeError:
        raise InvalidInput(f"It is not {(encoding or 'utf-16').upper()}. {ADVICE}") from None


def count_lines_in_sentences(lines: list[bytes]) -> int:
    """Return how many lines there are up to the last end of a sentence, or all if too much would be held back."""
    held_bytes = 0
    for held_lines, line in enumerate(reversed(lines)):
        held_bytes += len(line)
        if held_lines == MOST_HELD_LINES or held_bytes > CHUNK_BYTES:
            return len(lines)
        if ends_a_sentence(line.decode(errors="replace")):
            return len(lines) - held_lines
    return 0
