"""The parts that both weight mappings fill in the same way."""

from typing import Any

import numpy as np
from ctranslate2.specs import Activation

from nmtserve.contract.errors import InvalidInput
from nmtserve.models.huggingface.checkpoint import Checkpoint, Tensor
from nmtserve.models.huggingface.vocabulary import TokenLists

ACTIVATIONS = {
    "relu": Activation.RELU,
    "gelu": Activation.GELU,
    "gelu_new": Activation.GELUTanh,
    "gelu_fast": Activation.GELUTanh,
    "gelu_pytorch_tanh": Activation.GELUTanh,
    "silu": Activation.SWISH,
    "swish": Activation.SWISH,
}

ENCODER_EMBEDDING = "encoder.embed_tokens.weight"
DECODER_EMBEDDING = "decoder.embed_tokens.weight"
SHARED_EMBEDDING = "shared.weight"
OUTPUT_LAYER = "lm_head.weight"
# The names that each embedding may be stored under when it is tied, in the order to try them.
SOURCE_EMBEDDING_NAMES = (ENCODER_EMBEDDING, SHARED_EMBEDDING, DECODER_EMBEDDING, OUTPUT_LAYER)
TARGET_EMBEDDING_NAMES = (DECODER_EMBEDDING, SHARED_EMBEDDING, OUTPUT_LAYER, ENCODER_EMBEDDING)


def activation(name: str) -> Any:
    """Return CTranslate2's activation function for Transformers' name of it."""
    if name not in ACTIVATIONS:
        raise InvalidInput(f"The activation function {name!r} is not supported.")
    return ACTIVATIONS[name]


class LayerCopier:
    """Copies tensors into the parts of a CTranslate2 specification.

    Each method takes the part to fill, and the names of the checkpoint's modules to fill it from.
    """

    def __init__(self, checkpoint: Checkpoint, quantization: str) -> None:
        self.checkpoint = checkpoint
        self._quantization = quantization

    def linear(self, spec: Any, *modules: str) -> None:
        """Copy a linear layer. Several modules are fused into one product."""

        def fused(parameter: str) -> Tensor:
            return np.concatenate([self.checkpoint.read(f"{module}.{parameter}") for module in modules])

        has_bias = f"{modules[0]}.bias" in self.checkpoint
        self._set_matrix(spec, fused("weight"), fused("bias") if has_bias else None)

    def norm(self, spec: Any, module: str) -> None:
        spec.gamma = self.checkpoint.read(f"{module}.weight")
        if hasattr(spec, "beta"):
            spec.beta = self.checkpoint.read(f"{module}.bias")

    def attention(self, spec: Any, query: str, key: str, value: str, output: str) -> None:
        """Copy an attention block. CTranslate2 fuses the projections that have the same input."""
        is_self_attention = len(spec.linear) == 2
        groups = [(query, key, value)] if is_self_attention else [(query,), (key, value)]
        for linear, modules in zip(spec.linear, [*groups, (output,)], strict=True):
            self.linear(linear, *modules)

    def embeddings(self, spec: Any, tokens: TokenLists, bias: Tensor | None = None, is_tied: bool = False) -> None:
        """Copy both embeddings and the output projection, without the rows that have no token.

        If the projection `is_tied`, it is the decoder's embedding, whatever is stored under its own name.
        """
        read = self.checkpoint.read
        source_count = len(tokens.source)
        target_count = len(tokens.target)
        self._set_matrix(spec.encoder.embeddings[0], read(*SOURCE_EMBEDDING_NAMES)[:source_count])
        self._set_matrix(spec.decoder.embeddings, read(*TARGET_EMBEDDING_NAMES)[:target_count])

        projection_names = TARGET_EMBEDDING_NAMES if is_tied else (OUTPUT_LAYER, *TARGET_EMBEDDING_NAMES)
        if bias is not None:
            bias = bias[:target_count]
        self._set_matrix(spec.decoder.projection, read(*projection_names)[:target_count], bias)

    def _set_matrix(self, spec: Any, weight: Tensor, bias: Tensor | None = None) -> None:
        spec.weight = weight
        if bias is not None:
            spec.bias = bias
        # Quantized at once, so that the model is never in memory at full precision.
        spec.validate()
        spec.optimize(self._quantization)
