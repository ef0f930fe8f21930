"""A source in another encoding gives what it gives in UTF-8."""

import pytest

from tests.documents.catalogues import android

FILES = {
    "a.txt": "The door of the café.\n",
    "a.md": "# The door of the café\n",
    "a.html": '<meta charset="{}"><p>The door of the café</p>',
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nThe door of the café.\n",
    "a.json": '["The door of the café"]',
    "a.xml": '<?xml version="1.0" encoding="{}"?>' + android('<string name="a">The door of the café</string>'),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("encoding", "flags"), [("utf-16", ()), ("latin1", ("--encoding", "latin1"))])
def test_alone_and_in_a_folder(project, name, encoding, flags):
    project.write(f"en/{name}", FILES[name].format(encoding).encode(encoding))
    expected = FILES[name].format("UTF-8").replace("door", "DOOR")
    project.run(f"en/{name}", "-o", name, *flags)
    project.run("en", "-o", "de", *flags)
    assert project.read(name).lstrip("\ufeff") == project.read(f"de/{name}").lstrip("\ufeff") == expected
    assert "1 unchanged" in project.run("en", "-o", "de", *flags).said


@pytest.mark.parametrize("name", ["a.md", "a.json"])
def test_an_output_that_a_person_saved_as_utf16_keeps_its_edits(project, name):
    text = "The door.\n\nThe roof.\n" if name == "a.md" else '{"a": "The door.", "b": "The roof."}'
    project.write(f"en/{name}", text)
    project.run("en", "-o", "de")
    project.write(f"de/{name}", project.read(f"de/{name}").replace("DOOR", "Tür").encode("utf-16"))
    project.edit(f"en/{name}", "roof", "wall")
    project.run("en", "-o", "de")
    assert project.read(f"de/{name}").lstrip("\ufeff") == text.replace("door", "Tür").replace("roof", "WALL")


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.json", "a.xml"])
def test_the_refusal_names_the_option(project, name):
    project.write(name, FILES[name].format("latin1").encode("latin1"))
    result = project.run(name)
    assert result.status == 1 and "--encoding" in result.said
    assert "is not known" in project.run(name, "--encoding", "klingon").said
