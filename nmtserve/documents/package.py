"""A zip of files, as office documents and e-books are."""

import copy
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.documents.document import Document, Translations
from nmtserve.documents.part import Part

OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # also the wrapper of an encrypted file
ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")
ENCRYPTED_FLAG = 0b1  # of a member of a zip
ENCRYPTED = "It is encrypted. Save it without a password."


class Package:
    """A zip file that is within the limits. `names` has its members, with forward slashes."""

    def __init__(self, data: bytes) -> None:
        check_is_zip(data)
        self.data = data
        with refusing_damage():
            self._zip = zipfile.ZipFile(io.BytesIO(data))

        members = self._zip.infolist()
        check_members(members)
        # Old libraries for Windows write backslashes.
        self.names = {member.filename.replace("\\", "/"): member for member in members}
        if len(self.names) < len(members):
            raise InvalidInput("It is damaged: two of its members have one name.")

        self._included: Mapping[str, Document] = {}
        # Of all the parts that have been asked for.
        self._xml_bytes = 0
        self._xml_tags = 0

    def read(self, name: str) -> bytes:
        if name not in self.names:
            raise InvalidInput(f"It is damaged: {name} is missing.")
        member = self.names[name]
        with refusing_damage(), self._zip.open(member) as file:
            return file.read(member.file_size + 1)  # a bound, as the size may be a lie

    def without(self, names: Sequence[str]) -> "Package":
        """Return the package as if it lacked those members."""
        view = copy.copy(self)
        left_out = set(names)
        view.names = {name: member for name, member in self.names.items() if name not in left_out}
        return view

    def including(self, documents: Mapping[str, Document]) -> "Package":
        """Return the package with these documents for some of its members, which `document` will put first."""
        view = copy.copy(self)
        view._included = documents
        return view

    def read_xml(self, names: Sequence[str]) -> list[bytes]:
        """Return those members, which count towards the limits on XML."""
        self._xml_bytes += sum(self.names[name].file_size for name in names if name in self.names)
        if self._xml_bytes > limits.DOCUMENT_XML_BYTES:
            raise TooLarge(f"Its text and formatting take more than the limit of {limits.DOCUMENT_XML_BYTES:,} bytes.")

        contents = [self.read(name) for name in names]
        self._xml_tags += sum(content.count(b"<") for content in contents)
        if self._xml_tags > limits.DOCUMENT_TAGS:
            raise TooLarge(f"Its text and formatting have more than the limit of {limits.DOCUMENT_TAGS:,} tags.")
        return contents

    def parts(self, names: Sequence[str]) -> list[Part]:
        """Parse those members as XML. All of them are checked against the limits before any is parsed."""
        return [Part(name, content) for name, content in zip(names, self.read_xml(names), strict=True)]

    def part(self, name: str) -> Part:
        [part] = self.parts([name])
        return part

    def document(self, parts: Sequence[Part], others: Mapping[str, Document] = {}) -> Document:
        """Return one document of the parts and of other members, by name. The remaining members are copied."""
        documents = dict(self._included)
        for part in parts:
            documents.setdefault(part.name, Document(part.segments, part.merge))
        documents.update(others)
        segments = [segment for document in documents.values() for segment in document.segments]

        def merge(translations: Translations, language: str) -> bytes:
            if all(translations.get(segment.text, segment.text) == segment.text for segment in segments):
                return self.data

            def content_of(name: str) -> bytes:
                if name in documents:
                    return documents[name].merge(translations, language)
                return self.read(name)

            return self._repack(content_of)

        return Document(segments, merge)

    def _repack(self, content_of: Callable[[str], bytes]) -> bytes:
        """Return a new zip whose members keep their order and their compression, which ODF and EPUB rely on."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.comment = self._zip.comment
            for name, member in self.names.items():
                entry = zipfile.ZipInfo(member.filename, member.date_time)
                entry.compress_type = member.compress_type
                entry.external_attr = member.external_attr
                archive.writestr(entry, content_of(name))
        return buffer.getvalue()


def unpacked_size(data: bytes, most_read_bytes: int = 0) -> int:
    """Return the bytes of a zip's members, none of which is read past its stated size. Any other file has its own.

    Up to `most_read_bytes`, the workbooks of charts are looked into as well.
    """
    try:
        package = Package(data)
    except (InvalidInput, TooLarge):  # a zip that is refused is never unpacked
        return len(data)

    size = sum(member.file_size for member in package.names.values())
    for name in package.names:
        if name.endswith((".xlsx", ".xlsm")) and size <= most_read_bytes:
            with suppress(InvalidInput):
                size += unpacked_size(package.read(name))
    return size


def check_is_zip(data: bytes) -> None:
    """Refuse any other file, and say what it is instead."""
    if data.startswith(b"PK"):
        return
    if data.startswith(OLD_OFFICE_SIGNATURE):
        if ENCRYPTED_STREAM_NAME in data:
            raise InvalidInput(ENCRYPTED)
        raise InvalidInput("It is in the format of Office 97. Save it in the current one.")

    if not data:
        actual = "empty"
    elif data.startswith(b"%PDF"):
        actual = "a PDF"
    else:
        actual = "another kind of file"
    raise InvalidInput(f"It is {actual}, and not what its name says.")


def check_members(members: Sequence[zipfile.ZipInfo]) -> None:
    """Refuse a zip whose members are too many, too large or encrypted."""
    if len(members) > limits.DOCUMENT_MEMBERS:
        raise TooLarge(f"It has {len(members):,} members; the limit is {limits.DOCUMENT_MEMBERS:,}.")
    if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
        raise TooLarge(f"It unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes.")
    if any(member.flag_bits & ENCRYPTED_FLAG for member in members):
        raise InvalidInput(ENCRYPTED)


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn the many errors that a broken zip can raise into one refusal."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError):
        raise InvalidInput("It is cut short or damaged.") from None
