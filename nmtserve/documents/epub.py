"""E-books: their chapters, contents list, title and language."""

import posixpath
from urllib.parse import unquote

from nmtserve.contract.errors import InvalidInput
from nmtserve.documents.document import Document
from nmtserve.documents.package import Package
from nmtserve.documents.plain import read_whole

CHAPTER, CONTENTS = "application/xhtml+xml", "application/x-dtbncx+xml"
ENCRYPTION = "META-INF/encryption.xml"  # which is also where obscured fonts are listed


def read_epub(package: Package) -> Document:
    container = package.part("META-INF/container.xml").root.walk()
    path = next((each.attributes.get("full-path") for each in container if each.name == "rootfile"), None)
    book = package.part(path or "The list of its files")
    locked = {
        unquote(each.attributes.get("URI", ""))
        for each in (package.part(ENCRYPTION).root.walk() if ENCRYPTION in package.names else ())
    }
    parts, chapters = [book], {}
    for element in book.root.walk():
        kind = element.attributes.get("media-type")
        name = posixpath.normpath(
            posixpath.join(posixpath.dirname(book.name), unquote(element.attributes.get("href", "")))
        )
        if kind in (CHAPTER, CONTENTS) and name in locked:
            raise InvalidInput("It is encrypted with DRM.")
        if kind == CHAPTER and name in package.names:
            chapters[name] = read_whole("html", package.read(name), name)
        elif kind == CONTENTS and name in package.names:
            parts.append(contents := package.part(name))
            for label in contents.root.walk(skips=lambda each: each.name == "docAuthor"):
                if label.name == "text":
                    contents.add_text(label)
        elif element.name in ("dc:title", "dc:description"):
            book.add_text(element)
        elif element.name == "dc:language":
            book.set_language(element, None, str)
    for part in parts:
        part.set_language(part.root, "lang", str)
    return package.document(parts, chapters)
