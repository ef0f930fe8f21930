"""A zip of files, as office documents and e-books are."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from nmtserve.contract import limits
from nmtserve.contract.errors import InvalidInput, TooLarge
from nmtserve.documents.document import Document, Translations
from nmtserve.documents.part import Part

OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of an encrypted file
ENCRYPTED = "It is encrypted. Save it without a password."


class Package:
    def __init__(self, data: bytes) -> None:
        if data.startswith(OLD_OFFICE):
            is_encrypted = "EncryptedPackage".encode("utf-16-le") in data
            raise InvalidInput(
                ENCRYPTED if is_encrypted else "It is in the format of Office 97. Save it in the current one."
            )
        if not data.startswith(b"PK"):
            actual = "a PDF" if data.startswith(b"%PDF") else "another kind of file" if data else "empty"
            raise InvalidInput(f"It is {actual}, and not what its name says.")
        self._data = data
        with refusing_damage():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        members = self._zip.infolist()
        # Old libraries for Windows write backslashes.
        self.names = {member.filename.replace("\\", "/"): member for member in members}
        if len(members) > limits.DOCUMENT_MEMBERS:
            raise TooLarge(f"It has {len(members):,} members; the limit is {limits.DOCUMENT_MEMBERS:,}.")
        if sum(member.file_size for member in members) > limits.UNPACKED_BYTES:
            raise TooLarge(f"It unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes.")
        if any(member.flag_bits & 1 for member in members):
            raise InvalidInput(ENCRYPTED)
        if len(self.names) < len(members):
            raise InvalidInput("It is damaged: two of its members have one name.")
        self._bytes = self._tags = 0

    def read(self, name: str) -> bytes:
        if name not in self.names:
            raise InvalidInput(f"It is damaged: {name} is missing.")
        with refusing_damage(), self._zip.open(self.names[name]) as member:
            return member.read(self.names[name].file_size + 1)  # a bound, as the size may be a lie

    def parts(self, names: Sequence[str]) -> list[Part]:
        """All are weighed before any is parsed."""
        self._bytes += sum(self.names[name].file_size for name in names if name in self.names)
        if self._bytes > limits.DOCUMENT_XML_BYTES:
            raise TooLarge(f"Its text and formatting take more than the limit of {limits.DOCUMENT_XML_BYTES:,} bytes.")
        contents = [self.read(name) for name in names]
        self._tags += sum(content.count(b"<") for content in contents)
        if self._tags > limits.DOCUMENT_TAGS:
            raise TooLarge(f"Its text and formatting have more than the limit of {limits.DOCUMENT_TAGS:,} tags.")
        return list(map(Part, names, contents))

    def part(self, name: str) -> Part:
        return self.parts([name])[0]

    def document(self, parts: Sequence[Part], others: Mapping[str, Document] = {}) -> Document:
        members = {part.name: Document(part.segments, part.merge) for part in parts} | dict(others)
        segments = [segment for member in members.values() for segment in member.segments]

        def merge(translations: Translations, language: str) -> bytes:
            if all(translations.get(segment.text, segment.text) == segment.text for segment in segments):
                return self._data
            return self._with(
                lambda name: members[name].merge(translations, language) if name in members else self.read(name)
            )

        return Document(segments, merge)

    def _with(self, content_of: Callable[[str], bytes]) -> bytes:
        """The members keep their order and their compression, which ODF and EPUB rely on."""
        with zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
            archive.comment = self._zip.comment
            for name, member in self.names.items():
                copy = zipfile.ZipInfo(member.filename, member.date_time)
                copy.compress_type, copy.external_attr = member.compress_type, member.external_attr
                archive.writestr(copy, content_of(name))
        return result.getvalue()


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError):
        raise InvalidInput("It is cut short or damaged.") from None
