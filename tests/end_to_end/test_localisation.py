"""`nmtserve translate` on catalogues, judged by their own tools."""

import gettext
import json
import subprocess

from tests.documents.catalogues import SAMPLES
from tests.end_to_end.test_translate_command import run


def test_a_folder_of_catalogues_compiles_and_keeps_edits(server, program, tmp_path):
    (source := tmp_path / "source").mkdir()
    for name, (_, text) in SAMPLES.items():
        (source / name).write_text(text)
    arguments = source, "--to", "ro", "-o", (out := tmp_path / "values-ro")
    assert b"Entries: 14 translated, 0 kept" in run(server.url, *arguments).stderr

    subprocess.run([program("msgfmt"), "-cf", "-o", tmp_path / "app.mo", out / "app.po"], check=True)
    subprocess.run([program("aapt2"), "compile", "-o", tmp_path, out / "strings.xml"], check=True)
    with (tmp_path / "app.mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    assert compiled.gettext("_Open the door\n").count("_") == 1 and "nplurals=3" in compiled.info()["plural-forms"]
    assert "doors}" not in (out / "en.arb").read_text()

    (out / "en.json").write_text(json.dumps(json.loads((out / "en.json").read_text()) | {"item_one": "mine"}))
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in out.iterdir()}
    assert b"Entries: 0 translated, 14 kept, 0 need review." in run(server.url, *arguments).stderr
    assert before == {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in out.iterdir()}
    run(server.url, *arguments, "--overwrite")
    assert "mine" not in (out / "en.json").read_text()


def test_the_summary_lists_what_needs_review(server, tmp_path):
    (tmp_path / "en.json").write_text('{"a": {"b": "La réunion commence à neuf heures dans la grande salle."}}')
    result = run(server.url, tmp_path / "en.json")
    assert result.stderr == b"Needs review: a.b: other language\nEntries: 1 translated, 0 kept, 1 need review.\n"
