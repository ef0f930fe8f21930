"""A catalogue's output is a file's bytes with edits, whose content is known only once the entries are translated."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

Chunk = bytes | Callable[[], bytes]  # a function is called when the translations are there


class Edit(NamedTuple):
    """Replaces a range of bytes."""

    start: int
    end: int
    chunks: list[Chunk]


def insertion(position: int, *chunks: Chunk) -> Edit:
    return Edit(position, position, list(chunks))


def spliced(data: bytes, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> list[Chunk]:
    """Return a range of the data with the edits made. Insertions at one place keep their order."""
    chunks: list[Chunk] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        chunks += [data[start : edit.start], *edit.chunks]
        start = edit.end
    chunks.append(data[start:end])
    return chunks


def with_predecessors[K: Hashable, T](keys: Iterable[K], present: Mapping[K, T]) -> Iterator[tuple[K, T | None]]:
    """Yield each of the source's keys with the last entry before it that is present, which is where it belongs."""
    predecessor = None
    for key in keys:
        yield key, predecessor
        predecessor = present.get(key, predecessor)


def line_end(data: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in data else b"\n"


def space_before(data: bytes, position: int) -> bytes:
    """Return the spaces before a position, with the line break if they are its indentation."""
    start = position
    while start and data[start - 1] in b" \t":
        start -= 1
    for line_break in (b"\r\n", b"\n"):
        if data.endswith(line_break, 0, start):
            return data[start - len(line_break) : position]
    return data[start:position]
