"""Versions, listing and removal."""

import os

import pytest


def listed(models):
    """Return the name and version in each row of `nmtserve list`."""
    _heading, *rows = models.output("list").splitlines()
    return [row.split("  ")[0] + " " + row.split()[1] for row in rows]


def test_a_second_add_makes_a_version_that_can_be_rolled_back(models, checkpoint):
    assert "No models" in models.output("list")
    models.output("add", checkpoint)
    pbtxt = models.path / "opus-mt-en-de/config.pbtxt"
    edited = pbtxt.read_text().replace("KIND_MODEL count", "KIND_CPU count")
    pbtxt.write_text(edited)

    assert "remove opus-mt-en-de --version 2" in models.output("add", f"{checkpoint}/", "--target", "nl")
    assert listed(models) == ["opus-mt-en-de 2", "opus-mt-en-de 1"]
    assert "en -> nl" in models.output("list")
    assert pbtxt.read_text() == edited

    assert "Version 1 is the one" in models.output("remove", "opus-mt-en-de", "--version", "2")
    assert listed(models) == ["opus-mt-en-de 1"]
    assert "It has: 1." in models.refusal("remove", "opus-mt-en-de", "--version", "2")
    models.output("remove", "opus-mt-en-de", "--version", "1")
    assert not any(models.path.iterdir())


def test_remove_takes_one_model_with_all_its_versions(models, checkpoint):
    for name in ("a", "a", "b"):
        models.output("add", checkpoint, "--name", name)
    for name in ("c", "..", "", "a/1", "*"):
        assert "It has: a, b." in models.refusal("remove", name)
    models.output("remove", "a")
    assert [path.name for path in models.path.iterdir()] == ["b"]


def test_list_shows_a_broken_config_beside_the_others(models, checkpoint):
    for name in ("a", "b"):
        models.output("add", checkpoint, "--name", name)
    (models.path / "a/1/config.json").write_text("{")
    _, broken, sound = models.output("list").splitlines()
    assert "config.json is invalid" in broken
    assert "en -> de" in sound


def test_other_users_can_read_a_model_whatever_the_umask(models, checkpoint):
    previous = os.umask(0o077)
    try:
        models.add(checkpoint)
    finally:
        os.umask(previous)
    for path in (models.path, *models.path.rglob("*")):
        assert path.stat().st_mode & 0o777 == (0o755 if path.is_dir() else 0o644)


@pytest.mark.parametrize("name", ["../outside", "a/b", ".hidden", "modèle", "", "two words"])
def test_a_name_must_suit_triton(name, models, checkpoint):
    assert "cannot name a model" in models.refusal("add", checkpoint, "--name", name)
