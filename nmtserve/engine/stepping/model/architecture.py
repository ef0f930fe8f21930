"""Turns model.bin into a description. Whatever it does not know raises Unsupported."""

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
    CrossKv,
    Curve,
    FeedForward,
    Matrix,
    ModelDescription,
    Norm,
    Stack,
)
from nmtserve.engine.stepping.model.tokens import TokenIds, stored_conventions
from nmtserve.engine.stepping.model.variables import UnsupportedModel, Variables, require_finite
from nmtserve.engine.vocabulary import Vocabulary, read_conventions

MAX_LENGTH = 2048  # the buffers grow with its square
FIRST_VERSION_WITH_CONFIG = 6  # an older model.bin holds its special tokens itself
LAYER_NORM_EPSILON = 1e-5
RMS_NORM_EPSILON = 1e-6
RELU = 0
# By CTranslate2's number for an activation.
CURVES: dict[int, Curve | None] = {
    RELU: None,
    1: (1.5957691, 0.0713548, 0.0),  # GELU's approximation by tanh
    2: (1.0, 0.0, 0.0),  # Swish
    3: (1.5950158, 0.0740113, -0.00070303),  # GELU, to within 0.00003
}


def read_model(weights: Path, source: Vocabulary, target: Vocabulary, max_length: int) -> ModelDescription:
    """Describe the model in a folder of weights, or raise Unsupported if any of its variables is not understood."""
    if max_length > MAX_LENGTH:
        raise UnsupportedModel(f"`max_length` is over {MAX_LENGTH}")
    variables = Variables(ModelFile(weights))
    has_config = variables.file.version >= FIRST_VERSION_WITH_CONFIG
    conventions = read_conventions(weights) if has_config else stored_conventions(variables)
    tokens = TokenIds(source, target, conventions)

    max_positions = max_length
    if conventions.add_source_bos and conventions.add_source_eos:
        max_positions += 1  # `max_length` allows for only one of them
    model = ArchitectureReader(variables, max_positions, conventions.layer_norm_epsilon).describe(tokens)
    variables.check_all_read()
    return model


class ArchitectureReader:
    """Builds each part of a description from its variables.

    A side is "encoder" or "decoder", and a scope is the start of some variables' names, such as "decoder/layer_0/ffn".
    """

    def __init__(self, variables: Variables, max_positions: int, epsilon: float | None) -> None:
        self._variables = variables
        self._max_positions = max_positions
        self._epsilon = epsilon
        self._width = Axis(variables.shape("decoder/embeddings/weight")[-1])
        head_count = variables.setting("decoder/num_heads", 8)
        query_width = variables.shape("decoder/layer_0/attention/linear_0/weight")[0]
        self._heads = Axis(size=query_width // head_count, groups=head_count)

    def describe(self, tokens: TokenIds) -> ModelDescription:
        encoder = self._stack("encoder", tokens.source_count)
        decoder_scopes = self._layer_scopes("decoder")
        for layer, scope in enumerate(decoder_scopes):
            keys_and_values = self._matrix(f"{scope}/attention/linear_1", self._width, self._fused_heads(2))
            encoder.blocks.append(CrossKv(keys_and_values, kv_layer=layer))

        projection = self._matrix("decoder/projection", self._width, Axis(tokens.target_count))
        # Scaling the final states is scaling the weights, but not the biases.
        output_scale = self._variables.setting("decoder/scale_outputs", 1.0)
        return ModelDescription(
            file=self._variables.file,
            tokens=tokens,
            encoder=encoder,
            decoder=self._stack("decoder", tokens.target_count),
            projection=projection._replace(scales=projection.scales * output_scale),
            width=self._width,
            heads=self._heads,
            kv_layers=len(decoder_scopes),
            max_positions=self._max_positions,
        )

    def _stack(self, side: str, token_count: int) -> Stack:
        variables = self._variables
        variables.require(f"{side}/num_heads", self._heads.groups)
        variables.require(f"{side}/activation", *CURVES)
        for name in ("multi_query_attention", "alibi"):
            variables.require(f"{side}/{name}", False)
        for name in ("embeddings_merge", "alibi_use_positive_positions", "scale_alibi"):
            variables.require(f"{side}/{name}", 0, 1)  # either will do, with one embedding and no ALiBi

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

        def add_with_norm(scope: str, block: Attention | FeedForward) -> None:
            norm = self._norm(f"{scope}/layer_norm")
            if is_pre_norm:
                blocks.append(block._replace(norm=norm))
            else:
                blocks.extend([block, norm])

        for layer, scope in enumerate(self._layer_scopes(side)):
            # The encoder needs its own keys and values for one block only, so all of them pass through layer 0.
            kv_layer = layer if side == "decoder" else 0
            self_scope = f"{scope}/self_attention"
            add_with_norm(self_scope, self._attention(self_scope, kv_layer, is_cross=False))
            if side == "decoder":
                cross_scope = f"{scope}/attention"
                add_with_norm(cross_scope, self._attention(cross_scope, kv_layer, is_cross=True))
            add_with_norm(f"{scope}/ffn", self._feed_forward(f"{scope}/ffn", curve))
        return blocks + self._optional_norm(f"{side}/layer_norm")

    def _embeddings(self, side: str, token_count: int) -> Matrix:
        """Return the table of embeddings, with the factor that the model applies to them folded into its scales."""
        variables = self._variables
        scope = f"{side}/embeddings_0" if f"{side}/embeddings_0/weight" in variables else f"{side}/embeddings"
        scale_name = f"{side}/scale_embeddings"
        if scale_name not in variables:
            scale_name = f"{scope}/multiply_by_sqrt_depth"
        scale = variables.setting(scale_name, 1)
        if isinstance(scale, int):  # a switch, and not a factor
            scale = math.sqrt(self._width.size) if scale else 1.0
        table = self._matrix(scope, self._width, Axis(token_count))
        return table._replace(scales=table.scales * np.float32(scale))

    def _positions(self, side: str) -> Floats:
        """Return the table of absolute positions."""
        name = f"{side}/position_encodings/encodings"
        width = self._width.size
        if name in self._variables:
            stored_positions = self._variables.shape(name)[0]
            table = self._variables.floats(name, stored_positions, width)[: self._max_positions]
        else:
            table = positions.sinusoids(self._max_positions, width)
        if table.shape != (self._max_positions, width):
            raise UnsupportedModel("`max_length` is more than the model has positions for")
        return table

    def _position_bias(self, side: str) -> Floats | None:
        """Return the first layer's table of relative positions, which all layers use, if the model has one."""
        variables = self._variables
        scopes = [f"{layer}/self_attention/relative_attention" for layer in self._layer_scopes(side)]
        if f"{scopes[0]}_bias" not in variables:
            return None
        # Every layer has copies, which count as understood only once they are read.
        bucket_counts = [variables.shape(f"{scope}_bias")[0] for scope in scopes]
        max_distances = [variables.read(f"{scope}_max_distance").item() for scope in scopes]
        return positions.relative_biases(
            by_bucket=variables.floats(f"{scopes[0]}_bias", bucket_counts[0], self._heads.groups),
            max_distance=max_distances[0],
            distances=range(-self._max_positions, self._max_positions),
            bidirectional=side == "encoder",
        )

    def _attention(self, scope: str, kv_layer: int, is_cross: bool) -> Attention:
        heads = self._heads
        self._variables.require(f"{scope}/num_heads_kv", heads.groups)
        head_size = self._variables.setting(f"{scope}/head_dim", self._width.size // heads.groups)
        in_proj = self._matrix(f"{scope}/linear_0", self._width, self._fused_heads(1 if is_cross else 3))

        # The scale of the attention's scores is folded into the queries, which are the first outputs.
        factors = np.ones(in_proj.outputs.stored)
        factors[: heads.stored] = self._variables.setting(f"{scope}/queries_scale", head_size**-0.5)
        scaled_biases = (in_proj.biases * factors).astype(np.float32)

        out_scope = f"{scope}/linear_2" if is_cross else f"{scope}/linear_1"
        return Attention(
            norm=None,
            in_proj=in_proj._replace(scales=in_proj.scales * factors, biases=scaled_biases),
            out_proj=self._matrix(out_scope, heads, self._width),
            is_cross=is_cross,
            kv_layer=kv_layer,
            alignment_heads=self._alignment_heads(kv_layer) if is_cross else 0,
        )

    def _feed_forward(self, scope: str, curve: Curve | None) -> FeedForward:
        hidden = Axis(self._variables.shape(f"{scope}/linear_0/weight")[0])
        is_gated = f"{scope}/linear_0_noact/weight" in self._variables
        return FeedForward(
            norm=None,
            in_proj=self._matrix(f"{scope}/linear_0", self._width, hidden),
            gate=self._matrix(f"{scope}/linear_0_noact", self._width, hidden) if is_gated else None,
            out_proj=self._matrix(f"{scope}/linear_1", hidden, self._width),
            curve=curve,
        )

    def _matrix(self, scope: str, inputs: Axis, outputs: Axis) -> Matrix:
        variables = self._variables
        name = f"{scope}/weight"
        stored_as = variables.read(name, outputs.stored, inputs.stored).dtype
        if stored_as == np.int8:
            scales = require_finite(1 / variables.floats(f"{name}_scale", outputs.stored))
        elif stored_as.kind == "i":
            raise UnsupportedModel(f"{name} is stored as {stored_as}")
        else:
            scales = np.ones(outputs.stored)

        if f"{scope}/bias" in variables:
            biases = variables.floats(f"{scope}/bias", outputs.stored)
        else:
            biases = np.zeros(outputs.stored, np.float32)
        return Matrix(name=name, inputs=inputs, outputs=outputs, scales=scales.astype(np.float64), biases=biases)

    def _norm(self, scope: str) -> Norm:
        variables = self._variables
        width = self._width.size
        centred = f"{scope}/beta" in variables
        usual_epsilon = LAYER_NORM_EPSILON if centred else RMS_NORM_EPSILON
        return Norm(
            gains=variables.floats(f"{scope}/gamma", width),
            biases=variables.floats(f"{scope}/beta", width) if centred else np.zeros(width, np.float32),
            centred=centred,
            epsilon=usual_epsilon if self._epsilon is None else self._epsilon,
        )

    def _optional_norm(self, scope: str) -> list[Block]:
        """Return a list with the scope's norm, or an empty one if the model has none there."""
        return [self._norm(scope)] if f"{scope}/gamma" in self._variables else []

    def _alignment_heads(self, layer: int) -> int:
        """Return how many of this decoder layer's heads make the reported attention. In model.bin, 0 means all."""
        layer_count = len(self._layer_scopes("decoder"))
        alignment_layer = self._variables.setting("decoder/alignment_layer", -1) % layer_count
        heads: int = self._variables.setting("decoder/alignment_heads", 1) or self._heads.groups
        return min(heads, self._heads.groups) if layer == alignment_layer else 0

    def _layer_scopes(self, side: str) -> list[str]:
        count = 0
        while f"{side}/layer_{count}/ffn/linear_0/weight" in self._variables:
            count += 1
        return [f"{side}/layer_{layer}" for layer in range(count)]

    def _fused_heads(self, projections: int) -> Axis:
        """Return the outputs of a matrix that fuses so many of the projections to queries, keys and values."""
        return self._heads._replace(groups=projections * self._heads.groups)
