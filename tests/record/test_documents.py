"""Second runs over documents and copies."""

import docx
import pytest

from nmtserve.documents.formats import PACKAGE_READERS
from nmtserve.documents.office.word import read_word
from tests.documents.files import saved

FOLDER = "en", "-o", "de"
PAGE = "# The door\n\nThe window is open.\n\n```sh\nls  # the list\n```\n\nThe roof is red.\n"


def word_file(text):
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document)


@pytest.fixture
def site(project):
    """Return a project with one page, which has been translated once."""
    project.write("en/a.md", PAGE)
    project.run(*FOLDER)
    return project


def test_edits_outlast_a_change_elsewhere(site):
    site.edit("de/a.md", "The WINDOW is open.", "Mine.\n\nA note of mine.")
    site.edit("de/a.md", "the list", "die Liste")
    site.edit("de/a.md", "# The", "## The")
    site.edit("en/a.md", "The roof is red.", "A new wall.\n\nThe roof is blue.")
    assert site.run(*FOLDER).sent == ["A new wall.", "The roof is blue."]
    expected = (
        "## The DOOR\n\nMine.\n\nA note of mine.\n\n```sh\nls  # die Liste\n```\n\nA new WALL.\n\nThe ROOF is blue.\n"
    )
    assert site.read("de/a.md") == expected


def test_a_replaced_wording_is_listed_until_the_paragraph_is_edited_and_kept_for_good(site):
    site.edit("de/a.md", "The WINDOW is open.", "Das Fenster ist offen.")
    site.edit("en/a.md", "is open", "is shut")
    review = 'Needs review: de/a.md, line 3: its source changed, and it was "Das Fenster ist offen."'
    assert review in site.run(*FOLDER).said
    assert "The WINDOW is shut." in site.read("de/a.md")
    site.edit("de/a.md", "is red", "ist rot")
    assert review in site.run(*FOLDER).said
    site.edit("de/a.md", "is shut", "ist zu")
    site.edit("en/a.md", "The door", "A door")
    assert "Needs review" not in site.run(*FOLDER).said
    assert "Das Fenster ist offen." in site.record


def test_of_two_edited_neighbours_the_right_one_is_replaced(site):
    site.edit("de/a.md", "The WINDOW is open.", "A note.\n\nThe WINDOW is wide open.")
    site.edit("en/a.md", "is open", "is shut")
    assert "beside it may be outdated" in site.run(*FOLDER).said
    assert "A note.\n\nThe WINDOW is shut.\n\n```" in site.read("de/a.md")


@pytest.mark.parametrize(
    "mine",
    [
        "The DOOR of the old house is open, and the WINDOW of the new shed is shut.",
        "The DOOR of the old house is open.\n\nThe WINDOW of the new\n\nof the new shed is shut.",
        "Eins.\n\nZwei.\n\nDrei.",
    ],
    ids=["merged", "split", "rewritten"],
)
def test_paragraphs_that_cannot_be_told_apart_are_replaced_together(project, mine):
    source = "The door of the old house is open.\n\nThe window of the new shed is shut.\n\nThe roof.\n"
    project.write("en/a.md", source)
    project.run(*FOLDER)
    project.write("de/a.md", f"{mine}\n\nThe ROOF.\n")
    project.edit("en/a.md", "The roof", "A roof")
    project.run(*FOLDER)
    assert project.read("de/a.md") == f"{mine}\n\nA ROOF.\n"
    project.write("en/a.md", project.read("en/a.md").replace("is shut", "is gone"))
    said = project.run(*FOLDER).said
    output = project.read("de/a.md")
    assert "shut" not in output
    assert "is gone" in output
    assert "The DOOR of the old house" in output
    assert all(paragraph in output + said for paragraph in mine.split("\n\n"))


def test_a_split_off_half_that_is_not_recognised_stays_and_is_listed(project):
    project.write("en/a.md", "The window of the new shed is shut.\n\nThe roof.\n")
    project.run(*FOLDER)
    project.edit("de/a.md", " is shut.", "\n\nist zu, sagt man.")
    project.edit("en/a.md", "is shut", "is gone")
    assert "an added paragraph beside it may be outdated" in project.run(*FOLDER).said
    assert "is gone.\n\nist zu, sagt man." in project.read("de/a.md")


def test_what_a_person_removed_or_reordered_stays_so(project):
    project.write("en/a.md", "The door.\n\nThe window.\n\nThe roof.\n\nThe wall.\n")
    project.run(*FOLDER)
    project.write("de/a.md", "The ROOF.\n\nThe DOOR.\n\nThe WALL.\n")
    project.edit("en/a.md", "The wall", "A wall")
    project.run(*FOLDER)
    assert project.read("de/a.md") == "The ROOF.\n\nThe DOOR.\n\nA WALL.\n"


def test_a_checkout_with_other_line_ends_is_no_change_and_keeps_them(site):
    for name in ("de/a.md", "en/a.md", ".nmtserve/record.txt"):
        site.write(name, "\ufeff" + site.read(name).replace("\n", "\r\n"))
    assert site.run(*FOLDER).said == "0 translated, 0 copied, 1 unchanged, 0 failed.\n"
    site.write("en/a.md", PAGE + "\nA\nwall.\n")
    assert site.run(*FOLDER).sent == ["A\nwall."]
    assert site.read("de/a.md").endswith("red.\r\n\r\nA\r\nWALL.\r\n")
    assert site.read("de/a.md")[0] == "\ufeff"


@pytest.mark.parametrize(
    ("name", "text", "mine", "change"),
    [
        ("a.md", "---\ntitle: The door\ndate: 2020\n---\n", "Tür", ("2020", "2021")),
        ("a.md", "The door\nis open.\n", "Tür", ("door\nis", "door is")),
        ("a.html", "<ul><li class=a>The door</li></ul>", "Tür", ("class=a", "class=b")),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nThe door.\n", "Tür", ("02,000", "03,000")),
    ],
)
def test_a_change_around_a_paragraph_costs_nothing(project, name, text, mine, change):
    project.write(f"en/{name}", text)
    project.run(*FOLDER)
    project.edit(f"de/{name}", "DOOR", mine)
    project.edit(f"en/{name}", *change)
    result = project.run(*FOLDER)
    assert not result.sent
    assert "review" not in result.said
    assert project.read(f"de/{name}").split() == text.replace(*change).replace("door", mine).split()


def test_an_edit_during_the_run_is_merged(site):
    site.edit("en/a.md", "is red", "is blue")
    site.during_request = lambda: site.write("de/a.md", site.read("de/a.md").replace("is open", "ist offen"))
    site.run(*FOLDER)
    assert "ist offen" in site.read("de/a.md")
    assert "is blue" in site.read("de/a.md")


def test_an_output_without_a_record_is_left_until_it_is_adopted(project):
    project.write("en/a.md", "The door.\n\nThe roof.\n")
    project.write("de/a.md", "Die Tür.\n\nDas Dach.\n")
    assert "Left alone: de/a.md" in project.run(*FOLDER).said
    assert not project.run(*FOLDER, "--adopt").sent
    project.edit("en/a.md", "The roof", "A roof")
    assert 'it was "Das Dach."' in project.run(*FOLDER).said
    assert project.read("de/a.md") == "Die Tür.\n\nA ROOF.\n"
    project.run(*FOLDER, "--overwrite")
    assert project.read("de/a.md") == "The DOOR.\n\nA ROOF.\n"


def test_refresh_sends_only_what_no_person_wrote(site):
    site.edit("de/a.md", "is open", "ist offen")
    assert site.run(*FOLDER, "--refresh").sent == ["# The door", "The roof is red."]
    assert "ist offen" in site.read("de/a.md")


def test_a_single_document_is_replaced_unless_a_record_covers_it(site):
    site.write("out.md", "Mine.")
    site.edit("de/a.md", "is open", "ist offen")
    site.run("en/a.md", "-o", "out.md")
    site.run("en/a.md", "-o", "de/a.md")
    assert "Mine" not in site.read("out.md")
    assert "ist offen" in site.read("de/a.md")


def test_a_binary_output_follows_its_source_until_it_is_edited(project):
    project.write("en/a.docx", word_file("The door"))
    project.run(*FOLDER)
    project.write("en/a.docx", word_file("An odd roof"))
    project.run(*FOLDER)
    assert docx.Document("de/a.docx").paragraphs[0].text == "An ODD ROOF"
    assert "too short" in project.run(*FOLDER).said
    project.write("de/a.docx", word_file("Mine"))
    project.write("en/a.docx", word_file("The wall"))
    assert "Left alone: de/a.docx" in project.run(*FOLDER).said
    assert project.run(*FOLDER, "--check").status == 1
    project.run(*FOLDER, "--adopt")
    assert project.run(*FOLDER, "--check").status == 0
    assert docx.Document("de/a.docx").paragraphs[0].text == "Mine"


def test_copies_keep_their_mode_follow_their_source_and_spare_edits(project):
    for name in ("run.sh", "logo.svg", "guide.pdf"):
        project.write(f"en/{name}", "one")
    (project.folder / "en/run.sh").chmod(0o755)
    project.run(*FOLDER)
    project.write("de/logo.svg", "mine")
    for name in ("run.sh", "logo.svg"):
        project.write(f"en/{name}", "two")
    said = project.run(*FOLDER).said
    assert (project.read("de/run.sh"), project.read("de/logo.svg")) == ("two", "mine")
    assert (project.folder / "de/run.sh").stat().st_mode & 0o777 == 0o755
    assert "Left alone: de/logo.svg" in said
    assert "Copied, not translated: de/guide.pdf" in said


@pytest.mark.parametrize("flags", [(), ("--overwrite",)])
def test_no_source_is_written_through_a_link(project, flags):
    for name in ("a.md", "sub/b.md"):
        project.write(f"en/{name}", "The door")
    (project.folder / "de").mkdir()
    for link, target in {"de/a.md": "../en/a.md", "de/sub": "../en/sub", "en/linked": "sub", "alias": "en"}.items():
        (project.folder / link).symlink_to(target)
    said = project.run(*FOLDER, *flags).said
    assert all(f"Link skipped: {name}\n" in said for name in ("de/a.md", "de/sub/b.md", "en/linked"))
    assert project.run("en/a.md", "-o", "de/a.md", *flags).status == 1
    assert project.run("en", "-o", "alias", *flags).status == 1
    assert project.read("en/a.md") == project.read("en/sub/b.md") == "The door"


def test_an_output_whose_source_is_gone_is_named_and_stays(site):
    (site.folder / "en/a.md").unlink()
    assert "Its source is gone: de/a.md" in site.run(*FOLDER).said
    assert "DOOR" in site.read("de/a.md")


def test_a_check_writes_nothing_and_lists_what_is_missing_or_stale(site):
    assert site.run(*FOLDER, "--check").status == 0
    site.edit("en/a.md", "is red", "is blue")
    site.write("en/b.md", "The wall")
    before = site.snapshot()
    result = site.run(*FOLDER, "--check")
    assert result == (1, "Stale: de/a.md: line 9\nMissing: de/b.md\n1 missing, 1 stale, 0 failed.\n", [])
    assert site.snapshot() == before


def test_several_languages_inside_their_source(project):
    project.write("site/a.md", "The door")
    project.run("site", "--to", "de,fr", "-o", "site/{lang}")
    project.run("site", "--to", "ro", "-o", "site/{lang}")
    written = sorted(str(path.relative_to(project.folder)) for path in project.folder.rglob("*.md"))
    assert written == ["site/a.md", "site/de/a.md", "site/fr/a.md", "site/ro/a.md"]
    assert "{lang}" in project.run("site", "--to", "de,fr", "-o", "out").said


def test_a_readers_remarks_are_told_when_the_file_is_translated(project, monkeypatch):
    monkeypatch.setitem(PACKAGE_READERS, "docx", lambda package: read_word(package)._replace(remarks=["2 stayed"]))
    project.write("en/a.docx", word_file("The door"))
    assert project.run(*FOLDER).said.startswith("Note: de/a.docx, 2 stayed\n")
    assert "stayed" not in project.run(*FOLDER).said
