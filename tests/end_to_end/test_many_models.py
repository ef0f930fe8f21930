"""Routing, detection and pivoting. The second model is the starter again, declared as German to Italian.

It really writes French, so that its answers differ from the first model's.
"""

import re
import shutil

import pytest

from tests.samples import TAG, check_alignment, linked_sentences, linked_words
from tests.servers import Server, add_relabelled, edit_config

INFERENCE_OPTIONS = {
    "json_schema": {"type": "object", "properties": {"language": {"enum": ["fr", "ro"]}}},
    "options": [{"option_path": "language", "config_path": "target"}],
}


@pytest.fixture(scope="module")
def two_models(starter_repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    repository = shutil.copytree(starter_repository, folder / "models")
    edit_config(repository / "t5-small" / "1", inference_options=INFERENCE_OPTIONS)
    with Server.embedded(repository, folder / "log") as server:
        server.wait_until_ready()
        add_relabelled(repository, "de-it", "de", {"it": "French"})
        assert server.send(["a"], source="de", target="it").status_code == 400
        assert server.post("/reload_model").ok
        yield server


def test_models_are_listed(two_models):
    added, starter = two_models.get("/models").json()["models"]
    assert (starter["name"], starter["default"], len(starter["pairs"])) == ("t5-small", True, 3)
    assert (starter["engine"], added["engine"]) == ("stepping", "stepping")
    assert (added["state"], added["version"], added["pairs"]) == ("ready", "1", [{"source": "de", "target": "it"}])
    targets = {language["code"]: language["targets"] for language in two_models.get("/languages").json()}
    assert targets["en"] == ["de", "fr", "it", "ro"]


def test_one_request_mixes_models_and_pairs(two_models):
    configs = [{"target": "ro"}, {"model": "de-it"}, {}, {"source": "DE-at", "target": "it"}]
    reply = two_models.send([{"text": "The door", "config": config} for config in configs]).json()
    romanian, french, german = (two_models.translate("The door", target=target) for target in ("ro", "fr", "de"))
    assert [best["text"] for best, *_ in reply["tgt"]] == [romanian, french, german, french]
    assert len({romanian, french, german}) == 3


def test_a_pivot_is_one_model_after_the_other(two_models):
    text = "The door is open."
    assert two_models.translate(text, target="it") == two_models.translate(two_models.translate(text), model="de-it")


def test_inference_options(two_models):
    french = two_models.translate("The door", target="fr")
    assert two_models.translate({"text": "The door", "options": {"language": "fr"}}) == french
    assert two_models.send([{"text": "The door", "options": {"language": "it"}}]).status_code == 400


def test_detection_is_per_text(two_models):
    german = "Das Wetter ist heute sehr schön."
    reply = two_models.send(["The weather is fine today.", german], source="auto", target="de").json()
    assert reply["detected"] == ["en", "de"]
    assert [best["text"] for best, *_ in reply["tgt"]] == [two_models.translate("The weather is fine today."), german]


def test_a_stored_glossary_goes_through_a_pivot(two_models):
    dictionary = {"source_lang": "en", "target_lang": "it", "entries": "bone\tosso\ndog\tthe big cat"}
    stored = two_models.post("/v2/glossaries", {"name": "pets", **dictionary}).json()["glossary_id"]
    text = "The dog has a bone."
    terms = {"bone": "osso", "dog": "the big cat"}
    translation = two_models.translate(text, target="it", glossary_id=stored)
    assert translation == two_models.translate(text, target="it", glossary=terms) and "osso" in translation


def test_a_pivot_keeps_markup_spans_terms_and_alignment(two_models):
    text = "The <b>dog</b> of {name} has a bone."
    hypotheses = two_models.hypotheses(text, target="it", format="html", glossary={"bone": "osso"}, n_best=2)
    best = hypotheses[0]
    assert len(hypotheses) == 2 and TAG.findall(best["text"]) == ["<b>", "</b>"]
    check_alignment(text, best, is_markup=True)
    links = linked_words(text, best)
    bold = re.search("<b>(.*)</b>", best["text"])[1].split()
    assert any("dog" in links.get(word, []) for word in bold)
    assert [sources for word, sources in links.items() if re.search("{name}|osso", word)] == [["{name}"], ["bone."]]


def test_a_pivot_aligns_sentences(two_models):
    parts = ["The door is open.", "The old train leaves at noon."]
    text = f"😀 {parts[0]}\n\n12\n{parts[1]}"
    [best] = two_models.hypotheses(text, target="it", align_sentences=True)
    assert linked_sentences(text, best) == [(part, two_models.translate(part, target="it")) for part in parts]


def test_unloading_one_model_leaves_the_other(two_models):
    assert two_models.post("/unload_model", {"model": "de-it"}).ok
    assert two_models.get("/status").json() == {"status": "ready", "models": {"de-it": "unloaded"}}
    assert two_models.get("/status?model=de-it").status_code == 503
    assert [two_models.send(["a"], target=target).status_code for target in ("fr", "it", "ja")] == [200, 503, 400]
    assert two_models.post("/reload_model", {"model": "de-it"}).ok
