"""The formats: how each is known, and which module reads it."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import PurePath

import webencodings

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.contract.languages import standard_tag
from nmtserve.documents.catalogues.android.reader import read_android
from nmtserve.documents.catalogues.catalogue import Catalogue
from nmtserve.documents.catalogues.json.reader import read_json
from nmtserve.documents.catalogues.po.reader import read_gettext
from nmtserve.documents.catalogues.xliff.reader import read_xliff
from nmtserve.documents.document import Document, DocumentFile, TranslatableFile
from nmtserve.documents.encoding import as_utf8
from nmtserve.documents.epub import read_epub
from nmtserve.documents.job import named_language
from nmtserve.documents.notebook import read_notebook
from nmtserve.documents.office.excel import read_excel
from nmtserve.documents.office.opendocument import read_opendocument
from nmtserve.documents.office.powerpoint import read_powerpoint
from nmtserve.documents.office.word import read_word
from nmtserve.documents.package import Package
from nmtserve.documents.plain import read_text, read_whole, read_xml
from nmtserve.documents.rst.reader import read_rst
from nmtserve.documents.subtitles.ass import read_ass
from nmtserve.documents.subtitles.srt import read_srt, read_webvtt

TEXT_READERS: dict[str, Callable[[bytes], Document]] = {
    "text": read_text,
    "html": partial(read_whole, "html"),
    "xml": read_xml,
    "markdown": partial(read_whole, "markdown"),
    "rst": read_rst,
    "ipynb": read_notebook,
    "srt": read_srt,
    "vtt": read_webvtt,
    "ass": read_ass,
}
PACKAGE_READERS: dict[str, Callable[[Package], Document]] = {
    "docx": read_word,
    "pptx": read_powerpoint,
    "xlsx": read_excel,
    "odt": read_opendocument,
    "odp": read_opendocument,
    "ods": read_opendocument,
    "epub": read_epub,
}
# These get the source, and the output of an earlier run if there is one.
CATALOGUE_READERS: dict[str, Callable[[Catalogue, bytes, bytes | None], None]] = {
    "po": read_gettext,
    "xliff": read_xliff,
    "android": read_android,
    "json": read_json,
    "arb": partial(read_json, is_arb=True),
}
FORMATS = *TEXT_READERS, *PACKAGE_READERS, *CATALOGUE_READERS
BILINGUAL = "po", "xliff"  # these hold their source, so they can be translated in place

# A format's name is one of its suffixes.
OTHER_SUFFIXES = {
    "text": ["txt"],
    "html": ["htm", "xhtml"],
    "markdown": ["md", "mdown", "mdx"],
    "ass": ["ssa"],
    "docx": ["docm", "dotx", "dotm"],
    "pptx": ["pptm", "potx", "ppsx"],
    "xlsx": ["xlsm", "xltx"],
    "odt": ["ott"],
    "po": ["pot"],
    "xliff": ["xlf"],
}
SUFFIXES = {suffix: name for name in FORMATS for suffix in (name, *OTHER_SUFFIXES.get(name, []))}
USUAL_SUFFIXES = {"text": "txt", "markdown": "md"}

# What a file's content says about its format.
ROOT_WITHIN = 65_536  # bytes of XML
XML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
XML_ROOT = re.compile(r"<(?:\w+:)?(?P<name>\w+)")
FORMAT_BY_ROOT = {"xliff": "xliff", "resources": "android"}
FORMAT_BY_FOLDER = {"word/": "docx", "ppt/": "pptx", "xl/": "xlsx"}
FORMAT_BY_MEDIA_TYPE = {b"epub": "epub", b".text": "odt", b".presentation": "odp", b".spreadsheet": "ods"}
NOT_TEXT = {b"%PDF-": "a PDF", b"PK\3\4": "a zip file, such as docx", b"{\\rtf": "RTF"}


def read_file(
    data: bytes, file_format: str, *, source: str | None, target: str, encoding: str | None = None
) -> TranslatableFile:
    """Read a file of any format, for a first translation. `source` is the setting, which may be "auto"."""
    if file_format not in CATALOGUE_READERS:
        return read_document_file(data, file_format, source=source, target=target, encoding=encoding)
    catalogue = Catalogue(standard_tag(target), named_language(source))
    return read_catalogue(catalogue, file_format, checked_utf8(data, file_format, encoding), None)


def read_document_file(
    data: bytes, file_format: str, *, source: str | None, target: str, encoding: str | None = None
) -> DocumentFile:
    target = standard_tag(target)
    return DocumentFile(read_document(data, file_format, encoding), target, named_language(source))


def read_document(data: bytes, file_format: str, encoding: str | None = None) -> Document:
    if file_format in TEXT_READERS:
        return TEXT_READERS[file_format](checked_utf8(data, file_format, encoding))
    check_size(data, file_format)
    package = Package(data)
    actual_format = format_inside(package)
    if actual_format != file_format:
        kind = f"a file of type {actual_format}" if actual_format else "some other zip file"
        raise InvalidInput(f"It is {kind}, not {file_format}.")
    return PACKAGE_READERS[file_format](package)


def read_catalogue(catalogue: Catalogue, file_format: str, data: bytes, existing: bytes | None) -> Catalogue:
    """Fill a catalogue from its source and any earlier output, both in UTF-8. An output that is blank is none."""
    CATALOGUE_READERS[file_format](catalogue, data, existing if existing and existing.strip() else None)
    return catalogue


def checked_utf8(data: bytes, file_format: str, encoding: str | None = None) -> bytes:
    """Return a text file as its reader needs it. Refuse one that is too large, or is no text."""
    check_size(data, file_format)
    check_is_text(data)
    return as_utf8(data, file_format, encoding)


def size_limit(file_format: str) -> int:
    return limits.CATALOGUE_BYTES if file_format in CATALOGUE_READERS else limits.DOCUMENT_BYTES


def check_size(data: bytes, file_format: str) -> None:
    if len(data) > size_limit(file_format):
        raise TooLarge(f"It is larger than the limit of {size_limit(file_format):,} bytes.")


def check_is_text(start: bytes) -> None:
    for signature, kind in NOT_TEXT.items():
        if start.startswith(signature):
            raise InvalidInput(f"It is {kind}, and not what its name says.")


def format_of(name: str, read_start: Callable[[], bytes] = bytes) -> str | None:
    """Return a file's format by its suffix. Its first bytes are read only to tell one kind of XML from another."""
    file_format = SUFFIXES.get(PurePath(name).suffix.lower().removeprefix("."))
    if file_format != "xml":
        return file_format
    start, _ = webencodings.decode(read_start(), "utf-8")
    root = XML_ROOT.search(XML_COMMENT.sub("", start))
    return FORMAT_BY_ROOT.get(root["name"], "xml") if root else "xml"


def format_inside(package: Package) -> str | None:
    if "mimetype" in package.names:
        media_type = package.read("mimetype")
        return next((name for part, name in FORMAT_BY_MEDIA_TYPE.items() if part in media_type), None)
    for folder, name in FORMAT_BY_FOLDER.items():
        if any(member.startswith(folder) for member in package.names):
            return name
    return None


def output_name[AnyPath: PurePath](path: AnyPath) -> AnyPath:
    """Return the name of a file's translation, which is no longer a template."""
    return path.with_suffix(".po") if path.suffix.lower() == ".pot" else path


def unsupported(name: str) -> InvalidInput:
    listed = ", ".join(USUAL_SUFFIXES.get(file_format, file_format) for file_format in FORMATS)
    return InvalidInput(f"Files of type {PurePath(name).suffix or '(none)'} cannot be translated. These can: {listed}.")
