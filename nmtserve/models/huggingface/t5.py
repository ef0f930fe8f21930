"""The weight mapping of T5, Flan-T5 and MADLAD-400."""

from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec
from msgspec import Struct

from nmtserve.models.huggingface.layers import LayerCopier, activation
from nmtserve.models.huggingface.vocabulary import TokenLists


class T5Config(Struct):
    """The fields that are read from a checkpoint's config.json."""

    d_model: int
    num_layers: int
    num_heads: int
    num_decoder_layers: int | None = None
    feed_forward_proj: str = "relu"
    relative_attention_max_distance: int = 128
    layer_norm_epsilon: float = 1e-6
    decoder_start_token_id: int = 0
    tie_word_embeddings: bool = True
    scale_decoder_outputs: bool | None = None

    @property
    def is_gated(self) -> bool:
        return self.feed_forward_proj.startswith("gated-")

    @property
    def activation_name(self) -> str:
        if self.feed_forward_proj == "gated-gelu":
            return "gelu_new"
        return self.feed_forward_proj.split("-")[-1]

    @property
    def scales_outputs(self) -> bool:
        if self.scale_decoder_outputs is None:
            return self.tie_word_embeddings  # before Transformers 5, tied embeddings implied it
        return self.scale_decoder_outputs


def t5_spec(config: T5Config, copier: LayerCopier, tokens: TokenLists) -> Any:
    """Return a CTranslate2 specification that holds the checkpoint's weights."""
    spec = TransformerSpec.from_config(
        (config.num_layers, config.num_decoder_layers or config.num_layers),
        config.num_heads,
        activation=activation(config.activation_name),
        ffn_glu=config.is_gated,
        relative_attention_bias=True,
        rms_norm=True,
    )
    spec.config.layer_norm_epsilon = config.layer_norm_epsilon
    spec.config.decoder_start_token = spec.config.bos_token = tokens.target[config.decoder_start_token_id]
    copier.embeddings(spec, tokens)
    if config.scales_outputs:
        spec.decoder.scale_outputs = config.d_model**-0.5

    copy_stack(config, copier, spec.encoder, "encoder")
    copy_stack(config, copier, spec.decoder, "decoder")
    return spec


def copy_stack(config: T5Config, copier: LayerCopier, stack: Any, side: str) -> None:
    stack.scale_embeddings = False
    copier.norm(stack.layer_norm, f"{side}.final_layer_norm")
    # The first block stores it for all.
    position_bias = copier.checkpoint.read(f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight")

    for index, layer in enumerate(stack.layer):
        block = f"{side}.block.{index}.layer"
        copy_attention(copier, layer.self_attention, f"{block}.0", "SelfAttention")
        layer.self_attention.relative_attention_bias = position_bias
        layer.self_attention.relative_attention_max_distance = np.int32(config.relative_attention_max_distance)
        if side == "decoder":
            copy_attention(copier, layer.attention, f"{block}.1", "EncDecAttention")
            copy_feed_forward(copier, layer.ffn, f"{block}.2", config.is_gated)
        else:
            copy_feed_forward(copier, layer.ffn, f"{block}.1", config.is_gated)


def copy_attention(copier: LayerCopier, attention: Any, module: str, kind: str) -> None:
    attention.queries_scale = 1.0
    prefix = f"{module}.{kind}"
    copier.attention(attention, query=f"{prefix}.q", key=f"{prefix}.k", value=f"{prefix}.v", output=f"{prefix}.o")
    copier.norm(attention.layer_norm, f"{module}.layer_norm")


def copy_feed_forward(copier: LayerCopier, ffn: Any, module: str, is_gated: bool) -> None:
    copier.norm(ffn.layer_norm, f"{module}.layer_norm")
    dense = f"{module}.DenseReluDense"
    if is_gated:
        copier.linear(ffn.linear_0, f"{dense}.wi_0")
        copier.linear(ffn.linear_0_noact, f"{dense}.wi_1")
    else:
        copier.linear(ffn.linear_0, f"{dense}.wi")
    copier.linear(ffn.linear_1, f"{dense}.wo")
