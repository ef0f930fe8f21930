import os

import pytest

from nmtserve.config.model import read_config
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
