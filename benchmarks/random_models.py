"""CTranslate2 models in which every weight, bias and gain is random. The default sizes are small and awkward."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec
from numpy.typing import NDArray

SPECIAL = ["<blank>", "<unk>", "<s>", "</s>"]
NEVER = -1e4


def random_spec(
    width: int = 72,
    heads: int = 3,
    inner: int = 100,
    layers: tuple[int, int] = (2, 3),
    sources: int = 77,
    targets: int = 1100,
    positions: int = 0,
    end_bias: float = 5,
    **options: Any,
) -> Any:
    """The tokens are s0, s1, … and t0, t1, …. With an `end_bias` of NEVER, each output runs to its limit."""
    random = np.random.default_rng(0)
    spec = TransformerSpec.from_config(layers, heads, **options)

    def floats(*shape: int, mean: float = 0, spread: float = 0.3) -> NDArray[np.float32]:
        return random.standard_normal(shape, np.float32) * np.float32(spread) + np.float32(mean)

    def linear(part: Any, outputs: int, inputs: int, spread: float = 1) -> None:
        part.weight, part.bias = floats(outputs, inputs, spread=spread / inputs**0.5), floats(outputs)

    def norms(part: Any) -> None:
        for norm in (getattr(part, name) for name in ("layer_norm", "layernorm_embedding") if hasattr(part, name)):
            norm.gamma = floats(width, mean=1)
            if hasattr(norm, "beta"):
                norm.beta = floats(width)

    spec.encoder.embeddings[0].weight, spec.decoder.embeddings.weight = floats(sources, width), floats(targets, width)
    linear(spec.decoder.projection, targets, width, spread=3)
    spec.decoder.projection.bias[SPECIAL.index("</s>")] = end_bias
    for stack in (spec.encoder, spec.decoder):
        norms(stack)
        if positions:
            stack.position_encodings.encodings = floats(positions, width)
        for layer in stack.layer:
            for name, sizes in (("self_attention", (3, 1)), ("attention", (1, 2, 1))):
                if attention := getattr(layer, name, None):
                    norms(attention)
                    for part, times in zip(attention.linear, sizes, strict=True):
                        linear(part, times * width, width)
            if options.get("with_relative_position"):
                own = layer.self_attention
                own.relative_position_keys, own.relative_position_values = floats(2, 9, width // heads)
            norms(layer.ffn)
            linear(layer.ffn.linear_0, inner, width)
            linear(layer.ffn.linear_1, width, inner)
            if options.get("ffn_glu"):
                linear(layer.ffn.linear_0_noact, inner, width)
    spec.register_source_vocabulary([*SPECIAL, *(f"s{number}" for number in range(sources - len(SPECIAL)))])
    spec.register_target_vocabulary([*SPECIAL, *(f"t{number}" for number in range(targets - len(SPECIAL)))])
    return spec


def save(spec: Any, folder: Path, quantization: str = "int8", **conventions: Any) -> Path:
    spec.validate()
    spec.optimize(quantization)
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | conventions))
    return folder
