"""Reads a folder's reStructuredText and notebooks for the links between them, and the files that they include."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import webencodings

from nmtserve.cli.run.output import read_bytes
from nmtserve.cli.run.task import COPY
from nmtserve.contract import limits
from nmtserve.contract.errors import NmtserveError
from nmtserve.documents.inbound import Inbound, inbound_links
from nmtserve.documents.rst.reader import section_names

LINKED_FORMATS = "rst", "ipynb"
PAGE_FORMATS = *LINKED_FORMATS, "markdown"
# .. include:: links.txt, and the start of any option, such as :literal: or :start-after:
INCLUSION = re.compile(r"\.\. +(?P<is_code>literal)?include:: +(?P<path>\S+)(?P<options>[ \t\r]*\n[ \t]+:)?")


def formats_of_included(folder: Path, formats: Mapping[Path, str]) -> dict[Path, str]:
    """Return the format of each file that a page includes, whatever its name says: rst, or COPY if it may be code."""
    roots = [path.parent for path in formats if path.name == "conf.py"] or [folder]
    included = {}
    for page in (path for path, file_format in formats.items() if file_format == "rst"):
        for inclusion in INCLUSION.finditer(text_of(page)):
            name = inclusion["path"]
            base = roots[0] if name.startswith("/") else page.parent
            path = Path(os.path.normpath(base / name.lstrip("/")))
            is_whole_text = not inclusion["is_code"] and not inclusion["options"]
            if path in formats and formats[path] not in PAGE_FORMATS:
                included[path] = "rst" if is_whole_text else COPY
    return included


def inbound_in_folder(folder: Path, formats: Mapping[Path, str]) -> dict[Path, Inbound]:
    sources = [path for path, file_format in formats.items() if file_format in LINKED_FORMATS]
    if not sources:
        return {}
    sphinx_root = root_with_section_labels(folder, formats)

    names = {}
    pages = {}
    titles = {}
    for path in sources:
        name = Path(os.path.relpath(path.with_suffix(""), sphinx_root or folder)).as_posix()
        names[path] = name
        pages[name] = text_of(path)
        if sphinx_root and path.is_relative_to(sphinx_root) and formats[path] == "rst":
            with suppress(NmtserveError):  # the error is told when the file's turn comes
                titles[name] = section_names(pages[name])
    inbound = inbound_links(pages, titles)
    return {path: inbound[name] for path, name in names.items()}


def text_of(path: Path) -> str:
    """Read a file leniently. One in another encoding still shows its links, and an error is told in the file's turn."""
    with suppress(OSError, NmtserveError):
        text, _ = webencodings.decode(read_bytes(path, limits.DOCUMENT_BYTES), "utf-8")
        return str(text)
    return ""


def root_with_section_labels(folder: Path, formats: Mapping[Path, str]) -> Path | None:
    """Return the root of the Sphinx project in or around the folder, if it makes labels from titles."""
    inside = (path for path in formats if path.name == "conf.py")
    for config in (*inside, *(parent / "conf.py" for parent in folder.parents)):
        with suppress(OSError):
            if b"sphinx.ext.autosectionlabel" in config.read_bytes():
                return config.parent
    return None
