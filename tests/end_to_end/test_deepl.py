import json
import subprocess

import deepl
import pytest

from tests.samples import TAG

NODE_PROGRAM = """
const client = new (require("deepl-node").Translator)("any", { serverUrl: process.argv[1] });
const options = { tagHandling: "xml", ignoreTags: ["x", "y"] };
Promise.all([client.translateText(["The door", "The <y>window</y>"], null, "de", options), client.getTargetLanguages()])
  .then(([texts, languages]) => console.log(JSON.stringify([texts.map((t) => t.text), languages.map((l) => l.code)])));
"""


@pytest.fixture
def client(server):
    return deepl.DeepLClient("any", server_url=server.url)


def test_the_python_client(server, client):
    [door, window] = client.translate_text(["The door", "The window"], target_lang="DE", formality="prefer_more")
    assert (door.text, window.text) == (server.translate("The door"), server.translate("The window"))
    assert (door.detected_source_lang, door.billed_characters) == ("EN", 8)
    assert client.translate_text("The door", target_lang="EN-GB").text == "The door"
    assert [language.code for language in client.get_source_languages()] == ["EN"]
    assert [language.code for language in client.get_target_languages()] == ["DE", "FR", "RO"]
    assert not client.get_usage().any_character_limit_reached
    assert [pair.target_lang for pair in client.get_glossary_languages()] == ["de", "fr", "ro"]


def test_a_line_break_can_be_inside_a_sentence(server, client):
    result = client.translate_text("The black\ndog is big.", target_lang="DE", split_sentences="nonewlines")
    assert result.text.count("\n") == 1 and result.text.split() == server.translate("The black dog is big.").split()


def test_tags_split_sentences_or_do_not(server, client):
    def words(text, **options):
        return TAG.sub(" ", client.translate_text(text, target_lang="FR", tag_handling="xml", **options).text).split()

    parts = "We like the old ", "Italian car"
    whole = server.translate("".join(parts), target="fr").split()
    apart = " ".join(server.translate(part, target="fr") for part in parts).split()
    paragraphs = "".join(f"<par>{part}</par>" for part in parts)
    assert words(paragraphs, non_splitting_tags=["par"]) == words(paragraphs, outline_detection=False) == whole
    assert words(paragraphs) == words("We like the old <b>Italian car</b>", splitting_tags="b") == apart


def test_what_cannot_be_honoured_is_refused(client):
    with pytest.raises(deepl.DeepLException, match="formality"):
        client.translate_text("a", target_lang="DE", formality="more")
    with pytest.raises(deepl.DeepLException, match="custom_instructions"):
        client.translate_text("a", target_lang="DE", custom_instructions=["Be brief"])
    with pytest.raises(deepl.DeepLException, match="custom_instructions"):
        client.translate_text(
            "a", target_lang="DE", customizations=deepl.TranslationCustomizations(custom_instructions=["Be brief"])
        )
    with pytest.raises(deepl.DeepLException, match="style_profile_id"):
        client.translate_text("a", target_lang="DE", style_profile="mine")


def test_requests_as_weblate_sends_them(server):
    listed = server.get("/v3/languages?resource=translate_text").json()
    languages = {language["lang"]: language for language in listed}
    assert languages["en"]["usable_as_source"] and languages["de"]["usable_as_target"]
    assert server.get("/v3/languages?resource=write").json() == []
    text = 'Delete <x id="7"></x> &amp; all files'
    body = {"text": [text], "source_lang": "EN", "target_lang": "DE", "formality": "default", "context": "a button"}
    [result] = server.post("/v2/translate", body | {"tag_handling": "xml", "ignore_tags": ["x"]}).json()["translations"]
    assert all(part in result["text"] for part in ('<x id="7"></x>', "&amp;")) and "files" not in result["text"]


def test_the_node_client(server, node_folder):
    output = subprocess.check_output(["node", "-e", NODE_PROGRAM, server.url], cwd=node_folder)
    texts, languages = json.loads(output)
    assert texts[0] == server.translate("The door") and "<y>window</y>" in texts[1] and languages == ["de", "fr", "ro"]
