import os
import shutil

import pytest
import Stemmer
from msgspec.structs import replace

from nmtserve.config.model import Serving, read_config
from nmtserve.contract.cores import count_cores
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine import cublas
from nmtserve.engine.device import choose_device, gpu_compute_type


@pytest.mark.parametrize(
    ("supported", "float16_safe", "expected"),
    [
        ({"float16", "bfloat16"}, True, "float16"),
        ({"float16", "bfloat16"}, False, "bfloat16"),
        ({"float16"}, False, "float32"),
    ],
)
def test_gpu_compute_type(supported, float16_safe, expected):
    assert gpu_compute_type(supported, float16_safe) == expected


def test_replicas_follow_the_cores_that_may_be_used(starter_repository):
    folder = starter_repository / "t5-small" / "1"
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        device = choose_device(read_config(folder), "CPU")
    finally:
        os.sched_setaffinity(0, cores)
    assert (device.kind, device.compute_type, device.replicas) == ("cpu", "int8", 1)


@pytest.mark.parametrize(("quota", "expected"), [("50000 100000", 1), ("max 100000", None), ("99900000 100000", None)])
def test_a_containers_quota_limits_the_cores(tmp_path, quota, expected):
    (tmp_path / "cpu.max").write_text(f"{quota}\n")
    assert count_cores(tmp_path) == (expected or len(os.sched_getaffinity(0)))


def test_a_gpu_without_cublas_is_passed_over_unless_it_was_asked_for(starter_repository, monkeypatch):
    monkeypatch.setattr("ctranslate2.get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(cublas, "LIBRARIES", ("libnot-installed.so.12",))
    config = read_config(starter_repository / "t5-small" / "1")
    device = choose_device(config)
    assert device.kind == "cpu"
    assert "nmtserve[gpu]" in device.advice
    assert choose_device(config, "CPU").advice is None

    with pytest.raises(InvalidInput, match=r"nmtserve\[gpu\]"):
        choose_device(config, "GPU")
    with pytest.raises(InvalidInput, match=r"nmtserve\[gpu\]"):
        choose_device(replace(config, serving=Serving(compute_type="float16")))


def test_a_library_in_the_wheels_folder_is_found_with_no_variable(tmp_path, monkeypatch):
    monkeypatch.setattr(cublas, "LIBRARIES", ("libstand-in.so.12",))
    monkeypatch.syspath_prepend(tmp_path)
    assert not cublas.load_cublas()
    folder = tmp_path / cublas.WHEEL_FOLDER
    folder.mkdir(parents=True)
    shutil.copy(Stemmer.__file__, folder / "libstand-in.so.12")  # any shared library will do
    assert cublas.load_cublas()
