"""Kernels compile without a GPU, for every generation of cards, and are kept."""

import pytest
from ctranslate2.specs import Activation

from benchmarks.random_models import random_spec, save
from nmtserve.engine.stepping.cuda import binaries
from nmtserve.engine.stepping.cuda.binaries import binaries_for, compile_variants
from nmtserve.engine.stepping.cuda.graphs import OVERLAPPING_CAPABILITY
from nmtserve.engine.stepping.cuda.network import CudaNetwork
from nmtserve.engine.stepping.engine import SteppingEngine
from nmtserve.engine.stepping.model.variables import UnsupportedModel
from tests.engine.stepping.cuda.interpreter import Interpreter
from tests.engine.stepping.decoding import describe

# The most that one program may have, by compute capability.
SHARED_KILOBYTES = {80: 163, 86: 99, 89: 99, 90: 227, 120: 99}


def launches_of(weights):
    interpreter = Interpreter()
    SteppingEngine(CudaNetwork(describe(weights, 512), interpreter, graphs=interpreter), replicas=1).close()
    return [launch for launches in interpreter.passes for launch in launches]


@pytest.fixture(scope="module")
def launches(starter_weights, tmp_path_factory):
    """Return each kernel with each of its tiles, from the starter and from a model that takes the other branches."""
    spec = random_spec(
        width=256, heads=4, inner=256, layers=(1, 1), pre_norm=False, ffn_glu=True, activation=Activation.SWISH
    )
    other = launches_of(save(spec, tmp_path_factory.mktemp("random")))
    distinguishing_constants = "ROWS", "COLUMNS", "DEPTH", "IS_CROSS", "CENTRED"
    distinct = {}
    for launch in (*other, *launches_of(starter_weights)):
        distinct.setdefault((launch.kernel, *map(launch.arguments.get, distinguishing_constants)), launch)
    return list(distinct.values())


def variants_for(launches, capability):
    return [launch.variant(overlaps=capability >= OVERLAPPING_CAPABILITY) for launch in launches]


@pytest.mark.parametrize("capability", SHARED_KILOBYTES)
def test_every_kernel_fits_the_cards_shared_memory(launches, capability):
    compiled = compile_variants(variants_for(launches, capability), capability)
    assert all(binary.code.startswith(b"\x7fELF") for binary in compiled)
    assert 0 < max(binary.shared_bytes for binary in compiled) <= SHARED_KILOBYTES[capability] * 1024


def test_a_kernel_is_compiled_once_and_again_if_its_file_is_damaged(launches, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    variants = variants_for(launches[:1], 90)
    first = binaries_for(variants, 90)
    with monkeypatch.context() as patch:
        patch.setattr(binaries, "COMPILER", ["false"])
        assert binaries_for(variants, 90) == first
        with pytest.raises(UnsupportedModel, match=r"do not compile for compute capability 8\.0"):
            binaries_for(variants, 80)
    [file] = (path for path in tmp_path.rglob("*") if path.is_file())
    whole = file.read_bytes()
    file.write_bytes(whole[:100] + bytes(20) + whole[120:])
    assert binaries_for(variants, 90) == first


def test_kernels_need_no_cache_to_write_to(launches, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "/proc/nobody")
    assert len(binaries_for(variants_for(launches[:1], 90), 90)) == 1
