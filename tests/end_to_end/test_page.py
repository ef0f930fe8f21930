"""The page, in real Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.samples import linked_words
from tests.servers import Server, wait_for

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser(program):
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def page(browser, server):
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "request", lambda request: request.url.startswith(("http://127.0.0.1", "data:")) or problems.append(request)
    )
    page.goto(server.url)
    yield page
    page.close()
    assert not problems


def translated(page, text, expected):
    page.fill("#source", text)
    expect(page.locator("#target")).to_have_text(expected)


def test_words_light_up_by_mouse_and_keyboard(page, server):
    text = "😀 The door is open."
    [hypothesis] = server.hypotheses(text)
    links = linked_words(text, hypothesis)
    first, door = hypothesis["text"].split()[1], next(word for word in links if "door" in links[word])
    translated(page, text, hypothesis["text"])
    expect(page.locator("#detected")).to_have_text("Detected: English")
    page.locator("#target span", has_text=door).hover()
    expect(page.locator(".lit")).to_have_text([*links[door], door])
    page.locator("#source-words span", has_text="open.").hover(force=True)
    expect(page.locator(".lit")).to_have_text(["open.", *(word for word in links if "open." in links[word])])
    page.focus("#copy")
    for key in ("Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator(".lit")).to_have_text([*links[first], first])


def test_alternatives_and_corrections(page, server):
    translated(page, "The door is open.", server.translate("The door is open."))
    page.click("#find-alternatives")
    second = page.locator("#alternatives button").nth(1)
    second.click()
    expect(page.locator("#target")).to_have_text(second.locator("bdi").inner_text())
    page.locator("#target span").first.click()
    page.keyboard.type("Das Tor")
    expect(page.locator("#target")).to_have_text(
        server.translate({"text": "The door is open.", "target_prefix": "Das Tor"})
    )


def test_a_slow_old_reply_never_overwrites_a_newer_one(page, server):
    held = []
    page.route("**/translate", lambda route: route.continue_() if held else held.append(route))
    page.fill("#source", "The door")
    wait_for(lambda: page.wait_for_timeout(50) or held)
    translated(page, "The window", server.translate("The window"))
    held[0].fulfill(json={"tgt": [[{"text": "stale", "score": -1}]]})
    page.wait_for_timeout(500)
    expect(page.locator("#target")).to_have_text(server.translate("The window"))


def test_markup_stays_text(page, server):
    page.check("[value=html]")
    text = "<img src=x onerror=boom()>The <b>door</b>"
    translated(page, text, server.translate(text, format="html"))
    expect(page.locator("#target")).to_contain_text("<img src=x onerror=boom()>")
    expect(page.locator("main img, main b")).to_have_count(0)


def test_warnings_right_to_left_text_and_a_phones_width(page):
    page.locator("#source-language").select_option("en")
    page.set_viewport_size({"width": 360, "height": 700})
    echo = {"text": "lorem ipsum", "score": -1, "warnings": [{"kind": "untranslated", "range": [0, 10]}]}
    page.route("**/translate", lambda route: route.fulfill(json={"tgt": [[echo]]}), times=1)
    page.fill("#source", "lorem ipsum")
    expect(page.locator("#warnings")).to_contain_text("left untranslated")
    translated(page, "שלום " + "ם" * 200, "שלום " + "ם" * 200)
    expect(page.locator("#target")).to_have_css("direction", "rtl")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_missing_key_and_an_unloaded_model(page, starter_repository, tmp_path):
    keys = {"NMTSERVE_API_KEYS": "one", "NMTSERVE_ADMIN_KEY": "boss"}
    with Server.embedded(starter_repository, tmp_path / "log", environment=keys) as server:
        page.goto(server.wait_until_ready().url)
        page.fill("#source", "The door")
        expect(page.locator("#problem")).to_have_text("This server needs an API key.")
        page.fill("#key", "one")
        page.keyboard.press("Enter")
        reply = server.post("/translate", {"src": [{"text": "The door"}]}, headers={"Authorization": "Bearer one"})
        expect(page.locator("#target")).to_have_text(reply.json()["tgt"][0][0]["text"])
        server.post("/unload_model", headers={"Authorization": "Bearer boss"})
        page.fill("#source", "The window")
        expect(page.locator("#problem")).to_have_text("The model t5-small is unloaded.")


def test_the_api_browser(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.locator(".opblock-summary-path", has_text="/reload_model")).to_be_visible()
