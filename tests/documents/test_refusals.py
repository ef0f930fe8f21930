import pytest

from nmtserve.contract import limits
from nmtserve.contract.errors import NmtserveError
from nmtserve.documents.formats import read_document
from tests.documents.files import opendocument, segments, translated, word, zipped

OLD_OFFICE = b"\xd0\xcf\x11\xe0" + bytes(99)
ENTITY = '<!DOCTYPE d [<!ENTITY e SYSTEM "other.txt">]><d>&e;</d>'
CASES = {
    "encrypted": (OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "docx"),
    "without a password": (opendocument("", manifest="<encryption-data/>"), "odt"),
    "Office 97": (OLD_OFFICE, "xlsx"),
    "cut short": (word("<w:p/>")[:-40], "docx"),
    "is empty": (b"", "pptx"),
    "a PDF": (b"%PDF-1.7", "docx"),
    "type docx, not xlsx": (word(""), "xlsx"),
    "a zip file": (word(""), "markdown"),
    "document.xml is damaged": (word("<w:p>"), "docx"),
    "declares entities": (zipped({"word/document.xml": ENTITY}), "docx"),
    "nested": (word("<w:p>" * 200 + "</w:p>" * 200), "docx"),
    "members": (zipped({f"word/{number}": "" for number in range(limits.DOCUMENT_MEMBERS + 1)}), "docx"),
    "UTF-16": ("1\n00:00:01,000 --> 00:00:02,000\nHi".encode("utf-16-le"), "srt"),
    "Line 3 is not UTF-8": (b"1\n00:00:01,000 --> 00:00:02,000\ncaf\xe9", "srt"),
    "not SRT": (b"Just words", "srt"),
    "WEBVTT": (b"1\n00:00:01,000 --> 00:00:02,000\nHi", "vtt"),
    "Line 2 is not a whole": (b"[Events]\nDialogue: 0,0:00", "ass"),
    "catalogue": (b'<?xml version="1.0"?><xliff version="1.2"/>', "xml"),
    "unknown encoding": (b"<meta charset=klingon>\xe9", "html"),
}


@pytest.mark.parametrize("cause", CASES)
def test_a_bad_file_has_its_cause_named(cause):
    with pytest.raises(NmtserveError, match=cause):
        read_document(*CASES[cause])


@pytest.mark.parametrize("limit", ["DOCUMENT_BYTES", "UNPACKED_BYTES", "DOCUMENT_XML_BYTES", "DOCUMENT_TAGS"])
def test_limits(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(NmtserveError, match="limit of 100 "):
        read_document(word("<w:p/>" * 200), "docx")


@pytest.mark.parametrize(
    ("file_format", "form"),
    [("xml", '<?xml version="1.0" encoding="{}"?><p>{}</p>'), ("html", "<meta charset={}><p>{}</p>")],
)
@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_the_declared_encoding_is_the_real_one(file_format, form, encoding):
    data = form.format("ISO-8859-1", "café").encode(encoding)
    assert segments(data, file_format) == [form.format("ISO-8859-1", "café")]
    assert (
        translated(data, file_format, lambda text: text.replace("café", "Țară"))
        == form.format("UTF-8", "Țară").encode()
    )
