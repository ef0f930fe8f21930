"""Which of a folder's files are translated, which are copied, and which are left out."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nmtserve.cli.run.task import COPY
from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.formats import CATALOGUE_READERS, ROOT_WITHIN, format_of, unsupported

LEFT_OUT_PREFIXES = ".", "~$"  # hidden files, and Office's lock files
# In a folder these are mostly for programs. With --format they are translated like the rest.
FOR_PROGRAMS = re.compile(
    r"(robots|requirements|cmakelists)\.txt|(package(-lock)?|composer|manifest|.*config.*|.*schema)\.json", re.I
)
LOCALE_NAME = re.compile(r"_?locales?|i18n|l10n|lang|translations?|messages|strings|en|[a-z]{2}[-_][A-Z]{2}")
BESIDE_CATALOGUES = {COPY, "xml", "text", *CATALOGUE_READERS}  # any other format shows a folder of documents
# People read these too, so a run says that it has only copied them.
FOR_PEOPLE = frozenset(
    """.pdf .doc .ppt .xls .rtf .csv .tsv .pages .key .numbers .odg .mobi .adoc .asciidoc .org .tex .qmd .rmd
    .textile .wiki .dita .sbv .ttml .yml .yaml .properties .strings .stringsdict .xcstrings .resx .ftl .sdlxliff
    .mqxliff .jsonc .json5""".split()
)


class FolderContent(NamedTuple):
    files: list[Path]
    skipped_links: list[Path]  # those that lead to no file


def walk(folder: Path, outputs: set[Path]) -> FolderContent:
    """List all that lies below a folder, except what is hidden, lock files and the run's outputs."""
    content = FolderContent([], [])
    for parent, folder_names, file_names in os.walk(folder):
        # The walk enters only the folders that remain in this list.
        folder_names[:] = sorted(
            name for name in folder_names if not name.startswith(".") and Path(parent, name) not in outputs
        )
        content.skipped_links.extend(Path(parent, name) for name in folder_names if Path(parent, name).is_symlink())
        for name in sorted(file_names):
            if name.startswith(LEFT_OUT_PREFIXES):
                continue
            path = Path(parent, name)
            if path.is_file():
                content.files.append(path)
            elif path.is_symlink():
                content.skipped_links.append(path)
    return content


def formats_in_folder(folder: Path, files: list[Path], wanted_format: str | None) -> dict[Path, str]:
    """Return each file's format, or COPY. If a format is wanted, the files of all others are copied."""
    formats = {path: format_of_file(path) or COPY for path in files}
    has_documents = not BESIDE_CATALOGUES.issuperset(formats.values())

    def is_translated(path: Path, file_format: str) -> bool:
        if wanted_format:
            return file_format == wanted_format
        if file_format == "xml" or FOR_PROGRAMS.fullmatch(path.name):
            return False
        if file_format == "json" and has_documents:  # it is data, unless its path says otherwise
            names = folder.name, *path.relative_to(folder).with_suffix("").parts
            return any(map(LOCALE_NAME.fullmatch, names))
        return True

    return {path: file_format if is_translated(path, file_format) else COPY for path, file_format in formats.items()}


def is_for_people(path: Path) -> bool:
    return path.suffix.lower() in FOR_PEOPLE or format_of(path.name) is not None


def format_by_name(path: Path) -> str:
    """Return the format of a single source. One without a suffix is plain text."""
    file_format = format_of_file(path) if path.suffix else "text"
    if not file_format:
        raise InvalidInput(f"{path.name}: {unsupported(path.name)} To treat it as plain text, give --format text.")
    return file_format


def format_of_file(path: Path) -> str | None:
    def read_start() -> bytes:
        with suppress(OSError), path.open("rb") as file:  # the error is told when the file's turn comes
            return file.read(ROOT_WITHIN)
        return b""

    return format_of(path.name, read_start)
