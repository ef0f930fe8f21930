"""Second runs over catalogues."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

from tests.documents.catalogues import android, xliff, xliff2

JSON = "en.json", "-o", "de.json"
PO = "app.pot", "-o", "de.po"
XLIFF = "en.xlf", "-o", "de.xlf"


def test_a_changed_source_replaces_a_wording_that_stays_listed(project):
    project.write("en.json", '{"a": "The door is kept for 30 days", "b": "The roof", "size": 1}')
    project.run(*JSON)
    project.write("de.json", '{"a": "Für 30 Tage", "b": "Dach", "size": 1}')
    project.write("en.json", '{"a": "The door is kept for 7 days", "b": "The roof", "size": 2}')
    assert project.run(*JSON, "--check")[:2] == (1, "Stale: de.json: a\n0 missing, 1 stale, 0 failed.\n")
    for _ in range(2):
        assert 'Needs review: a: its source changed, and it was "Für 30 Tage"' in project.run(*JSON).said
    assert json.loads(project.read("de.json")) == {"a": "The DOOR is kept for 7 days", "b": "Dach", "size": 2}


def test_a_warning_stays_until_the_entry_is_edited(project):
    project.write("en.json", '{"a": ["odd"]}')
    for _ in range(2):
        assert "Needs review: a[0]: too short" in project.run(*JSON).said
    project.edit("de.json", "ODD", "seltsam")
    assert "0 need review" in project.run(*JSON).said


def test_a_change_in_an_item_spares_its_other_members(project):
    project.write("en.json", '{"faq": [{"q": "The door?", "a": "The roof."}]}')
    project.run(*JSON)
    project.edit("de.json", "The DOOR?", "Tür?")
    project.write("en.json", '{"faq": [{"q": "A wall?", "a": "A window."}, {"q": "The door?", "a": "A roof."}]}')
    project.run(*JSON)
    assert json.loads(project.read("de.json"))["faq"] == [
        {"q": "A WALL?", "a": "A WINDOW."},
        {"q": "Tür?", "a": "A ROOF."},
    ]


def test_a_value_that_changes_its_kind_is_translated_again(project):
    for value in ("door", {"x": "roof"}, "wall", ["window"]):
        project.write("en.json", json.dumps({"a": value}))
        project.run(*JSON)
        assert json.loads(project.read("de.json").lower()) == {"a": value}


def test_an_adopted_list_of_another_length_is_marked(project):
    project.write("en.json", '["door", "roof"]')
    project.write("de.json", '["Dach"]')
    assert "Needs review: [0]: its list had another length" in project.run(*JSON).said


@pytest.mark.parametrize("flags", [(), ("--format", "po"), ("--format", "po", "--overwrite")])
def test_a_copy_never_replaces_a_translation(project, flags):
    project.write("texts/app.json", '{"a": "door"}')
    project.run("texts", "-o", "de")
    project.edit("de/app.json", "DOOR", "Tür")
    project.write("texts/README.md", "The roof")
    project.write("texts/app.json", '{"a": "door", "b": "wall"}')
    project.run("texts", "-o", "de", *flags)
    assert json.loads(project.read("de/app.json")) == {"a": "Tür"} | ({} if flags else {"b": "WALL"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("fr.json", "Annuler"),
        ("out.json", "La réunion commence à neuf heures dans la grande salle."),
        ("old.json", None),
    ],
)
def test_another_language_is_not_added_to(project, name, text):
    project.write("en.json", '{"a": "door"}')
    project.write(name, json.dumps({"a": text})) if text else project.run("en.json", "--to", "fr", "-o", name)
    project.write("en.json", '{"a": "door", "b": "roof"}')
    result = project.run("en.json", "-o", name)
    assert result.status == 1 and "in fr, not de" in result.said and "ROOF" not in project.read(name)


def test_in_place_needs_overwrite_and_keeps_androids_other_resources(project):
    project.write("a.xml", text := android('<dimen name="d">1dp</dimen><string name="a">door</string>'))
    result = project.run("a.xml", "-o", "a.xml")
    assert result.status == 1 and "--overwrite" in result.said
    project.run("a.xml", "-o", "a.xml", "--overwrite")
    assert project.read("a.xml") == text.replace("door", "DOOR")


def test_androids_record_lies_outside_res_and_comments_move_with_their_items(project):
    arguments = "res/values/a.xml", "--to", "pt-BR", "-o", "res/values-{lang}/a.xml"
    project.write("res/values/a.xml", android('<string-array name="a"><item>door</item></string-array>'))
    project.run(*arguments)
    project.edit("res/values-pt-rBR/a.xml", "<item>DOOR", "<!-- mine --><item>porta")
    project.edit("res/values/a.xml", "<item>", "<item>roof</item><item>")
    project.run(*arguments)
    assert "<item>ROOF</item><!-- mine --><item>porta</item>" in project.read("res/values-pt-rBR/a.xml")
    assert "res/values-pt-rBR/a.xml" in project.record


@pytest.fixture
def compiles(program, project):
    return lambda: subprocess.run([program("msgfmt"), "-cf", "-o", "-", "de.po"], capture_output=True).returncode == 0


def test_a_reworded_msgid_passes_on_its_notes_and_leaves_its_wording(project, compiles):
    project.write("app.pot", 'msgid "The door is kept for 30 days"\nmsgstr ""\n')
    project.run(*PO)
    project.edit("de.po", "#, fuzzy", "# Mine\n#, max-length:40")
    project.edit("de.po", "The DOOR is kept for 30 days", "30 Tage")
    project.edit("app.pot", "30", "7")
    assert '"30 Tage"' in project.run(*PO).said and compiles()
    _, new, old = project.read("de.po").split("\n\n")
    assert new.splitlines()[:3] == ["# Mine", "#, fuzzy, max-length:40", '#| msgid "The door is kept for 30 days"']
    assert old.splitlines()[-1] == '#~ msgstr "30 Tage"'


def test_a_changed_plural_leaves_both_forms(project, compiles):
    entry = 'msgid "a door"\nmsgid_plural "{}"\nmsgstr[0] "{}"\nmsgstr[1] "{}"\n'
    project.write("de.po", entry.format("doors", "Tür", "Türen"))
    project.write("app.pot", entry.format("many doors", "", ""))
    project.run(*PO)
    lines = project.read("de.po").splitlines()
    assert {'#| msgid_plural "doors"', 'msgstr[1] "many DOORS"', '#~ msgstr[0] "Tür"', '#~ msgstr[1] "Türen"'} <= {
        *lines
    }
    assert compiles()


def test_a_lone_form_keeps_its_index_and_stays_a_persons(project):
    project.write("de.po", '#, max-length:20\nmsgid "door"\nmsgid_plural "doors"\nmsgstr[1] "Türen"\n')
    project.write("app.pot", 'msgid "door"\nmsgid_plural "doors"\nmsgstr[0] ""\nmsgstr[1] ""\n')
    project.run(*PO)
    assert not project.run(*PO, "--refresh").sent
    assert project.read("de.po").endswith(
        'max-length:20\nmsgid "door"\nmsgid_plural "doors"\nmsgstr[0] "DOOR"\nmsgstr[1] "Türen"\n'
    )


def test_a_changed_xliff_unit_keeps_its_notes_and_its_earlier_target(project):
    unit = '<trans-unit id="a"{}><source>{}</source>{}</trans-unit>'
    reviewed = '<target state="final">Tür</target><note>Mine</note><alt-trans><target>Pforte</target></alt-trans>'
    project.write("de.xlf", xliff(unit.format(' approved="yes"', "door", reviewed)))
    project.write("en.xlf", xliff(unit.format("", "door.", "<note>New</note>")))
    project.run(*XLIFF)
    [element] = ElementTree.parse("de.xlf").findall(".//{*}trans-unit")
    assert [*element.itertext()] == ["door.", "DOOR.", "Mine", "New", "Pforte", "door", "Tür"]
    assert element.get("approved") == "no"


def test_xliff_2_keeps_unchanged_segments_and_notes_the_other(project):
    def unit(notes, *segments):
        return xliff2(
            f'<unit id="a">{notes}' + "".join(f"<segment>{segment}</segment>" for segment in segments) + "</unit>"
        )

    project.write(
        "de.xlf",
        unit("<notes/>", "<source>door</source><target>Tür</target>", "<source>roof</source><target>Dach</target>"),
    )
    project.write("en.xlf", unit("<notes/>", "<source>door</source>", "<source>odd roof</source>"))
    project.run(*XLIFF)
    texts = [*ElementTree.parse("de.xlf").getroot().itertext()]
    assert texts == ["roof → Dach", "too short", "door", "Tür", "odd roof", "ODD ROOF"]
    assert "<notes" not in project.run("en.xlf", "-o", "fr.xlf", "--to", "fr").said + re.sub(
        "<notes>.+</notes>", "", project.read("fr.xlf")
    )


def test_a_source_that_is_changed_in_a_bilingual_file_is_noticed(project):
    project.write("a.xlf", xliff('<trans-unit id="a"><source>door</source><target>Tür</target></trans-unit>'))
    project.run("a.xlf", "-o", "a.xlf")
    project.edit("a.xlf", "door", "roof")
    project.run("a.xlf", "-o", "a.xlf")
    assert [*ElementTree.parse("a.xlf").getroot().itertext()] == ["roof", "ROOF", "Tür"]
