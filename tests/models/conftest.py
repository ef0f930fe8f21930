import pytest

from tests.models import tiny
from tests.models.commands import Repository


@pytest.fixture
def models(tmp_path):
    return Repository(tmp_path / "repository")


@pytest.fixture
def checkpoint(tmp_path):
    """The folder of a Marian model from English to German."""
    tiny.marian(tmp_path / "opus-mt-en-de")
    return tmp_path / "opus-mt-en-de"
