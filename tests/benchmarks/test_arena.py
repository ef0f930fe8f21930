import shutil
from pathlib import Path

from benchmarks.arena import Arena
from nmtserve.config.model import read_config

COMMITTED_STARTER = Path(__file__).parents[2] / "model_repository/t5-small"


def test_choosing_an_engine_leaves_the_cache_off(tmp_path):
    shutil.copytree(COMMITTED_STARTER, tmp_path / "t5-small", ignore=shutil.ignore_patterns("weights"))
    arena = Arena(repository=tmp_path, target="de", scratch=tmp_path, session=None)

    arena.configure_serving(cache_mb=0)
    arena.configure_serving(engine="stepping")

    serving = read_config(arena.version_folder).serving
    assert (serving.cache_mb, serving.engine) == (0, "stepping")
