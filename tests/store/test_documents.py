import io
import json
import random
import socket
import subprocess
import zipfile

import deepl
import docx
import pytest
import requests

from nmtserve.contract import limits
from tests.end_to_end.test_translate_command import run
from tests.servers import sentences

FILES = {
    "notes.txt": "The door is open.\r\n\r\nThe window\r\n",
    "PAGE.HTML": '<html><p title="The door">The <b>door</b> is open.</p></html>',
    "read me.md": "# The door\n\nIt is *open*.\n",
    "film.srt": "1\n00:00:01,000 --> 00:00:02,000\nThe door is open.\n",
    "en.json": '{"door": "The door of {name} is open."}',
    "strings.xml": '<resources><string name="a">The door is open.</string></resources>',
    "app.pot": 'msgid "The door is open."\nmsgstr ""\n',
}
NODE_PROGRAM = """
const deepl = require("deepl-node"), client = new deepl.DeepLClient("first-key", { serverUrl: process.argv[1] });
const pair = { sourceLangCode: "en", targetLangCode: "de" };
const dictionary = (entries) => ({ ...pair, entries: new deepl.GlossaryEntries({ entries }) });
(async () => {
  const glossary = await client.createMultilingualGlossary("node", [dictionary({ door: "Pforte" })]);
  await client.updateMultilingualGlossaryDictionary(glossary, dictionary({ house: "Villa" }));
  await client.translateDocument("in.txt", "out.txt", "en", "de", { glossary });
  const { text } = await client.translateText("The door", "en", "de", { glossary });
  await client.deleteMultilingualGlossary(glossary);
  console.log(JSON.stringify(text));
})();
"""


def word_file(media_bytes=0):
    """Return a .docx with a bold word, and a picture of this size that cannot be compressed."""
    document = docx.Document()
    document.add_paragraph("The old ").add_run("door").bold = True
    file = io.BytesIO()
    document.save(file)
    with zipfile.ZipFile(file, "a") as package:
        package.writestr("word/media/image1.png", random.Random(1).randbytes(media_bytes))
    return file.getvalue()


@pytest.mark.parametrize("name", FILES)
def test_a_file_comes_back_as_the_command_line_gives_it(user, name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name].encode())
    expected = run(user.server.url, tmp_path / name, "--api-key", user.key).stdout
    assert user.fetch(user.upload(FILES[name].encode(), name).json()).content == expected != FILES[name].encode()


def test_the_python_client_with_a_large_docx_and_a_glossary(user):
    stored = user.glossary("door\tPforte")
    original = word_file(2 * limits.BODY_BYTES)
    options = {"filename": "a.docx", "source_lang": "EN", "target_lang": "DE", "glossary_ids": [stored]}
    handle = user.deepl.translate_document_upload(original, **options)
    user.deepl.delete_glossary(stored)
    status = user.wait({"document_id": handle.document_id, "document_key": handle.document_key}, "done")
    assert status["billed_characters"] == 12

    result = io.BytesIO()
    user.deepl.translate_document_download(handle, result, chunk_size=1 << 20)
    assert [text_run.text for text_run in docx.Document(result).paragraphs[0].runs if text_run.bold] == ["Pforte"]
    before, after = (zipfile.ZipFile(file).read("word/media/image1.png") for file in (io.BytesIO(original), result))
    assert before == after
    with pytest.raises(deepl.DeepLException, match="Not found"):
        user.deepl.translate_document_get_status(handle)


def test_the_node_client(user, node_folder):
    (node_folder / "in.txt").write_text("The door of the house is open.")
    (node_folder / "out.txt").unlink(missing_ok=True)
    output = subprocess.check_output(["node", "-e", NODE_PROGRAM, user.server.url], cwd=node_folder)
    assert "Pforte" in json.loads(output) and "Villa" in (node_folder / "out.txt").read_text(encoding="utf-8")


def test_libretranslates_files(user):
    # A browser sends the fields in this order.
    fields = {"file": ('../Tür "1";.html', "<p>The door</p>"), "source": (None, "auto"), "target": (None, "fr")}
    assert user.server.post("/translate_file", files=fields).status_code == 400
    reply = user.server.post("/translate_file", files=fields | {"api_key": (None, user.key)}).json()
    response = requests.get(reply["translatedFileUrl"])
    assert response.text == user.translate("<p>The door</p>", format="html", target="fr")
    assert response.headers["Content-Type"] == "application/octet-stream"
    assert response.headers["Content-Disposition"].startswith('attachment; filename="T_r _')
    assert requests.get(reply["translatedFileUrl"]).status_code == 404
    failure = user.call("POST", "/translate_file", files=fields | {"file": ("a.docx", "no zip")})
    assert failure.status_code == 400 and "another kind" in failure.json()["error"]


def test_a_long_job_has_an_estimate_and_is_not_handed_out_early(user):
    lines = sentences(600)
    handle = user.upload("\n".join(lines)).json()
    assert user.ask(handle, "/result").status_code == 503
    assert user.estimate(handle) >= 1
    assert user.fetch(user.upload("The door").json()).text == user.translate("The door")
    translated = user.fetch(handle).content.decode().split("\n")
    assert len(translated) == len(lines) and not {*translated} & {*lines}


@pytest.mark.parametrize("frontend", ["sqlite"], indirect=True)
def test_a_page_that_is_one_request_has_an_estimate_too(user):
    handle = user.upload("".join(f"<p>{line}</p>" for line in sentences(500)), "a.html").json()
    assert user.estimate(handle) >= 1
    assert user.fetch(handle).text.count("<p>") == 500


def test_a_download_that_breaks_off_can_be_repeated(user):
    handle = user.upload(word_file(1_500_000), "a.docx").json()
    user.wait(handle, "done")
    with socket.socket() as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.connect(("127.0.0.1", user.server.port))
        path = f"/v2/document/{handle['document_id']}/result?document_key={handle['document_key']}&auth_key={user.key}"
        client.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 200")
        assert user.ask(handle).ok
    assert zipfile.ZipFile(io.BytesIO(user.fetch(handle).content)).testzip() is None


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("a.pdf", {}, "docx, pptx"),
        ("a.txt", {"target_lang": "JA"}, "en-de"),
        ("a.txt", {"source_lang": "DE"}, "are equal"),
        ("a.txt", {"output_format": "docx"}, "converts no"),
        ("a.txt", {"formality": "more"}, "formality"),
        ("a.txt", {"glossary_id": "x"}, "source_lang"),
    ],
)
def test_what_is_refused_at_once(user, name, fields, cause):
    response = user.upload("The door", name, **fields)
    assert response.status_code == 400 and cause in response.json()["message"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", "The door", "another kind"),
        ("a.txt", "Tür".encode("latin-1"), "UTF-8"),
        ("a.xml", "<a>The door</b>", "line 1"),
        ("a.txt", "La réunion commence à neuf heures dans la grande salle.", "French"),
    ],
)
def test_what_fails_later_says_why(user, name, content, cause):
    handle = user.upload(content, name).json()
    assert cause in user.wait(handle, "error", "done")["error_message"]
    assert user.ask(handle, "/result").status_code == 400


def test_an_empty_file_and_one_past_the_limit(user):
    assert user.fetch(user.upload(b"").json()).content == b""
    assert user.upload(bytes(limits.UPLOAD_BYTES + 1)).status_code == 413
