"""The command and an upload make the same file."""

import re

import pytest
import requests

from tests.documents.catalogues import SAMPLES
from tests.documents.test_notebook import CODE, markdown, notebook
from tests.end_to_end.test_translate_command import run

ENGLISH = "The meeting begins at nine in the large hall.\n\nPlease bring your own cup.\n"
GERMAN = "Die Besprechung beginnt um neun Uhr im großen Saal.\n\nBitte bringen Sie Ihre eigene Tasse mit.\n"
FILES = {
    "notes.txt": "\ufeff" + ENGLISH.replace("\n", "\r\n"),
    "notes.md": f"# A meeting\n\n{ENGLISH}",
    "notes.rst": f"A meeting\n=========\n\n{ENGLISH}\nSee `A meeting`_.\n\n====  ====\ndoor  roof\n====  ====\n",
    "notes.ipynb": notebook(markdown(ENGLISH.splitlines(keepends=True)), CODE).decode(),
    "page.html": f"<nav>Startseite</nav><p>{ENGLISH * 40}</p>",
    "film.srt": "1\n00:00:01,000 --> 00:00:02,000\nThe meeting begins\nat nine in the large hall.\n",
    "german.txt": GERMAN,
    "german.md": GERMAN,
    "mostly_german.json": f'["{GERMAN.splitlines()[0]}", "{GERMAN.splitlines()[2]}", "Please close the door."]',
    **{name: text for name, (_, text) in SAMPLES.items()},
}


def uploaded(server, name, content):
    form = {"source": "auto", "target": "de"}
    response = requests.post(f"{server.url}/translate_file", form, files={"file": (name, content)}, timeout=120)
    assert response.ok, response.text
    return requests.get(response.json()["translatedFileUrl"], timeout=120).content


def without_date(content):
    return re.sub(rb"PO-Revision-Date.*", b"", content)


@pytest.mark.parametrize("name", FILES)
def test_both_give_the_same_bytes(server, tmp_path, name):
    content = FILES[name].encode()
    (tmp_path / name).write_bytes(content)
    result = run(server.url, tmp_path / name, "--from", "auto")
    assert result.returncode == 0, result.stderr
    assert without_date(result.stdout) == without_date(uploaded(server, name, content))
    assert (result.stdout == content) == name.startswith("german")


def test_a_file_in_a_folder_gets_those_bytes_too(server, tmp_path):
    names = "notes.txt", "notes.md", "notes.rst", "notes.ipynb", "film.srt", "german.md"
    (tmp_path / "en").mkdir()
    for name in names:
        (tmp_path / "en" / name).write_bytes(FILES[name].encode())
    result = run(server.url, tmp_path / "en", "-o", tmp_path / "de", "--from", "auto")
    assert result.returncode == 0, result.stderr
    for name in names:
        assert (tmp_path / "de" / name).read_bytes() == uploaded(server, name, FILES[name].encode())
