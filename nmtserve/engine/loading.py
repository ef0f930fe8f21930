"""Which engine a model gets."""

import platform
from pathlib import Path

from nmtserve.config.model import ModelConfig
from nmtserve.engine.codec import Codec
from nmtserve.engine.ctranslate2.engine import CTranslate2Engine
from nmtserve.engine.device import Device
from nmtserve.engine.jobs import Job
from nmtserve.engine.protocol import Engine


def load_engine(
    config: ModelConfig, weights: Path, device: Device, codec: Codec, trial: Job
) -> tuple[Engine, str | None]:
    """Also returns why a model that could have had the stepping decoder has not."""
    obstacle = None
    is_int8_on_cpu = device.kind == "cpu" and device.compute_type in ("int8", "int8_float32")
    if config.serving.engine == "auto" and is_int8_on_cpu and platform.machine() == "x86_64":
        # Imported only here, because Numba takes 100 MB.
        from nmtserve.engine.stepping.engine import SteppingEngine
        from nmtserve.engine.stepping.network import Network
        from nmtserve.engine.stepping.variables import Unsupported

        try:
            network = Network(weights, codec.source_vocabulary, codec.target_vocabulary, config.max_length)
        except Unsupported as error:
            obstacle = str(error)
        else:
            return SteppingEngine(network, device.replicas), None
    return CTranslate2Engine(config, weights, device, trial), obstacle
