"""The weight mapping of T5, Flan-T5 and MADLAD-400."""

from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec
from msgspec import Struct

from nmtserve.models.huggingface.layers import Layers, activation


class T5Config(Struct):
    d_model: int
    num_layers: int
    num_heads: int
    num_decoder_layers: int | None = None
    feed_forward_proj: str = "relu"
    relative_attention_max_distance: int = 128
    layer_norm_epsilon: float = 1e-6
    decoder_start_token_id: int = 0
    tie_word_embeddings: bool = True
    scale_decoder_outputs: bool | None = None  # before Transformers 5, tied embeddings implied it


def t5_spec(config: T5Config, layers: Layers, vocabularies: tuple[list[str], list[str]]) -> Any:
    gated = config.feed_forward_proj.startswith("gated-")
    function = "gelu_new" if config.feed_forward_proj == "gated-gelu" else config.feed_forward_proj.split("-")[-1]
    spec = TransformerSpec.from_config(
        (config.num_layers, config.num_decoder_layers or config.num_layers),
        config.num_heads,
        activation=activation(function),
        ffn_glu=gated,
        relative_attention_bias=True,
        rms_norm=True,
    )
    spec.config.layer_norm_epsilon = config.layer_norm_epsilon
    spec.config.decoder_start_token = spec.config.bos_token = vocabularies[1][config.decoder_start_token_id]
    layers.embeddings(spec, vocabularies)
    if config.tie_word_embeddings if config.scale_decoder_outputs is None else config.scale_decoder_outputs:
        spec.decoder.scale_outputs = config.d_model**-0.5

    def attention(part: Any, module: str, kind: str) -> None:
        part.queries_scale = 1.0
        layers.attention(part, *(f"{module}.{kind}.{projection}" for projection in "qkvo"))
        layers.norm(part.layer_norm, f"{module}.layer_norm")

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings = False
        layers.norm(stack.layer_norm, f"{side}.final_layer_norm")
        position_bias = layers.checkpoint.read(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight")
        for index, layer in enumerate(stack.layer):
            block = f"{side}.block.{index}.layer"
            attention(layer.self_attention, f"{block}.0", "SelfAttention")
            layer.self_attention.relative_attention_bias = position_bias
            layer.self_attention.relative_attention_max_distance = np.int32(config.relative_attention_max_distance)
            if side == "decoder":
                attention(layer.attention, f"{block}.1", "EncDecAttention")
            ffn = f"{block}.{2 if side == 'decoder' else 1}"
            layers.norm(layer.ffn.layer_norm, f"{ffn}.layer_norm")
            layers.linear(layer.ffn.linear_0, f"{ffn}.DenseReluDense.{'wi_0' if gated else 'wi'}")
            if gated:
                layers.linear(layer.ffn.linear_0_noact, f"{ffn}.DenseReluDense.wi_1")
            layers.linear(layer.ffn.linear_1, f"{ffn}.DenseReluDense.wo")
    return spec
