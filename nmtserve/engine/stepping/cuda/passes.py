"""The kernels of a step's three passes, in order: the encoder, the decoder and the output layer."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from nmtserve.engine.stepping.arrays import padded
from nmtserve.engine.stepping.cuda import tiles
from nmtserve.engine.stepping.cuda.launch import Buffer, Launch
from nmtserve.engine.stepping.cuda.memory import cell_length
from nmtserve.engine.stepping.cuda.tiles import Tile, choose_output_tile, choose_tile, power_of_two_for
from nmtserve.engine.stepping.cuda.weights import CHUNK, DeviceMatrix, DeviceWeights
from nmtserve.engine.stepping.model.description import Attention, FeedForward, Matrix, Model, Norm, Remember, Stack

# Activations are kept this many times smaller than they are. Flan-T5's come within a quarter of float16's largest.
HEADROOM = 64


class Pass:
    """The launches for one number of rows, over one batch's buffers."""

    def __init__(
        self, model: Model, weights: DeviceWeights, buffers: Mapping[str, Buffer], cells: int, count: int
    ) -> None:
        self._model = model
        self._weights = weights
        self._buffers = buffers
        self._layer_length = cells * cell_length(model)
        self._count = count

    def encode(self) -> Iterator[Launch]:
        yield from self._stack(self._model.encoder, self._buffers["sources"])

    def decode(self) -> Iterator[Launch]:
        yield from self._stack(self._model.decoder, self._buffers["targets"])

    def rank(self) -> Iterator[Launch]:
        buffers, matrix = self._buffers, self._weights.projection(self._model.projection)
        scores = {"logits": buffers["scores"], "peaks": buffers["peaks"], "masses": buffers["masses"]}
        yield self._product("score_tokens", "inputs", matrix, choose_output_tile(self._count, CHUNK), **scores)
        chunks = matrix.outputs // CHUNK
        yield self._for_each_row(
            "ranking.rank",
            warps=1 if chunks <= 512 else 4,
            rows=buffers["targets"],
            lists=buffers["lists"],
            **scores,
            rankings=buffers["rankings"],
            CHUNK=CHUNK,
            CHUNKS=chunks,
            BLOCK=power_of_two_for(chunks),
        )

    def _stack(self, stack: Stack, rows: Buffer) -> Iterator[Launch]:
        """Take rows from their tokens to their final states, which end up in `inputs`."""
        yield self._embed(stack, rows)
        inputs_equal_states = False
        for block in stack.blocks:
            if isinstance(block, Norm):
                yield self._make_inputs(block, replaces_states=True)
            elif not isinstance(block, Remember) and block.norm:
                yield self._make_inputs(block.norm)
            elif not inputs_equal_states:
                yield self._make_inputs(None)
            match block:
                case Attention():
                    yield from self._attention(block, stack, rows)
                case FeedForward():
                    yield from self._feed_forward(block)
                case Remember():
                    yield self._project(block.inward, rows, block.layer, queries=0)
            inputs_equal_states = isinstance(block, Norm | Remember)
        if not inputs_equal_states:
            yield self._make_inputs(None)

    def _embed(self, stack: Stack, rows: Buffer) -> Launch:
        width, table = self._model.width, self._weights.matrix(stack.embeddings)
        return self._for_each_row(
            "states.embed",
            warps=2,
            rows=rows,
            table=table.weights,
            scales=table.scales,
            positions=None if stack.positions is None else self._weights.floats(stack.positions, width),
            states=self._buffers["states"],
            WIDTH=width.padded,
            BLOCK=power_of_two_for(width.padded),
            STARTS_FROM_ZERO=stack.starts_from_zero,
        )

    def _make_inputs(self, norm: Norm | None, replaces_states: bool = False) -> Launch:
        width = self._model.width
        return self._for_each_row(
            "states.make_inputs",
            warps=2,
            states=self._buffers["states"],
            gains=self._weights.floats(norm.gains, width) if norm else None,
            biases=self._weights.floats(norm.biases, width) if norm else None,
            inputs=self._buffers["inputs"],
            WIDTH=width.padded,
            UNPADDED_WIDTH=width.size,
            BLOCK=power_of_two_for(width.padded),
            CENTRED=norm.centred if norm else False,
            EPSILON=norm.epsilon if norm else 0.0,
            REPLACES_STATES=replaces_states,
        )

    def _attention(self, block: Attention, stack: Stack, rows: Buffer) -> Iterator[Launch]:
        model, buffers = self._model, self._buffers
        yield self._project(block.inward, rows, block.layer, queries=model.heads.padded)
        bias = None if block.is_cross else stack.position_bias
        heads, size = math.gcd(model.heads.groups, tiles.ATTENTION_HEADS), padded(model.heads.size)
        arguments = {
            "rows": rows,
            "lists": buffers["lists"],
            "queries": buffers["queries"],
            "cells": self._cells(block.layer),
            "position_bias": None if bias is None else self._weights.floats(bias),
            "results": buffers["inner"],
            "kept_scores": buffers["scores"] if block.aligning_heads else None,
            "IS_CROSS": block.is_cross,
            "ALL_HEADS": model.heads.groups,
            "HEADS": heads,
            "SIZE": size,
            "BLOCK": power_of_two_for(size),
            "KEYS": tiles.ATTENTION_KEYS,
            "LONGEST": model.longest,
        }
        yield Launch("attention.attend", (self._count, model.heads.groups // heads), arguments, tiles.ATTENTION_WARPS)
        if block.aligning_heads:
            yield self._report_attention(block.aligning_heads, rows)
        yield self._add_to_states(self._weights.matrix(block.outward))

    def _report_attention(self, heads: int, rows: Buffer) -> Launch:
        model = self._model
        return self._for_each_row(
            "attention.report_attention",
            warps=2,
            rows=rows,
            kept_scores=self._buffers["scores"],
            attention=self._buffers["attention"],
            ALL_HEADS=model.heads.groups,
            ALIGNING_HEADS=heads,
            HEADS=power_of_two_for(heads),
            KEYS=64,
            LONGEST=model.longest,
            PADDED_LONGEST=padded(model.longest),
        )

    def _feed_forward(self, block: FeedForward) -> Iterator[Launch]:
        inward = self._weights.matrix(block.inward, block.gate) if block.gate else self._weights.matrix(block.inward)
        yield self._product(
            "expand",
            "inputs",
            inward,
            choose_tile(self._count, inward.inputs, inward.outputs),
            results=self._buffers["inner"],
            CURVE=block.curve,
            IS_GATED=block.gate is not None,
            HEADROOM=HEADROOM,
        )
        yield self._add_to_states(self._weights.matrix(block.outward, factor=HEADROOM))

    def _project(self, inward: Matrix, rows: Buffer, layer: int, queries: int) -> Launch:
        matrix = self._weights.matrix(inward)
        tile = choose_tile(self._count, matrix.inputs, matrix.outputs)
        return self._product(
            "project",
            "inputs",
            matrix,
            tile._replace(columns=math.gcd(tile.columns, queries)),  # no tile has both queries and keys
            rows=rows,
            queries=self._buffers["queries"],
            cells=self._cells(layer),
            QUERIES=queries,
        )

    def _add_to_states(self, matrix: DeviceMatrix) -> Launch:
        tile = choose_tile(self._count, matrix.inputs, matrix.outputs)
        return self._product("add_to_states", "inner", matrix, tile, states=self._buffers["states"])

    def _product(self, kernel: str, inputs: str, matrix: DeviceMatrix, tile: Tile, **more: Any) -> Launch:
        arguments = {
            "inputs": self._buffers[inputs],
            "weights": matrix.weights,
            "scales": matrix.scales,
            "biases": matrix.biases,
            "INPUTS": matrix.inputs,
            "OUTPUTS": matrix.outputs,
            "ROWS": tile.rows,
            "COLUMNS": tile.columns,
            "DEPTH": tile.depth,
        }
        grid = math.ceil(self._count / tile.rows), matrix.outputs // tile.columns
        return Launch(f"products.{kernel}", grid, arguments | more, tile.warps, tile.stages)

    def _for_each_row(self, kernel: str, warps: int, **arguments: Any) -> Launch:
        return Launch(kernel, (self._count, 1), arguments, warps)

    def _cells(self, layer: int) -> Buffer:
        return self._buffers["cells"].after(layer * self._layer_length)
