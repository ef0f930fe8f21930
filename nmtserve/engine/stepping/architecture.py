"""Turns model.bin into lists of blocks. Whatever it does not know raises Unsupported."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from nmtserve.engine.stepping import positions
from nmtserve.engine.stepping.compiled import records
from nmtserve.engine.stepping.compiled.ranking import SLICE
from nmtserve.engine.stepping.compiled.records import IMPOSSIBLE, NONE, Model
from nmtserve.engine.stepping.compiled.vectors import LANES
from nmtserve.engine.stepping.packing import Axis, Matrix, Packer, padded
from nmtserve.engine.stepping.variables import Unsupported, Variables

# By CTranslate2's number for an activation: a, b and c of x * sigmoid(a x + b x³ + c x⁵).
RELU = 0
CURVES = {
    RELU: (0.0, 0.0, 0.0),  # which needs none
    1: (1.5957691, 0.0713548, 0.0),  # GELU's approximation by tanh
    2: (1.0, 0.0, 0.0),  # Swish
    3: (1.5950158, 0.0740113, -0.00070303),  # GELU, to within 0.00003
}
NO_MATRIX = Matrix(0, 0, 0, 0, 0)


class Norm(NamedTuple):
    gains: int = NONE
    biases: int = NONE
    centred: bool = False
    epsilon: float = 0.0


class Block(NamedTuple):
    kind: int
    norm: Norm = Norm()
    inward: Matrix = NO_MATRIX
    outward: Matrix = NO_MATRIX
    layer: int = 0
    position_bias: int = 0
    aligning_heads: int = 0
    curve: tuple[float, float, float] = CURVES[RELU]


class Architecture:
    def __init__(self, variables: Variables, longest: int, epsilon: float | None) -> None:
        self._variables, self._packer = variables, Packer(variables)
        self._longest, self._epsilon = longest, epsilon
        self._width = Axis(variables.shape("decoder/embeddings/weight")[-1])
        heads = variables.setting("decoder/num_heads", 8)
        self._heads = Axis(variables.shape("decoder/layer_0/attention/linear_0/weight")[0] // heads, heads)
        self._distances = range(-longest, longest + LANES)
        self._no_position_bias = self._packer.numbers(np.zeros((heads, len(self._distances))))
        self._blocks: list[Block] = []

    def build(self, source_tokens: int, target_tokens: int, end_token: int) -> Model:
        variables, packer, width = self._variables, self._packer, self._width
        self._add_stack("encoder")
        # The encoder ends by filling the source's cells for each layer of the decoder.
        for layer, scope in enumerate(self._layers("decoder")):
            keys_and_values = packer.matrix([f"{scope}/attention/linear_1"], width, self._times(2))
            self._blocks.append(Block(records.REMEMBER, inward=keys_and_values, layer=layer))
        middle = len(self._blocks)
        self._add_stack("decoder")
        # Scaling the final states is scaling the weights, but not the biases.
        projection = packer.matrix(["decoder/projection"], width, Axis(target_tokens), padding=IMPOSSIBLE)
        stacks = [
            (*self._inputs("encoder", source_tokens), 0, middle),
            (*self._inputs("decoder", target_tokens), middle, len(self._blocks)),
        ]
        output_scale = variables.setting("decoder/scale_outputs", 1.0)
        variables.check_all_read()
        packed, numbers = packer.finish()
        numbers[projection.scales :][: projection.outputs] *= output_scale
        return Model(
            packed,
            numbers,
            np.array(stacks, records.STACK),
            np.array(self._blocks, records.BLOCK),
            np.array(projection.slices(SLICE), records.MATRIX),
            width.size,
            self._heads.groups,
            padded(self._heads.size),
            self._longest,
            end_token,
        )

    def _inputs(self, side: str, tokens: int) -> tuple[Matrix, int, bool]:
        variables, width = self._variables, self._width
        scope = f"{side}/embeddings_0" if f"{side}/embeddings_0/weight" in variables else f"{side}/embeddings"
        name = f"{side}/scale_embeddings"
        scale = variables.setting(name if name in variables else f"{scope}/multiply_by_sqrt_depth", 1)
        if isinstance(scale, int):  # a switch
            scale = math.sqrt(width.size) if scale else 1.0
        embeddings = self._packer.matrix([scope], width, Axis(tokens), scale)

        name = f"{side}/position_encodings/encodings"
        if f"{side}/layer_0/self_attention/relative_attention_bias" in variables:
            table = None
        elif name in variables:
            table = variables.floats(name, variables.shape(name)[0], width.size)[: self._longest]
        else:
            table = positions.sinusoids(self._longest, width.size)
        if table is not None and table.shape != (self._longest, width.size):
            raise Unsupported("`max_length` is more than the model has positions for")
        starts_from_zero = side == "decoder" and variables.setting("decoder/start_from_zero_embedding", False)
        return embeddings, NONE if table is None else self._packer.numbers(width.pad(table)), starts_from_zero

    def _add_stack(self, side: str) -> None:
        variables, layers = self._variables, self._layers(side)
        variables.require(f"{side}/num_heads", self._heads.groups)
        variables.require(f"{side}/activation", *CURVES)
        for name in ("multi_query_attention", "alibi"):
            variables.require(f"{side}/{name}", False)
        for name in ("embeddings_merge", "alibi_use_positive_positions", "scale_alibi"):
            variables.require(f"{side}/{name}", 0, 1)  # no matter, with one embedding and no ALiBi
        pre_norm, activation = (
            variables.setting(f"{side}/pre_norm", True),
            variables.setting(f"{side}/activation", RELU),
        )
        position_bias = self._position_bias(side)

        def add(scope: str, block: Block) -> None:
            norm = self._norm(f"{scope}/layer_norm")
            self._blocks += [block._replace(norm=norm)] if pre_norm else [block, Block(records.NORMALIZE, norm)]

        self._add_optional_norm(f"{side}/layernorm_embedding")
        for layer, scope in enumerate(layers):
            # The encoder's own keys and values are needed for one block only, and pass through the first layer.
            own = self._attention(records.SELF_ATTENTION, f"{scope}/self_attention", 3, "linear_1")
            add(f"{scope}/self_attention", own._replace(layer=layer * (side == "decoder"), position_bias=position_bias))
            if side == "decoder":
                cross = self._attention(records.CROSS_ATTENTION, f"{scope}/attention", 1, "linear_2")
                add(f"{scope}/attention", cross._replace(layer=layer, aligning_heads=self._aligning_heads(layer)))
            add(f"{scope}/ffn", self._feed_forward(f"{scope}/ffn", activation))
        self._add_optional_norm(f"{side}/layer_norm")

    def _attention(self, kind: int, scope: str, projections: int, output: str) -> Block:
        """The queries come first among the `projections`."""
        heads, variables = self._heads, self._variables
        variables.require(f"{scope}/num_heads_kv", heads.groups)
        head_size = variables.setting(f"{scope}/head_dim", self._width.size // heads.groups)
        factors = np.ones(projections * heads.stored)
        factors[: heads.stored] = variables.setting(f"{scope}/queries_scale", head_size**-0.5)
        inward = self._packer.matrix([f"{scope}/linear_0"], self._width, self._times(projections), factors)
        outward = self._packer.matrix([f"{scope}/{output}"], heads, self._width)._replace(is_residual=True)
        return Block(kind, inward=inward, outward=outward, position_bias=self._no_position_bias)

    def _feed_forward(self, scope: str, activation: int) -> Block:
        inner = Axis(self._variables.shape(f"{scope}/linear_0/weight")[0])
        gate = [f"{scope}/linear_0_noact"] if f"{scope}/linear_0_noact/weight" in self._variables else []
        inward = self._packer.matrix([f"{scope}/linear_0", *gate], self._width, inner)
        outward = self._packer.matrix([f"{scope}/linear_1"], inner, self._width)
        outward = outward._replace(is_residual=True, follows_relu=activation == RELU)
        return Block(records.FEED_FORWARD, inward=inward, outward=outward, curve=CURVES[activation])

    def _norm(self, scope: str) -> Norm:
        variables, width = self._variables, self._width
        centred = f"{scope}/beta" in variables
        gains = variables.floats(f"{scope}/gamma", width.size)
        biases = variables.floats(f"{scope}/beta", width.size) if centred else np.zeros(width.size)
        epsilon = (1e-5 if centred else 1e-6) if self._epsilon is None else self._epsilon
        return Norm(self._packer.numbers(gains), self._packer.numbers(biases), centred, epsilon)

    def _add_optional_norm(self, scope: str) -> None:
        if f"{scope}/gamma" in self._variables:
            self._blocks.append(Block(records.NORMALIZE, self._norm(scope)))

    def _position_bias(self, side: str) -> int:
        """All layers use the first one's."""
        variables = self._variables
        scopes = [f"{layer}/self_attention/relative_attention" for layer in self._layers(side)]
        if f"{scopes[0]}_bias" not in variables:
            return self._no_position_bias
        buckets, *_ = [variables.shape(f"{scope}_bias")[0] for scope in scopes]
        farthest, *_ = [variables.read(f"{scope}_max_distance").item() for scope in scopes]
        by_bucket = variables.floats(f"{scopes[0]}_bias", buckets, self._heads.groups)
        return self._packer.numbers(positions.relative_biases(by_bucket, farthest, self._distances, side == "encoder"))

    def _aligning_heads(self, layer: int) -> Any:
        chosen = self._variables.setting("decoder/alignment_layer", -1) % len(self._layers("decoder"))
        heads = min(self._variables.setting("decoder/alignment_heads", 1) or self._heads.groups, self._heads.groups)
        return heads if layer == chosen else 0

    def _layers(self, side: str) -> list[str]:
        scopes = (f"{side}/layer_{number}" for number in itertools.count())
        return list(itertools.takewhile(lambda scope: f"{scope}/ffn/linear_0/weight" in self._variables, scopes))

    def _times(self, projections: int) -> Axis:
        return self._heads._replace(groups=projections * self._heads.groups)
