"""Where a model runs, in which precision, and how much it takes on at once."""

from pathlib import Path
from typing import NamedTuple

import ctranslate2
import loky

from nmtserve.config.model import ModelConfig

CPU_BATCH_TOKENS = 1024
GPU_BATCH_TOKENS = 16384
LONE_THREADS = 4
LONE_WEIGHTS_BYTES = 300_000_000  # those threads need a second copy of the weights
GPU_REPLICAS = 2  # one decodes while Python serves the other


class Device(NamedTuple):
    kind: str
    gpu: int
    compute_type: str
    replicas: int
    batch_tokens: int  # padded source tokens times the beam
    lone_threads: int = 1  # for a batch that runs alone

    @property
    def backlog(self) -> int:
        """As many requests as fill about ten batches on each replica."""
        return self.replicas * self.batch_tokens // 4


def choose_device(config: ModelConfig, weights: Path, instance_kind: str = "MODEL", gpu: int = 0) -> Device:
    """`instance_kind` is that of Triton's instance group; MODEL leaves the choice to us."""
    serving = config.serving
    if instance_kind == "GPU" or (instance_kind == "MODEL" and ctranslate2.get_cuda_device_count()):
        supported = ctranslate2.get_supported_compute_types("cuda", gpu)
        compute_type = serving.compute_type or gpu_compute_type(supported, config.float16_safe)
        return Device("cuda", gpu, compute_type, serving.replicas or GPU_REPLICAS, GPU_BATCH_TOKENS)
    cores = serving.replicas or loky.cpu_count()  # which honours CPU affinity and cgroup quotas
    is_small = sum(file.stat().st_size for file in weights.iterdir()) <= LONE_WEIGHTS_BYTES
    lone_threads = serving.lone_threads or (min(cores, LONE_THREADS) if is_small else 1)
    return Device("cpu", 0, serving.compute_type or "int8", cores, CPU_BATCH_TOKENS, lone_threads)


def gpu_compute_type(supported: set[str], float16_safe: bool) -> str:
    # T5's activations overflow float16; bfloat16 has the range.
    half = "float16" if float16_safe else "bfloat16"
    return half if half in supported else "float32"
