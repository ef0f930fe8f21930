"""The weight mapping of Marian, M2M-100, NLLB and mBART, which differ in a few switches."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from ctranslate2.specs import TransformerSpec
from msgspec import Struct

from nmtserve.contract.errors import InvalidInput
from nmtserve.models.huggingface.checkpoint import Checkpoint, Tensor
from nmtserve.models.huggingface.layers import LayerCopier, activation
from nmtserve.models.huggingface.vocabulary import TokenLists

FAIRSEQ_OFFSET = 2  # fairseq counts positions from just after the padding token's id
BARRED = -1e4  # the bias of a token that must never be chosen


class BartConfig(Struct):
    """The fields that are read from a checkpoint's config.json."""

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
    """Return a row for each position: sines, then cosines, of frequencies that fall to 1/10000 in `steps` steps."""
    frequencies = 10000.0 ** (-np.arange(width // 2) / steps)
    angles = np.outer(positions, frequencies)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def marian_positions(config: BartConfig, checkpoint: Checkpoint, side: str) -> Tensor:
    positions = range(config.max_position_embeddings)
    return sinusoids(positions, width=config.d_model, steps=config.d_model / 2)


def fairseq_positions(config: BartConfig, checkpoint: Checkpoint, side: str) -> Tensor:
    positions = range(FAIRSEQ_OFFSET, FAIRSEQ_OFFSET + config.max_position_embeddings)
    return sinusoids(positions, width=config.d_model, steps=config.d_model // 2 - 1)


def learned_positions(config: BartConfig, checkpoint: Checkpoint, side: str) -> Tensor:
    return checkpoint.read(f"{side}.embed_positions.weight")[FAIRSEQ_OFFSET:]


class BartVariant(NamedTuple):
    """The switches that set one `model_type` apart."""

    positions: Callable[[BartConfig, Checkpoint, str], Tensor]  # gives the position encodings of one side
    pre_norm: bool = True
    embedding_norm: bool = False
    starts_from_padding: bool = False


VARIANTS = {
    "marian": BartVariant(marian_positions, pre_norm=False, starts_from_padding=True),
    "m2m_100": BartVariant(fairseq_positions),
    "mbart": BartVariant(learned_positions, embedding_norm=True),
}


def bart_spec(config: BartConfig, copier: LayerCopier, tokens: TokenLists) -> Any:
    """Return a CTranslate2 specification that holds the checkpoint's weights."""
    if config.encoder_attention_heads != config.decoder_attention_heads:
        raise InvalidInput("The encoder and the decoder must have the same number of attention heads.")

    variant = VARIANTS[config.model_type]
    spec = TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers),
        config.encoder_attention_heads,
        pre_norm=variant.pre_norm,
        activation=activation(config.activation_function),
        layernorm_embedding=variant.embedding_norm,
    )
    spec.config.layer_norm_epsilon = 1e-5
    spec.config.decoder_start_token = "</s>"

    barred_id = None
    if variant.starts_from_padding and config.decoder_start_token_id is not None:
        # Marian starts from zeros, for which Transformers adds a padding row. Fine-tuning moves that row, so it is
        # kept as the start, and only barred from the output.
        spec.config.decoder_start_token = tokens.target[config.decoder_start_token_id]
        if spec.config.decoder_start_token == "<pad>":
            barred_id = config.decoder_start_token_id
    bias = read_output_bias(copier.checkpoint, barred_id)
    copier.embeddings(spec, tokens, bias=bias, is_tied=config.tie_word_embeddings)

    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings = config.scale_embedding
        stack.position_encodings.encodings = variant.positions(config, copier.checkpoint, side)
        if variant.pre_norm:
            copier.norm(stack.layer_norm, f"{side}.layer_norm")
        if variant.embedding_norm:
            copier.norm(stack.layernorm_embedding, f"{side}.layernorm_embedding")
        for index, layer in enumerate(stack.layer):
            copy_layer(copier, layer, f"{side}.layers.{index}", is_decoder=side == "decoder")
    return spec


def read_output_bias(checkpoint: Checkpoint, barred_id: int | None) -> Tensor | None:
    """Return the output layer's bias, or None if it has none or only zeros."""
    if "final_logits_bias" not in checkpoint:
        return None
    bias: Tensor = checkpoint.read("final_logits_bias")[0]
    if barred_id is not None:
        bias[barred_id] = BARRED
    return bias if bias.any() else None


def copy_layer(copier: LayerCopier, layer: Any, module: str, is_decoder: bool) -> None:
    copy_attention(copier, layer.self_attention, f"{module}.self_attn")
    if is_decoder:
        copy_attention(copier, layer.attention, f"{module}.encoder_attn")
    copier.norm(layer.ffn.layer_norm, f"{module}.final_layer_norm")
    copier.linear(layer.ffn.linear_0, f"{module}.fc1")
    copier.linear(layer.ffn.linear_1, f"{module}.fc2")


def copy_attention(copier: LayerCopier, attention: Any, module: str) -> None:
    copier.attention(
        attention,
        query=f"{module}.q_proj",
        key=f"{module}.k_proj",
        value=f"{module}.v_proj",
        output=f"{module}.out_proj",
    )
    copier.norm(attention.layer_norm, f"{module}_layer_norm")
