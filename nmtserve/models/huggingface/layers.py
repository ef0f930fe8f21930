"""The parts that both weight mappings fill in the same way."""

from typing import Any

import numpy as np
from ctranslate2.specs import Activation

from nmtserve.contract.errors import InvalidInput
from nmtserve.models.huggingface.checkpoint import Checkpoint, Tensor

ACTIVATIONS = {
    "relu": Activation.RELU,
    "gelu": Activation.GELU,
    "gelu_new": Activation.GELUTanh,
    "gelu_fast": Activation.GELUTanh,
    "gelu_pytorch_tanh": Activation.GELUTanh,
    "silu": Activation.SWISH,
    "swish": Activation.SWISH,
}


def activation(name: str) -> Any:
    if name not in ACTIVATIONS:
        raise InvalidInput(f"The activation function {name!r} is not supported.")
    return ACTIVATIONS[name]


class Layers:
    """Copies tensors into the parts of a CTranslate2 specification."""

    def __init__(self, checkpoint: Checkpoint, quantization: str) -> None:
        self.checkpoint = checkpoint
        self._quantization = quantization

    def matrix(self, spec: Any, weight: Tensor, bias: Tensor | None = None) -> None:
        spec.weight = weight
        if bias is not None:
            spec.bias = bias
        # Quantized at once, so that the model is never in memory at full precision.
        spec.validate()
        spec.optimize(self._quantization)

    def linear(self, spec: Any, *modules: str) -> None:
        """Several modules are fused into one product."""

        def fused(kind: str) -> Tensor:
            return np.concatenate([self.checkpoint.read(f"{module}.{kind}") for module in modules])

        self.matrix(spec, fused("weight"), fused("bias") if f"{modules[0]}.bias" in self.checkpoint else None)

    def norm(self, spec: Any, module: str) -> None:
        spec.gamma = self.checkpoint.read(f"{module}.weight")
        if hasattr(spec, "beta"):
            spec.beta = self.checkpoint.read(f"{module}.bias")

    def attention(self, spec: Any, query: str, key: str, value: str, output: str) -> None:
        is_self_attention = len(spec.linear) == 2
        groups = [(query, key, value)] if is_self_attention else [(query,), (key, value)]
        for linear, modules in zip(spec.linear, [*groups, (output,)], strict=True):
            self.linear(linear, *modules)

    def embeddings(
        self, spec: Any, vocabularies: tuple[list[str], list[str]], bias: Tensor | None = None, is_tied: bool = False
    ) -> None:
        """Both embeddings and the output projection, without the rows that the vocabularies have no token for.

        If the projection `is_tied`, it is the decoder's embedding, whatever is stored under its own name.
        """
        read = self.checkpoint.read
        encoder, decoder, head = "encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight"
        sources, targets = map(len, vocabularies)
        self.matrix(spec.encoder.embeddings[0], read(encoder, "shared.weight", decoder, head)[:sources])
        target_names = decoder, "shared.weight", head, encoder
        self.matrix(spec.decoder.embeddings, read(*target_names)[:targets])
        projection = (read(*target_names) if is_tied else read(head, *target_names))[:targets]
        self.matrix(spec.decoder.projection, projection, None if bias is None else bias[:targets])
