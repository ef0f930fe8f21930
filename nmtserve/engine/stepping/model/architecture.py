"""Turns model.bin into a description. Whatever it does not know raises Unsupported."""

import itertools
import math
from pathlib import Path

import numpy as np

from nmtserve.engine.model_file import ModelFile
from nmtserve.engine.stepping.arrays import Floats
from nmtserve.engine.stepping.model import positions
from nmtserve.engine.stepping.model.description import (
    Attention,
    Axis,
    Block,
    Curve,
    FeedForward,
    Matrix,
    Model,
    Norm,
    Remember,
    Stack,
)
from nmtserve.engine.stepping.model.tokens import TokenIds, stored_conventions
from nmtserve.engine.stepping.model.variables import Unsupported, Variables, finite
from nmtserve.engine.vocabulary import Vocabulary, read_conventions

LONGEST = 2048  # the buffers grow with its square
RELU = 0
# By CTranslate2's number for an activation.
CURVES: dict[int, Curve | None] = {
    RELU: None,
    1: (1.5957691, 0.0713548, 0.0),  # GELU's approximation by tanh
    2: (1.0, 0.0, 0.0),  # Swish
    3: (1.5950158, 0.0740113, -0.00070303),  # GELU, to within 0.00003
}


def read_model(weights: Path, source: Vocabulary, target: Vocabulary, max_length: int) -> Model:
    if max_length > LONGEST:
        raise Unsupported(f"`max_length` is over {LONGEST}")
    variables = Variables(ModelFile(weights))
    special = read_conventions(weights) if variables.file.version >= 6 else stored_conventions(variables)
    tokens = TokenIds(source, target, special)
    longest = max_length + (special.add_source_bos and special.add_source_eos)  # it allows for one of them
    model = ArchitectureReader(variables, longest, special.layer_norm_epsilon).describe(tokens)
    variables.check_all_read()
    return model


class ArchitectureReader:
    def __init__(self, variables: Variables, longest: int, epsilon: float | None) -> None:
        self._variables = variables
        self._longest = longest
        self._epsilon = epsilon
        self._width = Axis(variables.shape("decoder/embeddings/weight")[-1])
        heads = variables.setting("decoder/num_heads", 8)
        self._heads = Axis(variables.shape("decoder/layer_0/attention/linear_0/weight")[0] // heads, heads)

    def describe(self, tokens: TokenIds) -> Model:
        encoder = self._stack("encoder", tokens.source_count)
        layers = self._layers("decoder")
        for layer, scope in enumerate(layers):
            keys_and_values = self._matrix(f"{scope}/attention/linear_1", self._width, self._all_heads(2))
            encoder.blocks.append(Remember(keys_and_values, layer))
        projection = self._matrix("decoder/projection", self._width, Axis(tokens.target_count))
        # Scaling the final states is scaling the weights, but not the biases.
        output_scale = self._variables.setting("decoder/scale_outputs", 1.0)
        return Model(
            file=self._variables.file,
            tokens=tokens,
            encoder=encoder,
            decoder=self._stack("decoder", tokens.target_count),
            projection=projection._replace(scales=projection.scales * output_scale),
            width=self._width,
            heads=self._heads,
            layers=len(layers),
            longest=self._longest,
        )

    def _stack(self, side: str, token_count: int) -> Stack:
        variables = self._variables
        variables.require(f"{side}/num_heads", self._heads.groups)
        variables.require(f"{side}/activation", *CURVES)
        for name in ("multi_query_attention", "alibi"):
            variables.require(f"{side}/{name}", False)
        for name in ("embeddings_merge", "alibi_use_positive_positions", "scale_alibi"):
            variables.require(f"{side}/{name}", 0, 1)  # no matter, with one embedding and no ALiBi
        position_bias = self._position_bias(side)
        return Stack(
            embeddings=self._embeddings(side, token_count),
            positions=self._positions(side) if position_bias is None else None,
            position_bias=position_bias,
            starts_from_zero=side == "decoder" and bool(variables.setting("decoder/start_from_zero_embedding", False)),
            blocks=self._blocks(side),
        )

    def _blocks(self, side: str) -> list[Block]:
        is_pre_norm = self._variables.setting(f"{side}/pre_norm", True)
        curve = CURVES[self._variables.setting(f"{side}/activation", RELU)]
        blocks = self._optional_norm(f"{side}/layernorm_embedding")

        def add(scope: str, block: Attention | FeedForward) -> None:
            norm = self._norm(f"{scope}/layer_norm")
            blocks.extend([block._replace(norm=norm)] if is_pre_norm else [block, norm])

        for number, scope in enumerate(self._layers(side)):
            # The encoder's own keys and values are needed for one block only, and pass through the first layer.
            layer = number if side == "decoder" else 0
            add(f"{scope}/self_attention", self._attention(f"{scope}/self_attention", layer, is_cross=False))
            if side == "decoder":
                add(f"{scope}/attention", self._attention(f"{scope}/attention", layer, is_cross=True))
            add(f"{scope}/ffn", self._feed_forward(f"{scope}/ffn", curve))
        return blocks + self._optional_norm(f"{side}/layer_norm")

    def _embeddings(self, side: str, token_count: int) -> Matrix:
        variables = self._variables
        scope = f"{side}/embeddings_0" if f"{side}/embeddings_0/weight" in variables else f"{side}/embeddings"
        name = f"{side}/scale_embeddings"
        scale = variables.setting(name if name in variables else f"{scope}/multiply_by_sqrt_depth", 1)
        if isinstance(scale, int):  # a switch
            scale = math.sqrt(self._width.size) if scale else 1.0
        table = self._matrix(scope, self._width, Axis(token_count))
        return table._replace(scales=table.scales * np.float32(scale))

    def _positions(self, side: str) -> Floats:
        name, width = f"{side}/position_encodings/encodings", self._width.size
        if name in self._variables:
            table = self._variables.floats(name, self._variables.shape(name)[0], width)[: self._longest]
        else:
            table = positions.sinusoids(self._longest, width)
        if table.shape != (self._longest, width):
            raise Unsupported("`max_length` is more than the model has positions for")
        return table

    def _position_bias(self, side: str) -> Floats | None:
        """Return the first layer's table, which all layers use."""
        variables = self._variables
        scopes = [f"{layer}/self_attention/relative_attention" for layer in self._layers(side)]
        if f"{scopes[0]}_bias" not in variables:
            return None
        buckets, *_ = [variables.shape(f"{scope}_bias")[0] for scope in scopes]
        farthest, *_ = [variables.read(f"{scope}_max_distance").item() for scope in scopes]
        by_bucket = variables.floats(f"{scopes[0]}_bias", buckets, self._heads.groups)
        distances = range(-self._longest, self._longest)
        return positions.relative_biases(by_bucket, farthest, distances, both_ways=side == "encoder")

    def _attention(self, scope: str, layer: int, is_cross: bool) -> Attention:
        heads, variables = self._heads, self._variables
        variables.require(f"{scope}/num_heads_kv", heads.groups)
        head_size = variables.setting(f"{scope}/head_dim", self._width.size // heads.groups)
        inward = self._matrix(f"{scope}/linear_0", self._width, self._all_heads(1 if is_cross else 3))
        factors = np.ones(inward.outputs.stored)
        factors[: heads.stored] = variables.setting(f"{scope}/queries_scale", head_size**-0.5)
        return Attention(
            norm=None,
            inward=inward._replace(scales=inward.scales * factors, biases=(inward.biases * factors).astype(np.float32)),
            outward=self._matrix(f"{scope}/linear_{2 if is_cross else 1}", heads, self._width),
            is_cross=is_cross,
            layer=layer,
            aligning_heads=self._aligning_heads(layer) if is_cross else 0,
        )

    def _feed_forward(self, scope: str, curve: Curve | None) -> FeedForward:
        inner = Axis(self._variables.shape(f"{scope}/linear_0/weight")[0])
        is_gated = f"{scope}/linear_0_noact/weight" in self._variables
        return FeedForward(
            norm=None,
            inward=self._matrix(f"{scope}/linear_0", self._width, inner),
            gate=self._matrix(f"{scope}/linear_0_noact", self._width, inner) if is_gated else None,
            outward=self._matrix(f"{scope}/linear_1", inner, self._width),
            curve=curve,
        )

    def _matrix(self, scope: str, inputs: Axis, outputs: Axis) -> Matrix:
        variables, name, bias = self._variables, f"{scope}/weight", f"{scope}/bias"
        stored_as = variables.read(name, outputs.stored, inputs.stored).dtype
        if stored_as == np.int8:
            scales = finite(1 / variables.floats(f"{name}_scale", outputs.stored))
        elif stored_as.kind == "i":
            raise Unsupported(f"{name} is stored as {stored_as}")
        else:
            scales = np.ones(outputs.stored)
        biases = variables.floats(bias, outputs.stored) if bias in variables else np.zeros(outputs.stored, np.float32)
        return Matrix(name, inputs, outputs, scales.astype(np.float64), biases)

    def _norm(self, scope: str) -> Norm:
        variables, width = self._variables, self._width.size
        centred = f"{scope}/beta" in variables
        gains = variables.floats(f"{scope}/gamma", width)
        biases = variables.floats(f"{scope}/beta", width) if centred else np.zeros(width, np.float32)
        usual_epsilon = 1e-5 if centred else 1e-6
        return Norm(gains, biases, centred, usual_epsilon if self._epsilon is None else self._epsilon)

    def _optional_norm(self, scope: str) -> list[Block]:
        return [self._norm(scope)] if f"{scope}/gamma" in self._variables else []

    def _aligning_heads(self, layer: int) -> int:
        chosen = self._variables.setting("decoder/alignment_layer", -1) % len(self._layers("decoder"))
        heads: int = self._variables.setting("decoder/alignment_heads", 1) or self._heads.groups
        return min(heads, self._heads.groups) if layer == chosen else 0

    def _layers(self, side: str) -> list[str]:
        scopes = (f"{side}/layer_{number}" for number in itertools.count())
        return list(itertools.takewhile(lambda scope: f"{scope}/ffn/linear_0/weight" in self._variables, scopes))

    def _all_heads(self, projections: int) -> Axis:
        return self._heads._replace(groups=projections * self._heads.groups)
