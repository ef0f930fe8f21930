"""A server with keys, and a second model that is declared to read German."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.page.tab import CAT, DOOR, paragraphs
from tests.servers import Server, add_relabelled

KEYS = {"NMTSERVE_API_KEYS": "one", "NMTSERVE_ADMIN_KEY": "boss"}
ADMIN = {"Authorization": "Bearer boss"}


@pytest.fixture(scope="module")
def server(starter_repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    repository = shutil.copytree(starter_repository, folder / "models")
    add_relabelled(repository, "de-en", "de", {"en": "French", "it": "Romanian"})
    with Server.embedded(repository, folder / "log", environment=KEYS) as server:
        yield server.wait_until_ready()


def enter_key(tab, key):
    expect(tab("#key")).to_be_focused()
    tab("#key").fill(key)
    tab.keyboard.press("Enter")


def translated(server, text, source, target):
    response = server.post("/translate", {"q": text, "source": source, "target": target}, headers=ADMIN)
    return response.json()["translatedText"]


@pytest.mark.parametrize("key", ["“one”", "оne", "two"])
def test_a_key_is_asked_for_on_load_until_it_is_valid(tab, server, key):
    expect(tab("#problem")).to_have_text("This server needs an API key.")
    enter_key(tab, key)
    expect(tab("#problem")).to_have_text("The API key is not valid.")
    expect(tab("#key")).to_have_value(key)
    tab.page.reload()
    expect(tab("#problem")).to_have_text("The API key is not valid.")
    enter_key(tab, " one ")
    expect(tab.source).to_be_focused()
    assert tab.translate(DOOR) == translated(server, DOOR, "en", "de")


def test_with_a_long_text_a_message_is_in_view(tab, server):
    expect(tab("#key")).to_be_focused()
    tab.source.fill(paragraphs(20))
    tab.source.press("Enter")
    tab.until(lambda: tab.page.evaluate("scrollY") > 500)
    expect(tab("#key")).to_be_in_viewport()
    tab("#key").focus()
    enter_key(tab, "one")
    tab.translation()
    assert server.post("/unload_model", {"model": "t5-small"}, headers=ADMIN).ok
    tab.source.press_sequentially(CAT)
    expect(tab("#problem")).to_contain_text("The model t5-small is unloaded.")
    expect(tab("#problem")).to_be_in_viewport()
    assert server.post("/reload_model", {"model": "t5-small"}, headers=ADMIN).ok
    assert tab.translation().endswith(translated(server, CAT, "en", "de"))


def test_languages_are_swapped_where_that_pair_is_served(tab, server):
    enter_key(tab, "one")
    corrected = tab.correct(tab.translate(DOOR), "Diese")
    tab.press("Swap languages")
    assert (tab.source.input_value(), tab.translation()) == (corrected, translated(server, corrected, "de", "en"))
    assert [tab(f"#{side}-language").input_value() for side in ("source", "target")] == ["de", "en"]
    tab.press("Swap languages")
    assert (tab.source.input_value(), tab.translation()) == (DOOR, corrected)
    tab("#target-language").select_option("fr")
    tab.translation()
    expect(tab("#swap")).to_be_disabled()


def test_through_a_pivot_sentences_are_corrected_one_by_one(tab, server):
    enter_key(tab, "one")
    tab("#target-language").select_option("it")
    door, cat = (translated(server, sentence, "en", "it") for sentence in (DOOR, CAT))
    assert tab.translate(f"{DOOR} {CAT}") == f"{door} {cat}"
    corrected = tab.correct(door, "Questa")
    assert corrected.startswith("Questa ")
    assert corrected.endswith(f" {cat}")
    assert tab.requested[-1] == DOOR
