"""Where a model runs, and in which precision."""

import math
from typing import NamedTuple

import ctranslate2

from nmtserve.config.model import ModelConfig
from nmtserve.contract.cores import count_cores
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.cublas import ADVICE, load_cublas

GPU_REPLICAS = 2  # one decodes while Python serves the other
MAX_LONE_THREADS = 4
BACKLOG_PER_REPLICA = {"cpu": 256, "cuda": 4096}  # about ten batches' worth of requests


class Device(NamedTuple):
    """The processor that a model runs on, and how the model uses it."""

    kind: str  # "cpu" or "cuda"
    gpu: int  # the card's number
    compute_type: str
    replicas: int  # batches that are decoded at once
    advice: str | None = None  # how a model on the CPU could have had the machine's GPU
    lone_threads: int = 1  # for a batch that runs alone on the CPU

    @property
    def backlog(self) -> int:
        """How many requests may wait, unless the config says otherwise."""
        return self.replicas * BACKLOG_PER_REPLICA[self.kind]


def choose_device(config: ModelConfig, instance_kind: str = "MODEL", gpu: int = 0) -> Device:
    """Choose the GPU if there is a usable one, and else the CPU.

    `instance_kind` is that of Triton's instance group: CPU, GPU, or MODEL, which leaves the choice to us.
    """
    serving = config.serving
    demands_gpu = instance_kind == "GPU"
    has_gpu = demands_gpu or (instance_kind == "MODEL" and ctranslate2.get_cuda_device_count() > 0)
    if has_gpu and load_cublas():
        supported = ctranslate2.get_supported_compute_types("cuda", gpu)
        compute_type = serving.compute_type or gpu_compute_type(supported, config.float16_safe)
        return Device("cuda", gpu, compute_type, replicas=serving.replicas or GPU_REPLICAS)

    compute_type = serving.compute_type or "int8"
    if has_gpu and (demands_gpu or not runs_on_cpu(compute_type)):
        raise InvalidInput(f"The model is set to run on a GPU, and {ADVICE}")
    replicas = serving.replicas or count_cores()
    # Such threads spin while they wait for each other, so each needs a whole core of a quota.
    lone_threads = serving.lone_threads or min(replicas, count_cores(rounding=math.floor), MAX_LONE_THREADS)
    return Device(
        kind="cpu",
        gpu=0,
        compute_type=compute_type,
        replicas=replicas,
        advice=ADVICE if has_gpu else None,
        lone_threads=lone_threads,
    )


def runs_on_cpu(compute_type: str) -> bool:
    return "float16" not in compute_type


def gpu_compute_type(supported: set[str], float16_safe: bool) -> str:
    """Return the 16-bit type that suits the model, or float32 if the card lacks it."""
    # T5's activations overflow float16; bfloat16 has the range.
    half = "float16" if float16_safe else "bfloat16"
    return half if half in supported else "float32"
