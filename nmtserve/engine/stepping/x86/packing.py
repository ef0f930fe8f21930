"""A model's description as the records that compiled code reads."""

from typing import NamedTuple

import numpy as np

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, NONE, Floats, padded
from nmtserve.engine.stepping.model.description import Attention, Block, Curve, FeedForward, Model, Norm, Remember
from nmtserve.engine.stepping.model.screen import Screen
from nmtserve.engine.stepping.x86 import records
from nmtserve.engine.stepping.x86.panels import PackedMatrix, Packer
from nmtserve.engine.stepping.x86.ranking import SLICE
from nmtserve.engine.stepping.x86.records import Packed
from nmtserve.engine.stepping.x86.vectors import LANES

NO_CURVE = 0.0, 0.0, 0.0


class PackedNorm(NamedTuple):
    gains: int = NONE
    biases: int = NONE
    centred: bool = False
    epsilon: float = 0.0


class PackedBlock(NamedTuple):
    kind: int
    norm: PackedNorm = PackedNorm()
    inward: PackedMatrix = PackedMatrix()
    outward: PackedMatrix = PackedMatrix()
    layer: int = 0
    position_bias: int = 0
    aligning_heads: int = 0
    curve: Curve = NO_CURVE


def pack(model: Model, screen: Screen | None) -> Packed:
    packer = Packer(model.file)
    zeros = np.zeros((model.heads.groups, 2 * model.longest), np.float32)
    no_bias = pack_position_bias(packer, zeros)
    blocks: list[PackedBlock] = []
    bounds = []
    for stack in (model.encoder, model.decoder):
        bias = no_bias if stack.position_bias is None else pack_position_bias(packer, stack.position_bias)
        bounds.append((len(blocks), len(blocks) + len(stack.blocks)))
        blocks += [pack_block(packer, block, bias, no_bias) for block in stack.blocks]
    screening = pack_screen(packer, screen, model.projection.biases) if screen else []
    projection = packer.matrix(model.projection, padding=IMPOSSIBLE)
    stacks = []
    for stack, (first_block, end_block) in zip((model.encoder, model.decoder), bounds, strict=True):
        positions = NONE if stack.positions is None else packer.numbers(model.width.pad(stack.positions))
        stacks.append((packer.matrix(stack.embeddings), positions, stack.starts_from_zero, first_block, end_block))
    weights, numbers = packer.finish()
    return Packed(
        packed=weights,
        numbers=numbers,
        stacks=np.array(stacks, records.STACK),
        blocks=np.array(blocks, records.BLOCK),
        projection=np.array(projection.slices(SLICE), records.MATRIX),
        screen=np.array(screening, records.MATRIX),
        token_rows=packer.rows(model.projection) if screen else np.zeros((0, 0), np.int8),
        width=model.width.size,
        heads=model.heads.groups,
        head_size=padded(model.heads.size),
        longest=model.longest,
    )


def pack_block(packer: Packer, block: Block, self_attention_bias: int, cross_attention_bias: int) -> PackedBlock:
    match block:
        case Norm():
            return PackedBlock(records.NORMALIZE, pack_norm(packer, block))
        case Remember():
            return PackedBlock(records.REMEMBER, inward=packer.matrix(block.inward), layer=block.layer)
        case Attention():
            return PackedBlock(
                kind=records.CROSS_ATTENTION if block.is_cross else records.SELF_ATTENTION,
                norm=pack_norm(packer, block.norm),
                inward=packer.matrix(block.inward),
                outward=packer.matrix(block.outward)._replace(is_residual=True),
                layer=block.layer,
                position_bias=cross_attention_bias if block.is_cross else self_attention_bias,
                aligning_heads=block.aligning_heads,
            )
        case FeedForward():
            return PackedBlock(
                kind=records.FEED_FORWARD,
                norm=pack_norm(packer, block.norm),
                inward=packer.matrix(block.inward, block.gate) if block.gate else packer.matrix(block.inward),
                outward=packer.matrix(block.outward)._replace(is_residual=True, follows_relu=block.curve is None),
                curve=block.curve or NO_CURVE,
            )


def pack_screen(packer: Packer, screen: Screen, biases: Floats) -> list[PackedMatrix]:
    reduction = packer.computed_matrix("reduction", screen.reduction, np.zeros(len(screen.reduction), np.float32))
    expansion = packer.computed_matrix("expansion", screen.expansion, biases, padding=IMPOSSIBLE)
    return [reduction, *expansion.slices(SLICE)]


def pack_norm(packer: Packer, norm: Norm | None) -> PackedNorm:
    if norm is None:
        return PackedNorm()
    return PackedNorm(packer.numbers(norm.gains), packer.numbers(norm.biases), norm.centred, norm.epsilon)


def pack_position_bias(packer: Packer, table: Floats) -> int:
    """Each head's row gets a vector more, as the last vector of a path reads past its end."""
    return packer.numbers(np.pad(table, ((0, 0), (0, LANES))))
