"""Second runs over reStructuredText and notebooks."""

import json
import random
import re

import pytest

from tests.documents.test_notebook import CODE, markdown, notebook

FOLDER = "en", "-o", "de"
PAGE = "The door\n========\n\nThe window\nis open::\n\n    ls\n\nThe roof\n--------\n\nThe wall is red.\n"


def test_edits_to_a_page_outlast_changes_elsewhere(project):
    project.write("en/a.rst", PAGE)
    project.run(*FOLDER)
    project.edit("de/a.rst", "The WALL is red.", "Meine Wand.")
    project.edit("en/a.rst", "The door\n========", "The old door\n============")
    assert project.run(*FOLDER).sent == ["The old door"]
    expected = "The old DOOR\n============\n\nThe WINDOW\nis open::\n\n    ls\n\nThe ROOF\n--------\n\nMeine Wand.\n"
    assert project.read("de/a.rst") == expected
    assert project.run(*FOLDER).sent == []


def test_a_new_reference_finds_a_title_that_a_person_has_changed(project):
    project.write("en/a.rst", PAGE)
    project.run(*FOLDER)
    project.edit("de/a.rst", "The ROOF\n--------", "Mein Dach\n---------")
    for old, new in ("is red.", "is under `The roof`_."), ("The door", "Two door"):  # which renames the label
        project.edit("en/a.rst", old, new)
        project.run(*FOLDER)
        assert re.search(r"ls\n\n\.\. _(\S+):\n\nMein Dach\n-+\n\n.*`The ROOF <\1_>`__", project.read("de/a.rst"))


def test_a_paragraph_that_is_indented_anew_is_indented_throughout(project):
    project.write("en/a.rst", "The door\nis open.\n")
    project.run(*FOLDER)
    project.write("en/a.rst", ".. note::\n\n   The door\n   is open.\n")
    project.run(*FOLDER)
    assert project.read("de/a.rst") == ".. note::\n\n   The DOOR\n   is open.\n"


def test_a_notebook_is_merged_cell_by_cell(project):
    door, roof, wall = (markdown([f"The {word}\n", "is red."]) for word in ("door", "roof", "wall"))
    project.write("en/a.ipynb", notebook(door, CODE, roof))
    project.run(*FOLDER)
    first, _, _ = json.loads(project.read("de/a.ipynb"))["cells"]
    run_again = CODE | {"outputs": []}
    project.write("de/a.ipynb", notebook(markdown("Vorwort"), first, run_again, markdown("Mein Dach")))

    project.write("en/a.ipynb", notebook(door, wall, CODE, roof))
    assert project.run(*FOLDER).sent == ["The wall\nis red."]
    new = markdown(["The WALL\n", "is red."])
    assert project.read("de/a.ipynb").encode() == notebook(
        markdown("Vorwort"), first, new, run_again, markdown("Mein Dach")
    )


def test_any_cell_of_a_notebook_may_become_the_first(project):
    door, roof = markdown("The door"), markdown("The roof")
    for cells in (door, CODE), (CODE, door), (roof, CODE, door), (door,), (), (roof,):
        project.write("en/a.ipynb", notebook(*cells))
        project.run(*FOLDER)
        expected = notebook(*cells).replace(b"The door", b"The DOOR").replace(b"The roof", b"The ROOF")
        assert project.read("de/a.ipynb").encode() == expected


def test_a_heading_keeps_its_anchor_once_another_file_links_to_it(project):
    project.write("en/guide/a.rst", PAGE)
    project.write("en/b.ipynb", notebook(markdown("# The door")))
    project.run(*FOLDER)
    project.write("en/guide/c.rst", "See `this <a.html#the-roof>`_ and `that <../b.ipynb#The-door>`_.\n")
    project.run(*FOLDER)
    assert re.search(r"\n\.\. _\d+-the-roof:\n\nThe ROOF\n", project.read("de/guide/a.rst"))
    [cell] = json.loads(project.read("de/b.ipynb"))["cells"]
    assert cell["source"].startswith('<a id="The-')
    assert project.run(*FOLDER).said == "0 translated, 0 copied, 3 unchanged, 0 failed.\n"


@pytest.mark.parametrize("name", ["The roof", "guide/a:The roof"])
def test_labels_that_sphinx_makes_from_titles_are_replaced(project, name):
    project.write("en/conf.py", 'extensions = ["sphinx.ext.autosectionlabel"]')
    project.write("en/guide/a.rst", PAGE)
    project.write("en/b.rst", f":ref:`{name}`\n\n:ref:`A wall <{name}>` :ref:`other`\n")
    project.run(*FOLDER)
    label = re.search(r"\.\. _(\S+):\n\nThe ROOF\n", project.read("de/guide/a.rst"))[1]
    assert project.read("de/b.rst") == f":ref:`{label}`\n\n:ref:`A WALL <{label}>` :ref:`other`\n"


def test_an_included_file_is_read_as_the_page_reads_it(project):
    project.write("en/a.rst", ".. include:: /parts/b.txt\n\n.. literalinclude:: c.txt\n")
    for name in "parts/b.txt", "c.txt":
        project.write(f"en/{name}", "The door\n\n.. _door: a.html\n")
    project.run(*FOLDER)
    assert project.read("de/parts/b.txt") == "The DOOR\n\n.. _door: a.html\n"
    assert project.read("de/c.txt") == project.read("en/c.txt")


@pytest.mark.parametrize("seed", range(8))
def test_a_notebook_stays_whole_however_both_sides_change_their_cells(project, seed):
    chance = random.Random(seed)

    def change(name, new_cell):
        cells = json.loads(project.read(name))["cells"]
        if cells and chance.random() < 0.6:
            moved = cells.pop(chance.randrange(len(cells)))
            cells[:0] = [moved] * chance.randrange(2)
        cells.insert(chance.randint(0, len(cells)), new_cell)
        project.write(name, notebook(*cells))

    project.write("en/a.ipynb", notebook(markdown("s0"), CODE))
    project.run(*FOLDER)
    for step in range(1, 5):
        change("de/a.ipynb", markdown(f"mine {step}"))
        change("en/a.ipynb", chance.choice([markdown(f"s{step}"), CODE]))
        assert project.run(*FOLDER).status == 0
        assert json.loads(project.read("de/a.ipynb"))["nbformat"] == 4
        assert f"mine {step}" in project.read("de/a.ipynb") + project.record
