"""Which of a folder's files are translated, which are copied, and which are left out."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nmtserve.documents.catalogues.formats import CATALOGUE_READERS
from nmtserve.documents.formats import ROOT_WITHIN, format_of

# In a folder these are mostly for programs. With --format they are translated like the rest.
FOR_PROGRAMS = re.compile(
    r"(robots|requirements|cmakelists)\.txt|(package(-lock)?|composer|manifest|.*config.*|.*schema)\.json", re.I
)
LOCALE_NAME = re.compile(r"_?locales?|i18n|l10n|lang|translations?|messages|strings|en|[a-z]{2}[-_][A-Z]{2}")
FOR_PEOPLE = frozenset(".pdf .doc .ppt .xls .rtf .csv .pages".split())  # worth a word when they are only copied


def files_in(folder: Path, output: Path) -> Iterator[Path]:
    """Without what is hidden, the lock files of open documents, and an output that lies inside."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and Path(parent, name).resolve() != output.resolve()
        )
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$")))


def formats_in_folder(folder: Path, files: list[Path], wanted: str | None) -> Iterator[tuple[Path, str | None]]:
    """None for a file to copy. A format that is asked for picks the files of that format."""
    formats = {path: format_of_file(path) for path in files}
    has_documents = not {*formats.values()} <= {None, "xml", "text", *CATALOGUE_READERS}
    for path, own in formats.items():
        if wanted:
            yield path, own if own == wanted else None
        elif own == "xml" or FOR_PROGRAMS.fullmatch(path.name):
            yield path, None
        else:  # beside documents, JSON is data unless its path says otherwise
            names = folder.resolve().name, *path.relative_to(folder).with_suffix("").parts
            is_data = own == "json" and has_documents and not any(map(LOCALE_NAME.fullmatch, names))
            yield path, None if is_data else own


def format_of_file(path: Path) -> str | None:
    def start() -> bytes:
        with suppress(OSError), path.open("rb") as file:  # the error is told when the file's turn comes
            return file.read(ROOT_WITHIN)
        return b""

    return format_of(path.name, start)
