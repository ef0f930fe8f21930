"""CTranslate2 models in which every weight, bias and gain is random. The default sizes are small and awkward."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec
from numpy.typing import NDArray

SPECIAL = ["<blank>", "<unk>", "<s>", "</s>"]
NEVER = -1e4
RELATIVE_POSITIONS = 9  # from four tokens before to four after
# CTranslate2 fuses some of the query, key, value and output projections. This is how many each linear layer holds.
FUSED_PROJECTIONS = {"self_attention": (3, 1), "attention": (1, 2, 1)}


class RandomWeights:
    """Fills the parts of a specification. The same calls in the same order always give the same weights."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._rng = np.random.default_rng(0)

    def floats(self, *shape: int, mean: float = 0, spread: float = 0.3) -> NDArray[np.float32]:
        return self._rng.standard_normal(shape, np.float32) * np.float32(spread) + np.float32(mean)

    def fill_linear(self, linear: Any, outputs: int, inputs: int, spread: float = 1) -> None:
        linear.weight = self.floats(outputs, inputs, spread=spread / inputs**0.5)
        linear.bias = self.floats(outputs)

    def fill_norms(self, part: Any) -> None:
        """Fill whichever norms the part has."""
        for name in ("layer_norm", "layernorm_embedding"):
            if not hasattr(part, name):
                continue
            norm = getattr(part, name)
            norm.gamma = self.floats(self._width, mean=1)
            if hasattr(norm, "beta"):
                norm.beta = self.floats(self._width)

    def fill_attentions(self, layer: Any) -> None:
        """Fill the layer's self-attention, and its attention to the source if it has one."""
        for name, projection_counts in FUSED_PROJECTIONS.items():
            if attention := getattr(layer, name, None):
                self.fill_norms(attention)
                for linear, count in zip(attention.linear, projection_counts, strict=True):
                    self.fill_linear(linear, outputs=count * self._width, inputs=self._width)

    def fill_feed_forward(self, ffn: Any, inner: int, is_gated: bool) -> None:
        self.fill_norms(ffn)
        self.fill_linear(ffn.linear_0, outputs=inner, inputs=self._width)
        self.fill_linear(ffn.linear_1, outputs=self._width, inputs=inner)
        if is_gated:
            self.fill_linear(ffn.linear_0_noact, outputs=inner, inputs=self._width)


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
    """Return a specification with random weights. The `options` are those of `TransformerSpec.from_config`.

    The tokens are s0, s1, … and t0, t1, …. With an `end_bias` of NEVER, each output runs to its limit.
    """
    spec = TransformerSpec.from_config(layers, heads, **options)
    weights = RandomWeights(width)

    spec.encoder.embeddings[0].weight = weights.floats(sources, width)
    spec.decoder.embeddings.weight = weights.floats(targets, width)
    weights.fill_linear(spec.decoder.projection, outputs=targets, inputs=width, spread=3)
    spec.decoder.projection.bias[SPECIAL.index("</s>")] = end_bias

    for stack in (spec.encoder, spec.decoder):
        weights.fill_norms(stack)
        if positions:
            stack.position_encodings.encodings = weights.floats(positions, width)
        for layer in stack.layer:
            weights.fill_attentions(layer)
            if options.get("with_relative_position"):
                keys, values = weights.floats(2, RELATIVE_POSITIONS, width // heads)
                layer.self_attention.relative_position_keys = keys
                layer.self_attention.relative_position_values = values
            weights.fill_feed_forward(layer.ffn, inner, is_gated=bool(options.get("ffn_glu")))

    spec.register_source_vocabulary(numbered_tokens("s", sources))
    spec.register_target_vocabulary(numbered_tokens("t", targets))
    return spec


def numbered_tokens(letter: str, size: int) -> list[str]:
    return SPECIAL + [f"{letter}{number}" for number in range(size - len(SPECIAL))]


def save(spec: Any, folder: Path, quantization: str = "int8", **conventions: Any) -> Path:
    """Write the model into `folder`, with `conventions` added to its config.json, and return the folder."""
    spec.validate()
    spec.optimize(quantization)
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | conventions))
    return folder
