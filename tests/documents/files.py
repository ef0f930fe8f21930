"""Small files, and translators that need no model."""

import io
import re
import zipfile

from nmtserve.documents.formats import read_document

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [*((n, n) for n in ("office", "text", "table", "style")), ("fo", "xsl-fo-compatible")]
)


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(result := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return result.getvalue()


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(document):
    document.save(result := io.BytesIO())
    return result.getvalue()


def word(body, namespace=W):
    return zipped({"word/document.xml": f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'})


def opendocument(body, kind="text", manifest="<manifest/>"):
    content = f"<office:document-content {ODF}>{body}</office:document-content>"
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return zipped({"mimetype": media_type, "META-INF/manifest.xml": manifest, "content.xml": content})


def segments(data, file_format):
    return [segment.text for segment in read_document(data, file_format).segments]


def shout(xml):
    return re.sub(r"<[^<>]*>|&#?\w+;|([a-z]+)", lambda found: found[1].upper() if found[1] else found[0], xml)


def translated(data, file_format, translator=shout, language="de"):
    """`translator` is a function, or a dictionary of the segments that change."""
    document = read_document(data, file_format)
    assert document.merge({segment.text: segment.text for segment in document.segments}, language) == data
    if callable(translator):
        translator = {segment.text: translator(segment.text) for segment in document.segments}
    assert translator.keys() <= {segment.text for segment in document.segments}
    return document.merge(translator, language)
