import pytest
from playwright.sync_api import expect

from tests.page.proxy import reverse_proxy
from tests.page.tab import CAT, DOOR


@pytest.fixture
def url(program, server, tmp_path):
    with reverse_proxy(program("nginx"), server, tmp_path) as url:
        yield url


@pytest.mark.parametrize(("fault", "message"), [("refuses", "502"), ("hangs", "does not answer")])
def test_the_page_says_what_is_wrong_and_recovers_by_itself(open_tab, url, server, tmp_path, fault, message):
    tab = open_tab(url)
    tab.translate(DOOR)
    (tmp_path / fault).touch()
    tab.keyboard.type(f" {CAT}")
    expect(tab("#problem")).to_contain_text(message)
    expect(tab("#copy")).to_be_disabled()
    expect(tab("#status")).to_have_text("Not up to date")
    (tmp_path / fault).unlink()
    assert tab.translation() == server.translate(f"{DOOR} {CAT}")
    expect(tab("#alert")).to_be_hidden()
    expect(tab("#copy")).to_be_enabled()


def test_the_store_is_reached_under_another_host(open_tab, url, server):
    tab = open_tab(url)
    tab.drop("note.txt", DOOR.encode())
    assert tab.download() == ("note.de.txt", server.translate(DOOR).encode())


def test_every_example_of_the_api_browser_works_as_given(open_tab, url):
    """It skips those that need an id from another, and those that would disturb the other tests' model."""
    tab = open_tab(f"{url}docs/")
    expect(tab(".opblock-summary-path").first).to_be_visible()
    operations = tab(".opblock:not(:has([data-path*='{'], [data-path$=load_model]))").all()
    assert len(operations) > 15
    for operation in operations:
        operation.locator(".opblock-summary-control").dispatch_event("click")
        operation.locator(".responses-table").wait_for()  # the button comes before the form is built
        for body in operation.locator("textarea").all():
            expect(body).not_to_have_value("")
        for field in operation.locator("[type=file]").all():
            field.set_input_files({"name": "note.txt", "mimeType": "text/plain", "buffer": DOOR.encode()})
        with tab.page.expect_response(lambda response: response.request.resource_type == "fetch") as answer:
            operation.locator(".execute").dispatch_event("click")
        assert answer.value.ok and answer.value.url.startswith(url), (answer.value.url, answer.value.text())
        operation.locator(".opblock-summary-control").dispatch_event("click")
