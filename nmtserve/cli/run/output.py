"""Reads and writes a run's files. An output is there whole, or not at all."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import click

from nmtserve.documents.digest import digest_of_parts

PART_BYTES = 1 << 16


@contextmanager
def whole_or_nothing(path: Path, mode_from: Path | None = None) -> Iterator[IO[bytes]]:
    """Open a draft that replaces the file if the block succeeds. It keeps the file's mode, or gets another file's."""
    if path == Path("-"):
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # such as /dev/null
        with path.open("wb") as device:
            yield device
    else:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".nmtserve-") as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as output:
                yield output
            mode_from = mode_from or path
            if mode_from.exists():
                draft.chmod(mode_from.stat().st_mode)
            draft.replace(path)


def writer(data: bytes) -> Callable[[IO[bytes]], object]:
    return lambda output: output.write(data)


def read_bytes(path: Path, limit: int) -> bytes:
    """Read no more than shows that the file, or standard input, is over the limit."""
    with click.open_file(str(path), "rb") as file:
        return bytes(file.read(limit + 1))


def digest_of_file(path: Path) -> str | None:
    """Return a file's digest, or None if there is no such file."""
    try:
        with path.open("rb", buffering=0) as file:
            return digest_of_parts(iter(partial(file.read, PART_BYTES), b""))
    except FileNotFoundError:
        return None
