"""Files and stored glossaries."""

import io

import docx
from playwright.sync_api import expect

from tests.page.tab import CAT, DOOR
from tests.servers import sentences


def shown_terms(tab):
    return tab("#terms input").evaluate_all("fields => fields.map(({ value }) => value)")


def store_glossary(server, name, entries):
    body = {"name": name, "source_lang": "en", "target_lang": "de", "entries": entries}
    return server.post("/v2/glossaries", body).json()["glossary_id"]


def test_a_dropped_file_shows_its_progress_and_outlasts_a_reload(tab, server):
    lines = sentences(1500, 70_000)
    document = docx.Document()
    for sentence in lines:
        document.add_paragraph(sentence)
    file = io.BytesIO()
    document.save(file)
    tab("#target-language").select_option("fr")
    tab.drop("Bücher <i>.docx", file.getvalue())
    expect(tab("#files li")).to_contain_text("left")
    assert 0 <= tab("#files progress").evaluate("bar => bar.position") < 1
    tab.page.reload()
    expect(tab("#files li")).to_contain_text("Bücher <i>.docx → French")
    name, content = tab.download()
    assert name.startswith("Bücher")
    assert name.endswith(".fr.docx")
    assert tab.download() == (name, content)
    assert docx.Document(io.BytesIO(content)).paragraphs[-1].text == server.translate(lines[-1], target="fr")


def test_a_file_that_fails_says_why_and_harms_no_other(tab):
    files = {"a.pdf": b"%PDF", "b.docx": b"no zip", "c.txt": DOOR.encode()}
    with tab.page.expect_file_chooser() as chooser:
        tab.press("Translate a file")
    chooser.value.set_files([{"name": name, "mimeType": "a/b", "buffer": data} for name, data in files.items()])
    expect(tab("#files .trouble")).to_contain_text(["Invalid file extension", "b.docx → GermanIt "])
    assert tab.download()[0] == "c.de.txt"
    tab.press("Remove a.pdf")
    expect(tab("#files li")).to_have_count(2)


def test_a_glossary_is_made_used_and_deleted(tab, server):
    plain = tab.translate(DOOR)
    tab.press("New glossary")
    tab.page.get_by_label("Name").fill("<b>Gates</b>")
    tab.page.get_by_label("English term").first.fill("door")
    tab.press("Save")
    expect(tab("#glossary-problem")).to_have_text("“door” needs its German term.")
    tab.page.get_by_label("German term").first.fill("Pforte")
    tab.press("Save")
    expect(tab("#glossary :checked")).to_have_text("<b>Gates</b>")
    assert "Pforte" in tab.translation()
    tab.drop("note.txt", DOOR.encode())
    assert b"Pforte" in tab.download()[1]

    tab("#target-language").select_option("fr")
    assert tab.translation() == server.translate(DOOR, target="fr")
    expect(tab("#glossary :checked")).to_contain_text("not for this pair")
    tab("#target-language").select_option("de")
    tab.page.on("dialog", lambda dialog: dialog.accept())
    tab.press("Edit glossary")
    tab.press("Delete")
    expect(tab.target).to_have_value(plain)
    assert "Gates" not in server.get("/v3/glossaries").text


def test_an_edit_keeps_a_colleagues_terms(open_tab, server):
    glossary = store_glossary(
        server, "Shared", "door\tPforte\ncat\tMieze\n" + "".join(f"x{n}\ty\n" for n in range(5000))
    )
    tab = open_tab(server.url)
    tab("#glossary").select_option(label="Shared")
    assert "Mieze" in tab.translate(f"{DOOR} {CAT}")
    tab.press("Edit glossary")
    expect(tab("#term-count")).to_contain_text("100 of 5,002")
    dictionary = {"source_lang": "en", "target_lang": "de", "entries": "dog\tKöter"}
    assert tab.page.request.patch(f"{server.url}/v3/glossaries/{glossary}", data={"dictionaries": [dictionary]}).ok
    tab.page.get_by_label("German term").first.fill("Luke")
    tab("#term-search").fill("MIEZE")
    assert shown_terms(tab) == ["cat", "Mieze", "", ""]
    tab.page.get_by_label("Remove this term").first.click()
    tab.page.evaluate("navigator.clipboard.writeText('bird\\tPiepmatz\\r\\nfox\\tReineke\\r\\n')")
    tab.keyboard.press("Control+v")
    tab.keyboard.press("Escape")  # the question is answered with no
    tab.press("Save")
    tab.until(lambda: "Luke" in tab.translation())
    entries = server.get(f"/v2/glossaries/{glossary}/entries").text.split("\n")
    expected = {"door\tLuke", "dog\tKöter", "bird\tPiepmatz", "fox\tReineke"}
    assert len(entries) == 5004
    assert {entry for entry in entries if not entry.startswith("x")} == expected
