"""The weight mapping of Marian, M2M-100, NLLB and mBART, which differ in a few switches."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from ctranslate2.specs import TransformerSpec
from msgspec import Struct

from nmtserve.contract.errors import InvalidInput
from nmtserve.models.huggingface.checkpoint import Checkpoint, Tensor
from nmtserve.models.huggingface.layers import Layers, activation

FAIRSEQ_OFFSET = 2  # fairseq counts positions from just after the padding token's id


class BartConfig(Struct):
    model_type: str
    d_model: int
    encoder_layers: int
    decoder_layers: int
    encoder_attention_heads: int
    decoder_attention_heads: int
    activation_function: str
    max_position_embeddings: int
    decoder_start_token_id: int | None = None
    scale_embedding: bool = False
    tie_word_embeddings: bool = True  # several OPUS-MT checkpoints are tied, yet store a stale output layer


def sinusoids(positions: range, width: int, steps: float) -> Tensor:
    """Sines, then cosines, of frequencies that fall to 1/10000 in `steps` steps."""
    angles = np.outer(positions, 10000.0 ** (-np.arange(width // 2) / steps))
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def marian_positions(config: BartConfig, checkpoint: Checkpoint, side: str) -> Tensor:
    return sinusoids(range(config.max_position_embeddings), config.d_model, config.d_model / 2)


def fairseq_positions(config: BartConfig, checkpoint: Checkpoint, side: str) -> Tensor:
    positions = range(FAIRSEQ_OFFSET, FAIRSEQ_OFFSET + config.max_position_embeddings)
    return sinusoids(positions, config.d_model, config.d_model // 2 - 1)


def learned_positions(config: BartConfig, checkpoint: Checkpoint, side: str) -> Tensor:
    return checkpoint.read(f"{side}.embed_positions.weight")[FAIRSEQ_OFFSET:]


class BartVariant(NamedTuple):
    positions: Callable[[BartConfig, Checkpoint, str], Tensor]
    pre_norm: bool = True
    embedding_norm: bool = False
    starts_from_padding: bool = False


VARIANTS = {
    "marian": BartVariant(marian_positions, pre_norm=False, starts_from_padding=True),
    "m2m_100": BartVariant(fairseq_positions),
    "mbart": BartVariant(learned_positions, embedding_norm=True),
}


def bart_spec(config: BartConfig, layers: Layers, vocabularies: tuple[list[str], list[str]]) -> Any:
    if config.encoder_attention_heads != config.decoder_attention_heads:
        raise InvalidInput("The encoder and the decoder must have the same number of attention heads.")
    variant, checkpoint = VARIANTS[config.model_type], layers.checkpoint
    spec = TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers),
        config.encoder_attention_heads,
        pre_norm=variant.pre_norm,
        activation=activation(config.activation_function),
        layernorm_embedding=variant.embedding_norm,
    )
    spec.config.layer_norm_epsilon = 1e-5
    spec.config.decoder_start_token = "</s>"
    bias = checkpoint.read("final_logits_bias")[0] if "final_logits_bias" in checkpoint else None
    if variant.starts_from_padding and config.decoder_start_token_id is not None:
        # Marian starts from zeros, for which Transformers adds a padding row. Fine-tuning moves that row, so it is
        # kept as the start, and only barred from the output.
        spec.config.decoder_start_token = vocabularies[1][config.decoder_start_token_id]
        if bias is not None and spec.config.decoder_start_token == "<pad>":
            bias[config.decoder_start_token_id] = -1e4
    layers.embeddings(spec, vocabularies, bias if bias is not None and bias.any() else None, config.tie_word_embeddings)

    def attention(part: Any, module: str) -> None:
        layers.attention(part, *(f"{module}.{projection}_proj" for projection in ("q", "k", "v", "out")))
        layers.norm(part.layer_norm, f"{module}_layer_norm")

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings = config.scale_embedding
        stack.position_encodings.encodings = variant.positions(config, checkpoint, side)
        if variant.pre_norm:
            layers.norm(stack.layer_norm, f"{side}.layer_norm")
        if variant.embedding_norm:
            layers.norm(stack.layernorm_embedding, f"{side}.layernorm_embedding")
        for index, layer in enumerate(stack.layer):
            module = f"{side}.layers.{index}"
            attention(layer.self_attention, f"{module}.self_attn")
            if side == "decoder":
                attention(layer.attention, f"{module}.encoder_attn")
            layers.norm(layer.ffn.layer_norm, f"{module}.final_layer_norm")
            layers.linear(layer.ffn.linear_0, f"{module}.fc1")
            layers.linear(layer.ffn.linear_1, f"{module}.fc2")
    return spec
