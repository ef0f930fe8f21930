"""An output file is there whole, or not at all."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nmtserve.contract.errors import InvalidInput


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[IO[bytes]]:
    if path == Path("-"):
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # such as /dev/null
        with path.open("wb") as device:
            yield device
    elif not (path := path.resolve()).parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}.")
    else:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".nmtserve-") as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as out:
                yield out
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)
