"""Files that are small to upload and as awkward as can be, for `awkward.py`."""

import io
import zipfile
from collections.abc import Callable
from typing import NamedTuple

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
EXCEL = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"


class AwkwardFile(NamedTuple):
    """How to write a file in which something is repeated, and how often that is at the large size."""

    name: str
    write: Callable[[int], bytes]
    repeats: int


def zipped(members: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def equal_columns(count: int) -> bytes:
    columns = '<tableColumn name="Door"/>' * count
    return zipped(
        {
            "xl/sharedStrings.xml": f'<sst xmlns="{EXCEL}"><si><t>Door</t></si></sst>',
            "xl/tables/table1.xml": f'<table xmlns="{EXCEL}"><tableColumns>{columns}</tableColumns></table>',
        }
    )


def many_paragraphs(count: int) -> bytes:
    body = "<w:p><w:r><w:t>Door</w:t></w:r></w:p>" * count
    return zipped({"word/document.xml": f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'})


def one_cue(count: int) -> bytes:
    return f"1\n00:00:01,000 --> 00:00:02,000\n{'The door is open. ' * count}\n".encode()


FILES = {
    "xlsx of equal column names": AwkwardFile("a.xlsx", equal_columns, 14_000),  # 1 kB
    "docx of many paragraphs": AwkwardFile("a.docx", many_paragraphs, 360_000),  # 40 kB
    "SRT of one cue": AwkwardFile("a.srt", one_cue, 21_700),  # 390 kB
}
