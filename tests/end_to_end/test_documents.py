"""`nmtserve translate` on documents and folders."""

import docx
import pytest

from nmtserve.cli.glossary import read_glossary
from nmtserve.contract.errors import InvalidInput
from tests.end_to_end.test_translate_command import run

FRENCH = "La réunion commence à neuf heures dans la grande salle."


def test_a_docx_with_a_glossary_and_a_warning(server, tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("The old ")
    paragraph.add_run("door").bold = True
    paragraph.add_run(" is open, and nobody has closed it.")
    document.add_paragraph(FRENCH)
    document.add_paragraph("We will ask the people who live in the house next to it what they have seen there.")
    document.save(tmp_path / "Report.DOCX")
    (tmp_path / "terms.csv").write_text("English;German\r\ndoor;Pforte\r\n", encoding="utf-8-sig")

    options = "-o", tmp_path / "out.docx", "--glossary", tmp_path / "terms.csv", "--from", "auto"
    result = run(server.url, tmp_path / "Report.DOCX", *options)

    first, second, _ = docx.Document(tmp_path / "out.docx").paragraphs
    assert [text_run.text for text_run in first.runs if text_run.bold] == ["Pforte"] and second.text == FRENCH
    assert result.stderr.decode() == f"Warning: word/document.xml, at {FRENCH[:50]!r}: other language\n"


def test_a_folder(server, tmp_path):
    files = {
        "index.html": "<html><p>The door</p></html>",
        "a/notes.md": "# The door\n",
        "a/film.srt": "1\n00:00:01,000 --> 00:00:02,000\nThe door\n",
        "a/style.css": "the door",
        "robots.txt": "Allow: all",
        "bad.docx": "the door",
        ".git/HEAD.txt": "the door",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    for _ in range(2):  # the second run must not take in the first one's output
        result = run(server.url, tmp_path, "-o", out := tmp_path / "de")

    door = server.translate("The door")
    written = {str(path.relative_to(out)): path.read_text() for path in out.rglob("*") if path.is_file()}
    expected = {
        name: text.replace("The door", door).replace("<html>", '<html lang="de">') for name, text in files.items()
    }
    assert written == {name: text for name, text in expected.items() if name[0] not in ".b"}
    error, copied, summary = result.stderr.decode().splitlines()
    assert (result.returncode, error[:16], copied) == (
        1,
        "Error: bad.docx:",
        f"Copied, not translated: {out}/robots.txt",
    )
    assert summary == "0 translated, 0 copied, 5 unchanged, 1 failed."


def test_paragraphs_by_themselves_are_translated_as_in_their_document(server, tmp_path):
    files = {
        "a.md": """---
title: The old door
---
## 1. The [window][w] and the [roof]

1.  The list is long.

    > The door is
    > open, says the note[^1].

| The house | 1. The garden |
|---|---|
| - The wall | ![The red door](a.png) |

[w]: w.md
[roof]: r.md
[^1]: The note is short.
""",
        "a.html": '<html><div title="The door"><a>Home</a> <a>The shop</a></div><p translate="no">The wall</p></html>',
        "a.txt": "The old ferry was held\r\nup by a storm and did not\r\nsail.\r\nthe cat\r\n",
        "a.xml": '<!DOCTYPE a [<!ENTITY n "x">]><a><b>The door of &n;</b><b><![CDATA[The <wall>]]></b></a>',
    }
    (source := tmp_path / "en").mkdir()
    for name, text in files.items():
        (source / name).write_bytes(text.encode())
    run(server.url, source, "--format", "xml", "--to", "de,fr", "-o", tmp_path / "xml" / "{lang}")
    run(server.url, source, "--to", "de,fr", "-o", tmp_path / "{lang}")
    for name in files:
        written = (tmp_path / ("xml" if name == "a.xml" else "") / "fr" / name).read_bytes()
        assert written == run(server.url, source / name, "--to", "fr").stdout != files[name].encode()


def test_an_unknown_type_is_refused_unless_it_is_called_text(server, tmp_path):
    (file := tmp_path / "table.csv").write_text("The door\n")
    refused = run(server.url, file, "-o", tmp_path / "out")
    assert refused.returncode == 1 and b"docx, pptx" in refused.stderr and not (tmp_path / "out").exists()
    assert run(server.url, file, "--format", "text").stdout.decode() == server.translate("The door\n")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms.tsv", "car park\tStellplatz\n\nyes, sir\tjawohl\n"),
        ("terms.csv", 'Source,Target,Note\ncar park,Stellplatz,\n"yes, sir",jawohl,polite\n'),
        ("terms.CSV", "sep=;\r\nde;en\r\nStellplatz;car park\r\njawohl;yes, sir\r\n"),
        ("terms.json", '\ufeff{"car park": "Stellplatz", "yes, sir": "jawohl"}'),
    ],
)
def test_glossary_files(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_glossary(tmp_path / name, "de") == {"car park": "Stellplatz", "yes, sir": "jawohl"}


@pytest.mark.parametrize("text", ["car,Wagen\nyes, sir,jawohl\n", "car,Wagen\nbus\n", "car,Wagen\ncar,Auto\n"])
def test_an_ambiguous_glossary_is_refused_by_its_line(tmp_path, text):
    (tmp_path / "terms.csv").write_text(text)
    with pytest.raises(InvalidInput, match=r"terms\.csv: Line 2 "):
        read_glossary(tmp_path / "terms.csv", "de")
