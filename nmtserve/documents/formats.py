"""Which module reads a file."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.documents.catalogues.formats import CATALOGUE_READERS, catalogue_in_xml
from nmtserve.documents.document import Document
from nmtserve.documents.encoding import as_utf8
from nmtserve.documents.epub import read_epub
from nmtserve.documents.office.excel import read_excel
from nmtserve.documents.office.opendocument import read_opendocument
from nmtserve.documents.office.powerpoint import read_powerpoint
from nmtserve.documents.office.word import read_word
from nmtserve.documents.package import Package
from nmtserve.documents.plain import read_text, read_whole, read_xml
from nmtserve.documents.subtitles.ass import read_ass
from nmtserve.documents.subtitles.srt import read_srt, read_webvtt

READERS: dict[str, Callable[[bytes], Document]] = {
    "text": read_text,
    "html": partial(read_whole, "html"),
    "xml": read_xml,
    "markdown": partial(read_whole, "markdown"),
    "srt": read_srt,
    "vtt": read_webvtt,
    "ass": read_ass,
}
PACKAGE_READERS: dict[str, Callable[[Package], Document]] = {
    "docx": read_word,
    "pptx": read_powerpoint,
    "xlsx": read_excel,
    **dict.fromkeys(("odt", "odp", "ods"), read_opendocument),
    "epub": read_epub,
}
FORMATS = *READERS, *PACKAGE_READERS, *CATALOGUE_READERS
OTHER_SUFFIXES = {
    "text": "txt",
    "html": "htm xhtml",
    "markdown": "md mdown",
    "ass": "ssa",
    "docx": "docm dotx dotm",
    "pptx": "pptm potx ppsx",
    "xlsx": "xlsm xltx",
    "odt": "ott",
    "po": "pot",
    "xliff": "xlf",
}
SUFFIXES = {suffix: name for name in FORMATS for suffix in (name, *OTHER_SUFFIXES.get(name, "").split())}
ROOT_WITHIN = 65_536  # bytes of XML
FOLDERS = {"word/": "docx", "ppt/": "pptx", "xl/": "xlsx"}
MEDIA_TYPES = {b"epub": "epub", b".text": "odt", b".presentation": "odp", b".spreadsheet": "ods"}


def format_of(name: str, start: Callable[[], bytes] = bytes) -> str | None:
    """`start` gives the file's first bytes, which tell one kind of XML from another."""
    found = SUFFIXES.get(PurePath(name).suffix.lower().removeprefix("."))
    return (catalogue_in_xml(start()) or found) if found == "xml" else found


def output_name[AnyPath: PurePath](path: AnyPath) -> AnyPath:
    return path.with_suffix(".po") if path.suffix.lower() == ".pot" else path


def unsupported(name: str) -> InvalidInput:
    listed = ", ".join({"text": "txt", "markdown": "md"}.get(each, each) for each in FORMATS)
    return InvalidInput(f"Files of type {PurePath(name).suffix or '(none)'} cannot be translated. These can: {listed}.")


def read_document(data: bytes, file_format: str) -> Document:
    if len(data) > limits.DOCUMENT_BYTES:
        raise TooLarge(f"It is larger than the limit of {limits.DOCUMENT_BYTES:,} bytes.")
    if file_format in READERS:
        check_is_text(data)
        return READERS[file_format](as_utf8(data, file_format))
    package = Package(data)
    if (actual := format_inside(package)) != file_format:
        raise InvalidInput(
            f"It is {'a file of type ' + actual if actual else 'some other zip file'}, not {file_format}."
        )
    return PACKAGE_READERS[file_format](package)


def check_is_text(start: bytes) -> None:
    for signature, kind in ((b"%PDF-", "a PDF"), (b"PK\3\4", "a zip file, such as docx"), (b"{\\rtf", "RTF")):
        if start.startswith(signature):
            raise InvalidInput(f"It is {kind}, and not what its name says.")


def format_inside(package: Package) -> str | None:
    if "mimetype" in package.names:
        media_type = package.read("mimetype")
        return next((name for part, name in MEDIA_TYPES.items() if part in media_type), None)
    return next(
        (name for folder, name in FOLDERS.items() if any(each.startswith(folder) for each in package.names)), None
    )
