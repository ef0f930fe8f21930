"""E-books: their chapters, table of contents, title and language."""

import posixpath
from collections.abc import Iterator
from urllib.parse import unquote

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Document
from nmtserve.documents.package import Package
from nmtserve.documents.part import Part
from nmtserve.documents.plain import read_whole

CHAPTER_TYPE = "application/xhtml+xml"
CONTENTS_TYPE = "application/x-dtbncx+xml"
CONTAINER = "META-INF/container.xml"
ENCRYPTION = "META-INF/encryption.xml"  # which is also where obscured fonts are listed


def read_epub(package: Package) -> Document:
    manifest = read_manifest(package)
    add_metadata(manifest)
    encrypted = encrypted_names(package)

    parts = [manifest]
    chapters = {}
    for name, media_type in files_with_text(manifest):
        if name in encrypted:
            raise InvalidInput("It is encrypted with DRM.")
        if name not in package.names:
            continue
        if media_type == CHAPTER_TYPE:
            chapters[name] = read_whole("html", package.read(name), name)
        else:
            parts.append(read_contents(package, name))

    for part in parts:
        part.add_language_attribute(part.root, "lang")
    return package.document(parts, chapters)


def read_manifest(package: Package) -> Part:
    """Return the OPF file, which describes the book and lists its files."""
    container = package.part(CONTAINER)
    paths = (element.attributes.get("full-path") for element in container.root.walk() if element.name == "rootfile")
    # Without a path, the refusal says that this is missing.
    return package.part(next(paths, None) or "The list of its files")


def add_metadata(manifest: Part) -> None:
    for element in manifest.root.walk():
        if element.name in ("dc:title", "dc:description"):
            manifest.add_text(element)
        elif element.name == "dc:language":
            manifest.add_language_text(element)


def encrypted_names(package: Package) -> set[str]:
    if ENCRYPTION not in package.names:
        return set()
    return {unquote(element.attributes.get("URI", "")) for element in package.part(ENCRYPTION).root.walk()}


def files_with_text(manifest: Part) -> Iterator[tuple[str, str]]:
    """Yield the name in the package, and the media type, of each chapter and table of contents."""
    folder = posixpath.dirname(manifest.name)
    for element in manifest.root.walk():
        media_type = element.attributes.get("media-type", "")
        if media_type in (CHAPTER_TYPE, CONTENTS_TYPE):
            relative_path = unquote(element.attributes.get("href", ""))
            yield posixpath.normpath(posixpath.join(folder, relative_path)), media_type


def read_contents(package: Package, name: str) -> Part:
    """Return a table of contents with its labels added, but not the author's name."""
    contents = package.part(name)
    for element in contents.root.walk(skips=lambda element: element.name == "docAuthor"):
        if element.name == "text":
            contents.add_text(element)
    return contents
