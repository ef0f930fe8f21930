"""Small files, and translators that need no model."""

import io
import re
import zipfile

from nmtserve.documents.formats import read_document

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
ODF_NAMESPACES = {"office": "office", "text": "text", "table": "table", "style": "style", "fo": "xsl-fo-compatible"}
ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for prefix, name in ODF_NAMESPACES.items()
)


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    """Return a zip of the contents, which go by their names."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return buffer.getvalue()


def members(data):
    """Return the contents of a zip by their names."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(document):
    """Return the bytes of a document of python-docx, python-pptx or openpyxl."""
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def word(body, namespace=W):
    """Return a docx with that XML as its body."""
    return zipped({"word/document.xml": f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'})


def opendocument(body, kind="text", manifest="<manifest/>"):
    """Return an OpenDocument file with that XML as its content."""
    content = f"<office:document-content {ODF}>{body}</office:document-content>"
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return zipped({"mimetype": media_type, "META-INF/manifest.xml": manifest, "content.xml": content})


def segments(data, file_format):
    return [segment.text for segment in read_document(data, file_format).segments]


def shout(xml):
    """Return the XML with its text in upper case, and its tags and entities as they are."""
    return re.sub(r"<[^<>]*>|&#?\w+;|([a-z]+)", lambda match: match[1].upper() if match[1] else match[0], xml)


def translated(data, file_format, translator=shout, language="de"):
    """Return the file translated by a function, or by a dictionary of the segments that change.

    On the way, check that a translation which changes nothing gives the same bytes back.
    """
    document = read_document(data, file_format)
    texts = [segment.text for segment in document.segments]
    assert document.merge({text: text for text in texts}, language) == data

    translations = {text: translator(text) for text in texts} if callable(translator) else translator
    assert translations.keys() <= set(texts)
    return document.merge(translations, language)
