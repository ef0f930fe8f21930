"""What the page shows and hands out while it waits for the server."""

import pytest
from playwright.sync_api import expect

from tests.page.tab import CAT, DOOR, paragraphs


@pytest.mark.parametrize("is_secure", [True, False])
def test_copy_gives_the_current_translation_as_plain_text(open_tab, server, is_secure):
    tab = open_tab(server.url, color_scheme="dark")
    tab.translate(f"{DOOR}\n")
    held = tab.hold()
    tab("#target-language").select_option("fr")
    if not is_secure:  # as on a local network
        tab.page.evaluate("Object.defineProperty(navigator, 'clipboard', { configurable: true })")
    tab.press("Copy")
    expect(tab("#status")).to_have_text("Will copy when done…")
    tab.until(lambda: held)[0].continue_()
    expect(tab("#status")).to_have_text("Copied")
    tab.page.evaluate("delete navigator.clipboard")
    assert tab.copied() == server.translate(f"{DOOR}\n", target="fr")


def test_copy_right_after_typing(tab, server):
    tab.translate(DOOR)
    tab.keyboard.type(f" {CAT}")
    tab.press("Copy")
    assert tab.copied() == server.translate(f"{DOOR} {CAT}")


def test_what_is_out_of_date_can_be_neither_copied_nor_corrected(tab):
    old = tab.translate(DOOR)
    tab.hold()
    tab.select("door", tab.source)
    tab.keyboard.type("gate")
    expect(tab(".stale")).to_have_text(old)
    for key, message in (("Control+c", "Not copied"), ("x", "not translated yet")):
        tab.select(old)
        tab.keyboard.press(key)
        expect(tab("#status")).to_contain_text(message)
    assert tab.target.input_value() == old


def test_paragraphs_appear_while_typing_goes_on(tab, server):
    held = tab.hold()
    text = paragraphs(20)
    tab.source.fill(text)
    tab.source.press("Control+End")
    tab.until(lambda: held)
    tab.keyboard.type(" And")
    held[0].continue_()
    tab.keyboard.type(" so on")
    tab.until(lambda: len(held) > 1)
    assert tab.target.input_value() == server.translate(tab.requested[0]) + "…"
    assert len(tab.requested[0]) < len(text) / 2
    expect(tab("#status")).to_have_text("Translating…")
    expect(tab("#progress")).to_be_in_viewport()
    assert tab.page.evaluate("scrollY") > 500
    tab.page.unroute("**/translate")
    assert tab.translation() == server.translate(f"{text} And so on")
    expect(tab("#progress")).to_be_hidden()


def test_a_sentences_translation_is_in_view_where_its_pane_is_not(open_tab, server):
    tab = open_tab(server.url, viewport={"width": 320, "height": 640})
    tab.translate(f"{DOOR}\n\n{paragraphs(5)}")
    tab.select("door", tab.source)
    expect(tab("#counterpart")).to_have_text(server.translate(DOOR))
    expect(tab("#counterpart")).to_be_in_viewport()


def test_an_answer_for_the_former_language_never_shows(tab, server):
    held = tab.hold()
    tab.source.fill(DOOR)
    tab.until(lambda: held)
    tab("#target-language").select_option("fr")
    tab.until(lambda: len(held) > 1)
    for route in reversed(held):
        route.continue_()
        assert tab.translation() == server.translate(DOOR, target="fr")


def test_a_refusal_names_its_cause_and_ends_with_it(tab, server):
    for text, cause in (
        ("Il fait très beau aujourd'hui.", "French"),
        ("Das Wetter ist heute schön.", "German already"),
    ):
        tab.source.fill(text)
        expect(tab("#problem")).to_contain_text(cause)
        expect(tab("#copy")).to_be_disabled()
    assert tab.translate(DOOR) == server.translate(DOOR)
    expect(tab("#alert")).to_be_hidden()
