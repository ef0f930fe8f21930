"""Where a model runs, and in which precision."""

import math
from typing import NamedTuple

import ctranslate2

from nmtserve.config.model import ModelConfig
from nmtserve.contract.cores import count_cores
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.cublas import ADVICE, load_cublas

GPU_REPLICAS = 2  # one decodes while Python serves the other
LONE_THREADS = 4
BACKLOG = {"cpu": 256, "cuda": 4096}  # about ten batches' worth of requests


class Device(NamedTuple):
    kind: str
    gpu: int
    compute_type: str
    replicas: int
    advice: str | None = None  # on a GPU that it could have had
    lone_threads: int = 1  # for a batch that runs alone on the CPU

    @property
    def backlog(self) -> int:
        return self.replicas * BACKLOG[self.kind]


def choose_device(config: ModelConfig, instance_kind: str = "MODEL", gpu: int = 0) -> Device:
    """`instance_kind` is that of Triton's instance group; MODEL leaves the choice to us."""
    serving = config.serving
    has_gpu = instance_kind == "GPU" or (instance_kind == "MODEL" and ctranslate2.get_cuda_device_count() > 0)
    if has_gpu and load_cublas():
        supported = ctranslate2.get_supported_compute_types("cuda", gpu)
        compute_type = serving.compute_type or gpu_compute_type(supported, config.float16_safe)
        return Device("cuda", gpu, compute_type, serving.replicas or GPU_REPLICAS)
    compute_type = serving.compute_type or "int8"
    if has_gpu and (instance_kind == "GPU" or not runs_on_cpu(compute_type)):
        raise InvalidInput(f"The model is set to run on a GPU, and {ADVICE}")
    replicas = serving.replicas or count_cores()
    # Such threads spin while they wait for each other, so each needs a whole core of a quota.
    lone_threads = serving.lone_threads or min(replicas, count_cores(rounding=math.floor), LONE_THREADS)
    return Device("cpu", 0, compute_type, replicas, ADVICE if has_gpu else None, lone_threads)


def runs_on_cpu(compute_type: str) -> bool:
    return "float16" not in compute_type


def gpu_compute_type(supported: set[str], float16_safe: bool) -> str:
    # T5's activations overflow float16; bfloat16 has the range.
    half = "float16" if float16_safe else "bfloat16"
    return half if half in supported else "float32"
