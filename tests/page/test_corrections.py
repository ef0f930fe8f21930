import pytest
from playwright.sync_api import expect

from tests.page.tab import CAT, DOOR, TEXT, THREE, TRAIN, paragraphs
from tests.samples import linked_words


@pytest.fixture
def machine(tab, server):
    """Have the tab translate the three sentences, and return the model's translation of each."""
    translations = [*map(server.translate, THREE)]
    assert tab.translate(TEXT) == " ".join(translations)
    return translations


def completed(server, sentence, word):
    """Return the server's translation that starts with that word."""
    return server.translate({"text": sentence, "target_prefix": f"{word} "})


def test_corrections_are_completed_and_all_stay(tab, server, machine):
    tab.correct(machine[2], "Jene")
    both = f"{completed(server, DOOR, 'Diese')} {machine[1]} {completed(server, CAT, 'Jene')}"
    assert tab.correct(machine[0], "Diese") == both

    tab.requested.clear()
    tab.select("train", tab.source)
    tab.keyboard.insert_text("bus")
    changed = both.replace(machine[1], server.translate(TRAIN.replace("train", "bus")))
    assert (tab.translation(), tab.requested) == (changed, [TRAIN.replace("train", "bus")])
    for name in ("HTML", "Markdown", "Text"):
        tab.page.get_by_label(name, exact=True).check()
        assert tab.translation() == changed


def test_undo_and_redo_go_through_both_sides(tab, machine):
    steps = [tab.translation(), tab.correct(machine[1], "Jener")]
    tab.source.press("Control+End")
    tab.keyboard.type(" It is late")
    last = tab.translation()
    assert last.startswith(steps[1] + " ")
    for expected in reversed(steps):
        tab.keyboard.press("Control+z")
        assert (tab.translation(), tab.source.input_value()) == (expected, TEXT)
    tab.press("Redo")
    tab.target.press("Control+Shift+z")
    assert tab.translation() == last


def test_an_input_method_is_not_disturbed_and_its_word_is_one_step(tab, machine):
    session = tab.context.new_cdp_session(tab.page)
    tab.select(machine[1].split()[0] + " " + machine[1].split()[1])
    for text in ("j", "je", "jen"):
        session.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
        tab.page.wait_for_timeout(400)  # a completion is asked for
    session.send("Input.insertText", {"text": "Jener"})
    assert tab.translation().startswith(f"{machine[0]} Jener ")
    tab.keyboard.press("Control+z")
    assert tab.translation() == " ".join(machine)


def test_a_correction_is_offered_when_its_source_changes(tab, machine):
    tab("#completes").uncheck()
    corrected = tab.correct(machine[1], "Jener")
    assert corrected == " ".join([machine[0], f"Jener {machine[1].split(None, 1)[1]}", machine[2]])
    tab.select("noon", tab.source)
    tab.keyboard.type("midday")
    assert "Jener" not in tab.translation()
    expect(tab("#note")).to_contain_text("Jener")
    tab.press("Use it")
    assert tab.translation() == corrected
    expect(tab("#note")).to_be_hidden()


def test_alternatives_are_for_one_sentence_and_change_nothing_until_one_is_picked(tab, machine):
    tab.select(machine[1])
    tab.press("Alternatives")
    second = tab("#alternatives button").nth(1)
    picked = second.get_attribute("aria-label")
    assert (tab.requested[-1], tab.translation()) == (TRAIN, " ".join(machine))
    assert second.locator("ins, del").count()
    assert second.locator("span").count()
    second.click()
    tab.source.press("Control+End")
    tab.keyboard.type("\n")
    assert picked != machine[1]
    assert tab.translation() == f"{machine[0]} {picked} {machine[2]}\n"
    tab.press("Undo")
    tab.press("Undo")
    assert tab.translation() == " ".join(machine)


def test_every_word_can_be_reached_and_corrected(tab):
    """That holds also in an ICU message, which has no alignment."""
    message, _, last = tab.translate(f"{{n, plural, one {{# book}} other {{# books}}}}\n\n{CAT}").split("\n")
    tab("#completes").uncheck()
    tab.page.mouse.dblclick(*tab.place_of("plural"))
    tab.keyboard.type("select")
    for key in ("ArrowDown", "ArrowDown", "End", "!"):
        tab.keyboard.press(key)
    assert tab.translation() == f"{message.replace('plural', 'select')}\n\n{last}!"


def test_words_light_up_by_mouse_and_keyboard(tab, server):
    text = f"😀 {DOOR}"
    links = linked_words(text, server.hypotheses(text)[0])
    door = next(word for word in links if "door" in links[word])
    tab.translate(text)
    expect(tab("#detected")).to_have_text("Detected: English")
    tab.page.mouse.move(*tab.place_of(door))
    assert tab.highlighted() == sorted([door, *links[door]])
    tab.select("open.", tab.source)
    tab.until(lambda: tab.highlighted() == sorted(["open.", *(word for word in links if "open." in links[word])]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("HTML", f"<img src=x onerror=boom()><p>{DOOR} The <b>cat</b> is black.</p>"),
        ("Markdown", f"# Hello\n\n```\nleave this\n```\n\n{DOOR} The **cat** is [black](#x)."),
    ],
)
def test_markup_stays_text_and_is_corrected_by_sentence(tab, server, name, text):
    tab.page.get_by_label(name).check()
    whole = server.translate(text, format=name.lower())
    door = server.translate(DOOR)
    assert tab.translate(text) == whole
    assert tab.correct(door, "Diese") == whole.replace(door, completed(server, DOOR, "Diese"))
    expect(tab("main img, main b")).to_have_count(0)


def test_all_outlasts_a_reload_and_the_api_page_in_that_tab_alone(tab, server):
    tab("#source-language").select_option("en")
    tab("#target-language").select_option("fr")
    text = f"{DOOR}\n\n{paragraphs(12)}"
    tab.translate(text)
    corrected = tab.correct(server.translate(DOOR, target="fr"), "Cette")
    tab.page.reload()
    assert tab.translation() == corrected
    tab.page.get_by_role("link", name="API").click()
    tab.page.go_back()
    assert (tab.translation(), tab.source.input_value()) == (corrected, text)
    assert [tab(f"#{side}-language").input_value() for side in ("source", "target")] == ["en", "fr"]
    for field in (tab.source, tab.target):
        assert field.evaluate("field => field.scrollHeight === field.clientHeight")
    other = tab.context.new_page()
    other.goto(server.url)
    expect(other.locator("#source")).to_have_value("")
