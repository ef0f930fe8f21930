"""Numba reads its settings once, so these run in processes of their own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite.binding import get_host_cpu_features

import nmtserve
from nmtserve.engine.stepping.x86.kernel import INSTRUCTION_SETS

HERE = Path(__file__).parent
LOAD = """
import pathlib, sys
from nmtserve.translation.translator import Translator
print(Translator("starter", pathlib.Path(sys.argv[1]), "CPU").description.engine)
"""


@pytest.mark.parametrize("instructions", INSTRUCTION_SETS, ids=lambda instructions: instructions.name)
def test_each_kernel_with_bounds_checks(instructions):
    if not instructions.features <= set(get_host_cpu_features().flatten().split(",")):
        pytest.skip("this processor lacks it")
    variables = {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": ",".join(sorted(instructions.features)),
    }
    tests = (
        HERE.parent / "test_properties.py",
        HERE / "test_kernel.py",
        HERE / "test_screening.py",
        HERE / "test_agreement.py",
        "-k",
        "not tiny and not flan and not starter and not proved",
    )
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *tests], env=os.environ | variables, capture_output=True, text=True
    )
    assert result.returncode == 0 and "skipped" not in result.stdout, result.stdout


def load(starter_weights, folder, **variables):
    """Load the starter in a new process, and return Numba's log of its cache followed by the engine's name."""
    environment = {key: value for key, value in os.environ.items() if key not in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
    command = [sys.executable, "-c", LOAD, starter_weights.parent]
    return subprocess.check_output(
        command, env=environment | {"NUMBA_DEBUG_CACHE": "1", **variables}, cwd=folder, text=True
    )


def test_the_code_is_compiled_once_and_again_after_it_is_damaged_or_has_changed(starter_weights, tmp_path):
    package = shutil.copytree(Path(nmtserve.__file__).parent, tmp_path / "nmtserve")
    assert "data saved" in load(starter_weights, tmp_path, HOME=str(tmp_path))
    shutil.copytree(package, tmp_path / "elsewhere" / "nmtserve")
    second = load(starter_weights, tmp_path / "elsewhere", HOME=str(tmp_path))
    assert "data loaded" in second and "data saved" not in second

    def damage(pattern, change):
        file = max(tmp_path.glob(f".cache/nmtserve/*/code/{pattern}"), key=lambda file: file.stat().st_size)
        file.write_bytes(change(file.read_bytes()))

    damage("*add_sentences*.nbi", lambda content: b"")
    damage("*collect_results*.nbc", lambda content: content[:2000] + bytes(500) + content[2500:])
    third = load(starter_weights, tmp_path, HOME=str(tmp_path))
    assert third.count("data saved") == 2
    assert "data loaded" in third
    assert third.endswith("stepping\n")
    with (package / "engine/stepping/x86/attention.py").open("a") as file:
        file.write("PREFETCH_DISTANCE = 9\n")
    assert "data saved" in load(starter_weights, tmp_path, HOME=str(tmp_path))


def test_it_starts_without_a_home_to_write_to(starter_weights, tmp_path):
    assert load(starter_weights, tmp_path, HOME="/proc/nobody").strip() == "stepping"


def test_a_processor_without_avx2_gets_ctranslate2(starter_weights, tmp_path):
    assert load(starter_weights, tmp_path, NUMBA_CPU_FEATURES="+sse4.2").strip() == "ctranslate2"
