"""Reads text as it arrives, and cuts it only where no sentence runs on."""

import io
import os
import select
from collections.abc import Iterator
from functools import partial
from itertools import chain

import webencodings

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.documents.encoding import ADVICE, is_transcoded
from nmtserve.text.wrapping import ends_a_sentence

CHUNK_BYTES = 64 * 1024
CHUNK_LINES = 2000
LONGEST_RUN = 200  # lines that are held back for the end of their sentence
PATIENCE_SECONDS = 0.05


def chunks_of_lines(
    file: io.BufferedReader, split_lines: bool | None, encoding: str | None
) -> Iterator[tuple[int, list[bytes]]]:
    """Whatever whole lines have arrived, with the number of the first: a line that is typed is answered at once."""
    number, rest, lines = 1, b"", list[bytes]()
    for data in filter(None, parts_in_utf8(file, encoding)):
        lines += (rest + data).splitlines(keepends=True)
        rest = b"" if data.endswith(b"\n") else lines.pop()
        if len(rest) > limits.BODY_BYTES:
            raise TooLarge(f"Line {number + len(lines)} is longer than the limit of {limits.CHARACTERS:,} characters.")
        while lines:
            count = min(len(lines), CHUNK_LINES)
            if not split_lines and (whole := whole_sentences(lines[:count])) < count:
                has_more = count < len(lines) or rest or select.select([file], [], [], PATIENCE_SECONDS)[0]
                count = whole if has_more else count
            if not count:
                break
            yield number, lines[:count]
            number, lines = number + count, lines[count:]
    if lines or rest:
        yield number, [*lines, rest] if rest else lines


def parts_in_utf8(file: io.BufferedReader, encoding: str | None) -> Iterator[bytes]:
    # Not file.read1: a thread that is blocked in it holds a lock that Python needs in order to exit.
    read = partial(os.read, file.fileno(), CHUNK_BYTES)
    first = read()
    parts = chain([first], iter(read, b"")) if first else iter(())
    if not is_transcoded(first, encoding):
        yield from parts
        return
    try:
        texts, _ = webencodings.iter_decode(parts, encoding or "utf-8", errors="strict")
        yield from (text.encode() for text in texts)
    except UnicodeDecodeError:
        raise InvalidInput(f"It is not {(encoding or 'utf-16').upper()}. {ADVICE}") from None


def whole_sentences(lines: list[bytes]) -> int:
    """How many lines there are up to the last end of a sentence."""
    size = 0
    for count in range(len(lines), 0, -1):
        size += len(lines[count - 1])
        if len(lines) - count == LONGEST_RUN or size > CHUNK_BYTES:
            return len(lines)
        if ends_a_sentence(lines[count - 1].decode(errors="replace")):
            return count
    return 0
