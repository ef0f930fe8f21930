"""Turns a model's description into the records that compiled code reads."""

from typing import NamedTuple

import numpy as np

from nmtserve.engine.stepping.arrays import IMPOSSIBLE, NONE, Floats, padded
from nmtserve.engine.stepping.model.description import (
    Attention,
    Block,
    CrossKv,
    Curve,
    FeedForward,
    ModelDescription,
    Norm,
    Stack,
)
from nmtserve.engine.stepping.model.screen import Screen
from nmtserve.engine.stepping.x86 import records
from nmtserve.engine.stepping.x86.panels import PackedMatrix, Packer
from nmtserve.engine.stepping.x86.ranking import VOCABULARY_SLICE
from nmtserve.engine.stepping.x86.records import PackedModel
from nmtserve.engine.stepping.x86.vectors import LANES

NO_CURVE = 0.0, 0.0, 0.0


class PackedNorm(NamedTuple):
    """The fields of a `records.NORM`. The defaults are no norm."""

    gains: int = NONE
    biases: int = NONE
    centred: bool = False
    epsilon: float = 0.0


class PackedBlock(NamedTuple):
    """The fields of a `records.BLOCK`."""

    kind: int
    norm: PackedNorm = PackedNorm()
    in_proj: PackedMatrix = PackedMatrix()
    out_proj: PackedMatrix = PackedMatrix()
    kv_layer: int = 0
    position_bias: int = 0
    alignment_heads: int = 0
    curve: Curve = NO_CURVE


class PackedStack(NamedTuple):
    """The fields of a `records.STACK`."""

    embeddings: PackedMatrix
    positions: int
    starts_from_zero: bool
    first_block: int
    end_block: int


def pack(model: ModelDescription, screen: Screen | None) -> PackedModel:
    """Pack the weights in the order in which a step reads them, and last the embeddings, of which it reads little."""
    packer = Packer(model.file)
    zero_bias = pack_position_bias(packer, np.zeros((model.heads.groups, 2 * model.max_positions), np.float32))
    encoder_blocks = pack_blocks(packer, model.encoder, zero_bias)
    decoder_blocks = pack_blocks(packer, model.decoder, zero_bias)
    screen_matrices = pack_screen(packer, screen, model.projection.biases) if screen else []
    projection = packer.add_matrix(model.projection, padding=IMPOSSIBLE)
    stacks = [
        pack_stack(packer, model, model.encoder, first_block=0),
        pack_stack(packer, model, model.decoder, first_block=len(encoder_blocks)),
    ]

    weights, floats = packer.finish()
    return PackedModel(
        packed=weights,
        floats=floats,
        stacks=np.array(stacks, records.STACK),
        blocks=np.array(encoder_blocks + decoder_blocks, records.BLOCK),
        projection=np.array(projection.slices(VOCABULARY_SLICE), records.MATRIX),
        screen=np.array(screen_matrices, records.MATRIX),
        token_rows=packer.as_rows(model.projection) if screen else np.zeros((0, 0), np.int8),
        width=model.width.size,
        heads=model.heads.groups,
        head_size=padded(model.heads.size),
        max_positions=model.max_positions,
    )


def pack_stack(packer: Packer, model: ModelDescription, stack: Stack, first_block: int) -> PackedStack:
    positions = NONE if stack.positions is None else packer.add_floats(model.width.pad(stack.positions))
    return PackedStack(
        embeddings=packer.add_matrix(stack.embeddings),
        positions=positions,
        starts_from_zero=stack.starts_from_zero,
        first_block=first_block,
        end_block=first_block + len(stack.blocks),
    )


def pack_blocks(packer: Packer, stack: Stack, zero_bias: int) -> list[PackedBlock]:
    """Pack a stack's blocks. Attention without a position bias gets the table of zeros at `zero_bias`."""
    bias = zero_bias if stack.position_bias is None else pack_position_bias(packer, stack.position_bias)
    return [pack_block(packer, block, self_bias=bias, cross_bias=zero_bias) for block in stack.blocks]


def pack_block(packer: Packer, block: Block, self_bias: int, cross_bias: int) -> PackedBlock:
    match block:
        case Norm():
            return PackedBlock(kind=records.NORMALIZE, norm=pack_norm(packer, block))
        case CrossKv():
            return PackedBlock(kind=records.CROSS_KV, in_proj=packer.add_matrix(block.in_proj), kv_layer=block.kv_layer)
        case Attention():
            return PackedBlock(
                kind=records.CROSS_ATTENTION if block.is_cross else records.SELF_ATTENTION,
                norm=pack_norm(packer, block.norm),
                in_proj=packer.add_matrix(block.in_proj),
                out_proj=packer.add_matrix(block.out_proj)._replace(is_residual=True),
                kv_layer=block.kv_layer,
                position_bias=cross_bias if block.is_cross else self_bias,
                alignment_heads=block.alignment_heads,
            )
        case FeedForward():
            return PackedBlock(
                kind=records.FEED_FORWARD,
                norm=pack_norm(packer, block.norm),
                in_proj=packer.add_matrix(*block.in_parts),
                out_proj=packer.add_matrix(block.out_proj)._replace(is_residual=True, follows_relu=block.curve is None),
                curve=block.curve or NO_CURVE,
            )


def pack_screen(packer: Packer, screen: Screen, biases: Floats) -> list[PackedMatrix]:
    """Return the reduction, and then the expansion in slices of the vocabulary."""
    no_biases = np.zeros(len(screen.reduction), np.float32)
    reduction = packer.add_computed_matrix("reduction", screen.reduction, no_biases)
    expansion = packer.add_computed_matrix("expansion", screen.expansion, biases, padding=IMPOSSIBLE)
    return [reduction, *expansion.slices(VOCABULARY_SLICE)]


def pack_norm(packer: Packer, norm: Norm | None) -> PackedNorm:
    if norm is None:
        return PackedNorm()
    return PackedNorm(
        gains=packer.add_floats(norm.gains),
        biases=packer.add_floats(norm.biases),
        centred=norm.centred,
        epsilon=norm.epsilon,
    )


def pack_position_bias(packer: Packer, table: Floats) -> int:
    """Add the table, and return its offset. Each head's row gets a vector more, as attention reads whole vectors."""
    return packer.add_floats(np.pad(table, ((0, 0), (0, LANES))))
