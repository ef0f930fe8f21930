"""Layout and accessibility."""

import pytest
from playwright.sync_api import expect

from tests.page.tab import DOOR, TRAIN

ARABIC = "الباب مفتوح والقطار القديم يغادر عند الظهر"
PHONE = {"width": 320, "height": 640}
DESKTOP = {"width": 1280, "height": 720}
UNCONSTRAINED_WIDTH = """menu => {
  const free = document.body.appendChild(menu.cloneNode(true));
  free.style = "position: fixed; max-width: none";
  const width = free.offsetWidth;
  free.remove();
  return width;
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_nothing_is_clipped_and_axe_finds_no_fault(open_tab, server, node_folder, viewport, scheme):
    tab = open_tab(server.url, viewport=viewport, color_scheme=scheme)

    def check():
        tab.page.evaluate((node_folder / "node_modules/axe-core/axe.min.js").read_text())
        violations = tab.page.evaluate("axe.run()")["violations"]
        assert [(violation["id"], node["html"]) for violation in violations for node in violation["nodes"]] == []
        assert tab.page.evaluate("document.documentElement.scrollWidth") == viewport["width"]

    tab("#source-language").select_option("en")
    tab.correct(tab.translate(DOOR), "Diese")
    tab.translate(f"{DOOR} {TRAIN} {'x' * 80}\n{ARABIC}.")
    for menu in tab(".bar select").all():
        assert menu.bounding_box()["width"] >= menu.evaluate(UNCONSTRAINED_WIDTH) - 1
    tab.drop("note.txt", DOOR.encode())
    tab.drop(f"{'long' * 30}.pdf", b"%PDF")
    tab("#next-note").click()
    expect(tab("#note")).to_be_visible()
    check()
    tab.select("Diese")
    tab.press("Alternatives")
    expect(tab("#alternatives button").first).to_be_focused()
    check()
    tab.press("New glossary")
    check()
    tab.press("Cancel")
    tab("#source-language").select_option("auto")
    tab.source.fill("Il fait très beau aujourd'hui.")
    expect(tab("#alert")).to_be_visible()
    check()


def test_a_warning_stands_on_its_sentence_which_may_run_from_right_to_left(tab, server):
    tab("#source-language").select_option("en")
    door = server.translate(DOOR)
    assert tab.translate(f"{ARABIC}.\n{DOOR}") == f"{ARABIC}.\n{door}"
    expect(tab("[data-label='Another language']")).to_have_text(f"{ARABIC}.")
    expect(tab("#note")).to_be_hidden()
    first, second = ARABIC.split()[:2]
    assert tab.place_of(first)[0] > tab.place_of(second)[0] > tab.place_of(door)[0]

    # The word that is seen there is the one that the textarea selects.
    tab("#completes").uncheck()
    tab.page.mouse.dblclick(*tab.place_of(second))
    expect(tab("#note")).to_contain_text("another language")
    tab.keyboard.insert_text("مغلق")
    assert tab.translation() == f"{ARABIC.replace(second, 'مغلق')}.\n{door}"
