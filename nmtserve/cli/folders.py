"""Which of a folder's files are translated, which are copied, and which are left out."""

import os
from collections.abc import Iterator
from pathlib import Path

from nmtserve.documents.formats import format_of

# In a folder these are mostly for programs. With --format they are translated like the rest.
FOR_PROGRAMS = frozenset(("robots.txt", "requirements.txt", "cmakelists.txt"))
FOR_PEOPLE = frozenset(".pdf .doc .ppt .xls .rtf .csv .pages".split())  # worth a word when they are only copied


def files_in(folder: Path, output: Path) -> Iterator[Path]:
    """Without what is hidden, the lock files of open documents, and an output that lies inside."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name).resolve() != output.resolve()
        )
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))


def format_in_folder(path: Path, wanted: str | None) -> str | None:
    """None for a file to copy. A format that is asked for picks the files of that format."""
    own = format_of(path.name)
    if wanted:
        return own if own == wanted else None
    return None if own == "xml" or path.name.lower() in FOR_PROGRAMS else own
