import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Entries

from nmtserve.contract import limits
from tests.servers import sentences

TEXT = "The door of the house is open."


def test_version_2(user):
    client = user.deepl
    terms = {"door": "Pforte", '"A%=&"': "深 🪨"}
    created = client.create_glossary("Häuser", "EN", "DE", terms)
    assert (created.name, created.source_lang, created.entry_count, created.ready) == ("Häuser", "EN", 2, True)
    assert client.get_glossary(created.glossary_id).creation_time == created.creation_time
    assert client.get_glossary_entries(created) == terms
    assert created.glossary_id in [glossary.glossary_id for glossary in client.list_glossaries()]
    result = client.translate_text(
        TEXT, source_lang="EN", target_lang="DE", customizations=deepl.TranslationCustomizations(glossary_ids=[created])
    )
    assert result.text == user.translate(TEXT, glossary=terms)
    client.delete_glossary(created)
    with pytest.raises(deepl.NotFoundException):
        client.get_glossary(created.glossary_id)
    assert user.send(TEXT, glossary_id=created.glossary_id).status_code == 404


def test_version_3(user):
    client = user.deepl
    created = client.create_multilingual_glossary(
        "both", [Entries("en", "fr", {"door": "portail"}), Entries("en", "de", {"door": "Pforte"})]
    )

    def translated(target):
        return client.translate_text(TEXT, source_lang="EN", target_lang=target, glossary=created.glossary_id).text

    assert "portail" in translated("FR") and "Pforte" in translated("DE")
    assert user.call("GET", f"/v2/glossaries/{created.glossary_id}").status_code == 400
    edited = client.update_multilingual_glossary_dictionary(created, Entries("en", "de", {"house": "Villa"}))
    counts = [(dictionary.target_lang, dictionary.entry_count) for dictionary in edited.dictionaries]
    assert counts == [("FR", 1), ("DE", 2)]
    assert "Pforte" in translated("DE") and "Villa" in translated("DE")
    client.replace_multilingual_glossary_dictionary(created, Entries("en", "de", {"door": "Luke"}))
    assert "Luke" in translated("DE") and "Villa" not in translated("DE")
    assert client.get_multilingual_glossary_dictionary_entries(created, "en", "de").entries == {"door": "Luke"}
    assert client.update_multilingual_glossary_name(created, "new").name == "new"
    client.delete_multilingual_glossary_dictionary(created, source_lang="en", target_lang="fr")
    with pytest.raises(deepl.DeepLException, match="No dictionary"):
        translated("FR")
    client.delete_multilingual_glossary(created)
    assert created.glossary_id not in [glossary.glossary_id for glossary in client.list_multilingual_glossaries()]


def test_the_first_of_several_wins_and_a_requests_own_terms_win_over_all(user):
    ids = [user.glossary("door\tPforte"), user.glossary("door\tLuke\nhouse\tVilla")]
    text = user.deepl.translate_text(TEXT, source_lang="EN", target_lang="DE", glossary_ids=ids).text
    assert "Pforte" in text and "Villa" in text
    assert "Klappe" in user.translate(TEXT, glossary_id=ids[0], glossary={"door": "Klappe"})
    source = [{"text": TEXT}, {"text": TEXT, "config": {"glossary_id": ids[1]}}]
    reply = user.call("POST", "/translate", {"src": source, "options": {"config": {"glossary_id": ids[0]}}}).json()
    assert "Pforte" in reply["tgt"][0][0]["text"] and "Luke" in reply["tgt"][1][0]["text"]
    libre = {"q": TEXT, "source": "auto", "target": "de", "glossary_id": ids[0].upper()}
    assert "Pforte" in user.call("POST", "/translate", libre).json()["translatedText"]


def test_as_weblate_does(user):
    listed = user.call("GET", "/v3/languages?resource=glossary").json()
    languages = {language["lang"]: language for language in listed}
    assert languages["en"]["usable_as_source"] and languages["de"]["usable_as_target"]
    dictionary = {"source_lang": "en", "target_lang": "de", "entries": "door\tLuke", "entries_format": "tsv"}
    assert user.call("POST", "/v3/glossaries", {"name": "weblate:1:EN:DE:a", "dictionaries": [dictionary]}).ok
    glossaries = user.call("GET", "/v3/glossaries").json()["glossaries"]
    ids = {glossary["name"]: glossary["glossary_id"] for glossary in glossaries}
    path = f"/v3/glossaries/{ids['weblate:1:EN:DE:a']}"
    assert user.call("PUT", f"{path}/dictionaries", dictionary | {"entries": "door\tPforte"}).ok
    assert user.call("PATCH", path, {"name": "weblate:1:EN:DE:b"}).ok
    body = {"text": ['Open the door <x id="9"></x>'], "source_lang": "EN", "target_lang": "DE", "formality": "default"}
    body |= {"tag_handling": "xml", "ignore_tags": ["x"], "glossary_id": ids["weblate:1:EN:DE:a"]}
    text = user.call("POST", "/v2/translate", body).json()["translations"][0]["text"]
    assert "Pforte" in text and '<x id="9"></x>' in text


def test_deepls_command_line(user, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "deepl", "--auth-key", user.key, "--server-url", user.server.url]
        return subprocess.check_output([*command, *arguments], text=True, encoding="utf-8")

    table = run("glossary", "create", "--name=cli", "--from=en", "--to=de", "door=Pforte")
    glossary = table.splitlines()[-1].split()[0]
    (tmp_path / "a.txt").write_text(TEXT)
    run("document", "--from=en", "--to=de", f"--glossary-id={glossary}", tmp_path / "a.txt", tmp_path / "out")
    assert "Pforte" in (tmp_path / "out" / "a.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("entries", "entries_format"),
    [
        ("\ufeffyes, sir\tjawohl\r\n\r\n car \tWagen\t\r\ncar\tWagen\r\n", "tsv"),
        ('"yes, sir", jawohl\rcar,Wagen,EN,de\rcar,voiture,en,fr', "csv"),
        ("sep=;\r\ncar;Wagen\r\nyes, sir;jawohl\r\n", "csv"),
    ],
)
def test_entries_as_people_save_them(user, entries, entries_format):
    stored = user.store(entries, entries_format).json()["glossary_id"]
    assert user.deepl.get_glossary_entries(stored) == {"yes, sir": "jawohl", "car": "Wagen"}


@pytest.mark.parametrize(
    ("entries", "fields", "cause"),
    [
        ("a\tb\nc", {}, "Line 2"),
        ("a\tb\n\na\tc", {}, "Line 3"),
        ("a\0\tb", {}, "Line 1"),
        ("a\t" + "b" * 257, {}, "256"),
        ('a,"b', {"entries_format": "csv"}, "Line 1"),
        ("\n", {}, "no entries"),
        ("a\tb", {"target_lang": "xx"}, "language code"),
        ("a\tb", {"target_lang": "EN"}, "different"),
        ("a\tb", {"name": "a\0"}, "name"),
    ],
)
def test_bad_entries_are_refused_by_their_cause(user, entries, fields, cause):
    response = user.store(entries, **fields)
    assert response.status_code == 400 and cause in response.json()["message"]


def test_the_largest_glossary_for_many_clients_and_a_long_text(user):
    stored = user.glossary("".join(f"term{n}\tWort{n}\n" for n in range(limits.GLOSSARY_TERMS - 1)) + "train\tBähnle")
    texts = [*sentences(8), "\n".join(sentences(1) * 300)]
    with ThreadPoolExecutor(len(texts)) as pool:
        results = list(pool.map(lambda text: user.translate(text, glossary_id=stored), texts))
    assert all("Bähnle" in line for result in results for line in result.splitlines())
    more = {"name": "new", "dictionaries": [{"source_lang": "en", "target_lang": "de", "entries": "a\tb"}]}
    assert user.call("PATCH", f"/v3/glossaries/{stored}", more).status_code == 400
    assert user.call("GET", f"/v3/glossaries/{stored}").json()["name"] == "terms"


def test_edits_at_once_lose_no_entry(user):
    stored = user.glossary("a\tb")
    path = f"/v3/glossaries/{stored}"
    edits = [{"dictionaries": [{"source_lang": "en", "target_lang": "de", "entries": f"t{n}\tb"}]} for n in range(20)]
    with ThreadPoolExecutor(10) as pool:
        assert all(pool.map(lambda edit: user.call("PATCH", path, edit).ok, edits))
    assert user.call("GET", path).json()["dictionaries"][0]["entry_count"] == 21
