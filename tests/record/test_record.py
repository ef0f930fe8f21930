"""The record's file: where it lies, how it merges, and that an earlier one keeps opening."""

import json
import shutil
import subprocess
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from nmtserve.record.pairing import pair

FOLDER = "en", "-o", "de"


def test_branches_merge_without_a_conflict_or_a_new_translation(project, program):
    def git(*arguments):
        identity = "-c", "user.name=test", "-c", "user.email=test@example.org"
        subprocess.run([program("git"), *identity, *arguments], check=True, capture_output=True)

    def commit(old, new):
        """Change both sources, translate them, and commit all of it."""
        for name in ("en/a.md", "en/locales/a.json"):
            project.edit(name, old, new)
        project.run(*FOLDER)
        git("add", "-A")
        git("commit", "-m", new)

    texts = ["The door", "One", "Two", "Three", "The roof"]
    project.write("en/a.md", "\n\n".join(texts))
    project.write("en/locales/a.json", json.dumps(dict(zip("acdeb", texts, strict=True)), indent=1))
    git("init", "-b", "main")
    commit("One", "First")
    git("checkout", "-b", "other")
    commit("The door", "A door")
    git("checkout", "main")
    commit("The roof", "A roof")
    git("merge", "other", "--no-edit")

    assert project.run(*FOLDER, "--check").status == 0
    result = project.run(*FOLDER)
    assert result.status == 0
    assert result.sent == []
    assert project.read("de/a.md") == "A DOOR\n\nFirst\n\nTwo\n\nThree\n\nA ROOF"
    assert project.record.count('["file","de/a.md"') == 1


def test_it_names_no_absolute_path_and_is_found_from_any_folder(project, monkeypatch):
    project.write("one/en/sub/a.md", "The door")
    project.run(str(project.folder / "one/en"), "-o", str(project.folder / "one/de"))
    assert str(project.folder) not in project.read("one/.nmtserve/record.txt")
    (project.folder / "one").rename(project.folder / "two")
    monkeypatch.chdir("two/en")
    assert "1 unchanged" in project.run("sub", "-o", "../de/sub").said


def test_a_damaged_or_later_record_is_refused(project):
    project.write("en/a.md", "The door")
    project.run(*FOLDER)
    record = project.record
    damaged = record + "[oops\n"
    later = record.replace("format 1", "format 2")
    for text, cause in [(damaged, "Line 3 of"), (later, "later")]:
        project.write(".nmtserve/record.txt", text)
        result = project.run(*FOLDER)
        assert result.status == 1
        assert cause in result.said


def test_format_1_keeps_opening(project):
    shutil.copytree(Path(__file__).with_name("format_1"), project.folder, dirs_exist_ok=True)
    before = project.snapshot()
    said = project.run(*FOLDER).said
    assert project.snapshot() == before
    assert said.count("Needs review") == 3
    assert 'it was "Das Dach."' in said
    project.edit("en/a.md", "The door", "A door")
    project.edit("en/locales/a.json", '["window"', '["wall", "window"')
    result = project.run(*FOLDER)
    assert sorted(result.sent) == ["# A door", "wall"]
    assert 'it was "Die Tür"' in result.said


@given(st.lists(st.integers(0, 5)), st.lists(st.integers(0, 5)))
def test_pairs_are_one_to_one_and_only_moves_cross(old, new):
    pairs = pair(old, new, lambda *_: 0)
    assert len(set(pairs.all.values())) == len(pairs.stayed) + len(pairs.moved) + len(pairs.changed)
    assert all(old[old_index] == new[new_index] for new_index, old_index in pairs.equal.items())
    assert len(pairs.equal) == sum(min(old.count(value), new.count(value)) for value in set(old))
    in_place = [old_index for _, old_index in sorted((pairs.stayed | pairs.changed).items())]
    assert in_place == sorted(in_place)
