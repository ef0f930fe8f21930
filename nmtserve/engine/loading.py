"""Which engine a model gets."""

import platform
from pathlib import Path

from nmtserve.config.model import ModelConfig
from nmtserve.contract.errors import InvalidInput
from nmtserve.engine.codec import Codec
from nmtserve.engine.ctranslate2.engine import CTranslate2Engine
from nmtserve.engine.device import Device
from nmtserve.engine.driver import CudaError, Gpu
from nmtserve.engine.jobs import Job
from nmtserve.engine.protocol import Engine
from nmtserve.engine.stepping.model.architecture import read_model
from nmtserve.engine.stepping.model.description import ModelDescription
from nmtserve.engine.stepping.model.variables import UnsupportedModel

# What `serving.compute_type` may say for the stepping decoder to run, by the kind of device.
STEPPING_TYPES = {"cpu": ("int8", "int8_float32"), "cuda": ("float16",)}


def load_engine(
    config: ModelConfig, weights: Path, device: Device, codec: Codec, trial: Job
) -> tuple[Engine, str | None]:
    """Load the stepping engine if the settings and the model allow it, and else CTranslate2.

    Return the engine and the obstacle, if any: why the stepping engine did not take a model whose settings allow it.
    `trial` is a job that CTranslate2 warms up with.
    """
    serving = config.serving
    mismatch = stepping_mismatch(serving.compute_type, device)
    obstacle = None
    if serving.engine != "ctranslate2" and not mismatch:
        try:
            model = read_model(weights, codec.source_vocabulary, codec.target_vocabulary, config.max_length)
            return load_stepping_engine(model, device), None
        except UnsupportedModel as error:
            obstacle = str(error)
        except CudaError as error:  # as when the driver is too old for the compiler's kernels
            obstacle = f"the driver did not take it ({error})"

    if serving.engine == "stepping":
        raise InvalidInput(f"`serving.engine` demands the stepping engine, but {mismatch or obstacle}.")
    engine = CTranslate2Engine(config, weights, device, codec.numbering, trial)
    return engine, obstacle


def stepping_mismatch(compute_type: str | None, device: Device) -> str | None:
    """Return what keeps any model with these settings from the stepping decoder."""
    if device.kind == "cpu" and platform.machine() != "x86_64":
        return "the processor is not x86-64"
    supported = STEPPING_TYPES[device.kind]
    if compute_type and compute_type not in supported:
        return f"`compute_type` is {compute_type}, and on this device it computes in {supported[0]}"
    return None


def load_stepping_engine(model: ModelDescription, device: Device) -> Engine:
    # Imported only here, because Numba takes 100 MB.
    from nmtserve.engine.stepping.engine import SteppingEngine

    if device.kind == "cuda":
        from nmtserve.engine.stepping.cuda.network import CudaNetwork

        return SteppingEngine(CudaNetwork(model, Gpu(device.gpu)), device.replicas)

    from nmtserve.engine.stepping.x86.network import X86Network

    return SteppingEngine(X86Network(model, device.lone_threads), device.replicas)
