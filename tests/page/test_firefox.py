"""The main job in Debian's Firefox, which Playwright cannot drive."""

import subprocess

import pytest
from marionette_driver import By
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from benchmarks.ports import free_ports
from tests.page.tab import CAT, DOOR
from tests.servers import wait_for


@pytest.fixture
def firefox(program, tmp_path):
    [port] = free_ports(1)
    preferences = {"marionette.port": port, "browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    (tmp_path / "user.js").write_text(
        "".join(f"user_pref({name!r}, {value!r});\n" for name, value in preferences.items())
    )
    with subprocess.Popen([program("firefox-esr"), "--headless", "--marionette", "--profile", tmp_path]) as process:
        try:
            browser = Marionette(port=port)
            browser.start_session(timeout=120)
            yield browser
            browser.delete_session()
        finally:
            process.terminate()


def test_translating_correcting_copying_and_a_file(firefox, server, tmp_path):
    def find(selector):
        return wait_for(lambda: firefox.find_elements(By.CSS_SELECTOR, selector))[0]

    def translation():
        return find("#target[aria-busy=false]").get_property("value")

    firefox.navigate(server.url)
    find("#source").send_keys(f"{DOOR}\n{CAT}")
    door, cat = map(server.translate, (DOOR, CAT))
    assert translation() == f"{door}\n{cat}"

    for keys in ([Keys.CONTROL, Keys.HOME], [Keys.CONTROL, Keys.SHIFT, Keys.ARROW_RIGHT], ["Diese"]):
        find("#target").send_keys(*keys)
    door = server.translate({"text": DOOR, "target_prefix": "Diese "})
    assert translation() == f"{door}\n{cat}"
    find("#target").send_keys(Keys.ARROW_DOWN)
    find("#find-alternatives").click()
    picked = find("#alternatives button").get_attribute("aria-label")
    find("#alternatives button").click()
    assert translation() == f"{door}\n{picked}"
    find("#target").send_keys(Keys.CONTROL, "z")
    firefox.refresh()
    assert translation() == f"{door}\n{cat}"

    find("#copy").click()
    wait_for(lambda: find("#status").text == "Copied")
    find("#source").send_keys(Keys.CONTROL, "a", "v")
    assert find("#source").get_property("value") == f"{door}\n{cat}"

    (tmp_path / "note.txt").write_text(CAT)
    firefox.execute_script("document.getElementById('file').hidden = false")  # in place of the system's dialog
    find("#file").send_keys(str(tmp_path / "note.txt"))
    find("#files .primary:not([hidden])").click()
    download = tmp_path / "note.de.txt"
    wait_for(lambda: download.exists() and download.read_text() == cat)
