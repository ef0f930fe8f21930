"""Reads a folder's reStructuredText and notebooks for the links between them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import webencodings

from nmtserve.cli.run.output import read_bytes
from nmtserve.contract.errors import NmtserveError
from nmtserve.documents.formats import size_limit
from nmtserve.documents.inbound import Inbound, inbound_links
from nmtserve.documents.rst.reader import section_names

LINKED_FORMATS = "rst", "ipynb"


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
        with suppress(OSError, NmtserveError):  # the error is told when the file's turn comes
            pages[name] = text_of(read_bytes(path, size_limit(formats[path])))
            names[path] = name
            if sphinx_root and path.is_relative_to(sphinx_root) and formats[path] == "rst":
                titles[name] = section_names(pages[name])
    inbound = inbound_links(pages, titles)
    return {path: inbound[name] for path, name in names.items()}


def text_of(data: bytes) -> str:
    """Decode leniently, as a file in another encoding still shows its links."""
    text, _ = webencodings.decode(data, "utf-8")
    return str(text)


def root_with_section_labels(folder: Path, formats: Mapping[Path, str]) -> Path | None:
    """Return the root of the Sphinx project in or around the folder, if it makes labels from titles."""
    inside = (path for path in formats if path.name == "conf.py")
    for config in (*inside, *(parent / "conf.py" for parent in folder.parents)):
        with suppress(OSError):
            if b"sphinx.ext.autosectionlabel" in config.read_bytes():
                return config.parent
    return None
