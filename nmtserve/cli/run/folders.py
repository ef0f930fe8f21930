"""Which of a folder's files are translated, which are copied, and which are left out."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nmtserve.cli.run.task import COPY
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.catalogues.formats import CATALOGUE_READERS
from nmtserve.documents.formats import ROOT_WITHIN, format_of, unsupported

# In a folder these are mostly for programs. With --format they are translated like the rest.
FOR_PROGRAMS = re.compile(
    r"(robots|requirements|cmakelists)\.txt|(package(-lock)?|composer|manifest|.*config.*|.*schema)\.json", re.I
)
LOCALE_NAME = re.compile(r"_?locales?|i18n|l10n|lang|translations?|messages|strings|en|[a-z]{2}[-_][A-Z]{2}")
# People read these too, so a run says that it has only copied them.
FOR_PEOPLE = frozenset(
    """.pdf .doc .ppt .xls .rtf .csv .tsv .pages .key .numbers .odg .mobi .rst .mdx .adoc .asciidoc .org .tex .qmd .rmd
    .ipynb .textile .wiki .dita .sbv .ttml .yml .yaml .properties .strings .stringsdict .xcstrings .resx .ftl .sdlxliff
    .mqxliff .jsonc .json5""".split()
)


def walk(folder: Path, outputs: set[Path]) -> tuple[list[Path], list[Path]]:
    """Return the files, and the links that lead to none. What is hidden, a lock file or an output is left out."""
    files, links = list[Path](), list[Path]()
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name) not in outputs)
        links += (Path(parent, name) for name in folders if Path(parent, name).is_symlink())
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~$"))):
            if path.is_file():
                files.append(path)
            elif path.is_symlink():
                links.append(path)
    return files, links


def formats_in_folder(folder: Path, files: list[Path], wanted: str | None) -> Iterator[tuple[Path, str]]:
    """A format that is asked for picks the files of that format, and the others are copied."""
    formats = {path: format_of_file(path) or COPY for path in files}
    has_documents = not {*formats.values()} <= {COPY, "xml", "text", *CATALOGUE_READERS}
    for path, file_format in formats.items():
        if wanted:
            is_copied = file_format != wanted
        elif file_format == "xml" or FOR_PROGRAMS.fullmatch(path.name):
            is_copied = True
        elif file_format == "json" and has_documents:  # it is data, unless its path says otherwise
            names = folder.name, *path.relative_to(folder).with_suffix("").parts
            is_copied = not any(map(LOCALE_NAME.fullmatch, names))
        else:
            is_copied = False
        yield path, COPY if is_copied else file_format


def is_for_people(path: Path) -> bool:
    return path.suffix.lower() in FOR_PEOPLE or format_of(path.name) is not None


def format_by_name(path: Path) -> str:
    if not (found := format_of_file(path) if path.suffix else "text"):
        raise InvalidInput(f"{path.name}: {unsupported(path.name)} To treat it as plain text, give --format text.")
    return found


def format_of_file(path: Path) -> str | None:
    def start() -> bytes:
        with suppress(OSError), path.open("rb") as file:  # the error is told when the file's turn comes
            return file.read(ROOT_WITHIN)
        return b""

    return format_of(path.name, start)
