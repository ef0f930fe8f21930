"""The kernels of a step's three passes, in order: the encoder, the decoder and the output layer."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from nmtserve.engine.stepping.arrays import padded
from nmtserve.engine.stepping.cuda import tiles
from nmtserve.engine.stepping.cuda.launch import Buffer, Launch
from nmtserve.engine.stepping.cuda.tiles import Tile, choose_output_tile, choose_tile, next_power_of_two
from nmtserve.engine.stepping.cuda.weights import CHUNK, DeviceMatrix, DeviceWeights
from nmtserve.engine.stepping.model.description import Attention, CrossKv, FeedForward, ModelDescription, Norm, Stack

# Activations are kept this many times smaller than they are. Flan-T5's come within a quarter of float16's largest.
HEADROOM = 64


class PassBuilder:
    """Lists the launches of each pass for one number of rows, over one batch's buffers.

    The residual stream is `states`, in float32. A block reads its float16 copy `inputs`, fills `hidden`, and adds a
    product of that to `states`.
    """

    def __init__(
        self,
        model: ModelDescription,
        weights: DeviceWeights,
        buffers: Mapping[str, Buffer],
        kv_layer_length: int,
        row_count: int,
    ) -> None:
        self._model = model
        self._weights = weights
        self._buffers = buffers
        self._kv_layer_length = kv_layer_length
        self._row_count = row_count

    def encoder(self) -> Iterator[Launch]:
        yield from self._stack(self._model.encoder, self._buffers["encoder_rows"])

    def decoder(self) -> Iterator[Launch]:
        yield from self._stack(self._model.decoder, self._buffers["decoder_rows"])

    def output_layer(self) -> Iterator[Launch]:
        buffers = self._buffers
        matrix = self._weights.projection(self._model.projection)
        logits_and_summaries = {
            "logits": buffers["scores"],
            "chunk_maxima": buffers["chunk_maxima"],
            "chunk_sums": buffers["chunk_sums"],
        }
        tile = choose_output_tile(self._row_count, CHUNK)
        yield self._matmul("matmul.compute_logits", buffers["inputs"], matrix, tile, **logits_and_summaries)

        chunks = matrix.outputs // CHUNK
        yield self._for_each_row(
            "ranking.rank",
            warps=tiles.ranking_warps(chunks),
            rows=buffers["decoder_rows"],
            lists=buffers["lists"],
            **logits_and_summaries,
            rankings=buffers["rankings"],
            CHUNK=CHUNK,
            CHUNKS=chunks,
            BLOCK=next_power_of_two(chunks),
        )

    def _stack(self, stack: Stack, rows: Buffer) -> Iterator[Launch]:
        """Take rows from their tokens to their final states, which end up in `inputs`."""
        yield self._embed(stack, rows)
        inputs_equal_states = False
        for block in stack.blocks:
            if isinstance(block, Norm):
                yield self._make_inputs(block, replaces_states=True)
            elif not isinstance(block, CrossKv) and block.norm:
                yield self._make_inputs(block.norm)
            elif not inputs_equal_states:
                yield self._make_inputs(norm=None)

            match block:
                case Attention():
                    yield from self._attention(block, stack, rows)
                case FeedForward():
                    yield from self._feed_forward(block)
                case CrossKv():
                    yield self._project_qkv(block, rows, query_width=0)
            inputs_equal_states = isinstance(block, Norm | CrossKv)
        if not inputs_equal_states:
            yield self._make_inputs(norm=None)

    def _embed(self, stack: Stack, rows: Buffer) -> Launch:
        width = self._model.width
        table = self._weights.matrix(stack.embeddings)
        return self._for_each_row(
            "states.embed",
            warps=tiles.ROW_WARPS,
            rows=rows,
            table=table.weights,
            scales=table.scales,
            positions=None if stack.positions is None else self._weights.floats(stack.positions, width),
            states=self._buffers["states"],
            WIDTH=width.padded,
            BLOCK=next_power_of_two(width.padded),
            STARTS_FROM_ZERO=stack.starts_from_zero,
        )

    def _make_inputs(self, norm: Norm | None, replaces_states: bool = False) -> Launch:
        width = self._model.width
        return self._for_each_row(
            "states.make_inputs",
            warps=tiles.ROW_WARPS,
            states=self._buffers["states"],
            gains=self._weights.floats(norm.gains, width) if norm else None,
            biases=self._weights.floats(norm.biases, width) if norm else None,
            inputs=self._buffers["inputs"],
            WIDTH=width.padded,
            UNPADDED_WIDTH=width.size,
            BLOCK=next_power_of_two(width.padded),
            CENTRED=norm.centred if norm else False,
            EPSILON=norm.epsilon if norm else 0.0,
            REPLACES_STATES=replaces_states,
        )

    def _attention(self, block: Attention, stack: Stack, rows: Buffer) -> Iterator[Launch]:
        yield self._project_qkv(block, rows, query_width=self._model.heads.padded)
        yield self._attend(block, stack, rows)
        if block.alignment_heads:
            yield self._report_attention(block.alignment_heads, rows)
        yield self._add_to_states(self._weights.matrix(block.out_proj))

    def _project_qkv(self, block: Attention | CrossKv, rows: Buffer, query_width: int) -> Launch:
        matrix = self._weights.matrix(block.in_proj)
        tile = self._tile_for(matrix)
        return self._matmul(
            "matmul.project_qkv",
            self._buffers["inputs"],
            matrix,
            tile._replace(columns=math.gcd(tile.columns, query_width)),  # no tile has both queries and keys
            rows=rows,
            queries=self._buffers["queries"],
            kv_cache=self._kv_cache(block.kv_layer),
            QUERY_WIDTH=query_width,
        )

    def _attend(self, block: Attention, stack: Stack, rows: Buffer) -> Launch:
        model = self._model
        buffers = self._buffers
        bias = None if block.is_cross else stack.position_bias
        heads_per_program = math.gcd(model.heads.groups, tiles.ATTENTION_HEADS)
        head_size = padded(model.heads.size)
        arguments = {
            "rows": rows,
            "lists": buffers["lists"],
            "queries": buffers["queries"],
            "kv_cache": self._kv_cache(block.kv_layer),
            "position_bias": None if bias is None else self._weights.floats(bias),
            "results": buffers["hidden"],
            "saved_scores": buffers["scores"] if block.alignment_heads else None,
            "IS_CROSS": block.is_cross,
            "ALL_HEADS": model.heads.groups,
            "HEADS": heads_per_program,
            "HEAD_SIZE": head_size,
            "BLOCK": next_power_of_two(head_size),
            "KEYS": tiles.ATTENTION_KEYS,
            "MAX_POSITIONS": model.max_positions,
        }
        grid = self._row_count, model.heads.groups // heads_per_program
        return Launch("attention.attend", grid, arguments, warps=tiles.ATTENTION_WARPS)

    def _report_attention(self, alignment_heads: int, rows: Buffer) -> Launch:
        model = self._model
        return self._for_each_row(
            "attention.report_attention",
            warps=tiles.ROW_WARPS,
            rows=rows,
            saved_scores=self._buffers["scores"],
            attention=self._buffers["attention"],
            ALL_HEADS=model.heads.groups,
            ALIGNMENT_HEADS=alignment_heads,
            HEADS=next_power_of_two(alignment_heads),
            KEYS=tiles.REPORTED_KEYS,
            MAX_POSITIONS=model.max_positions,
            PADDED_POSITIONS=padded(model.max_positions),
        )

    def _feed_forward(self, block: FeedForward) -> Iterator[Launch]:
        in_proj = self._weights.matrix(*block.in_parts)
        yield self._matmul(
            "matmul.project_and_activate",
            self._buffers["inputs"],
            in_proj,
            self._tile_for(in_proj),
            results=self._buffers["hidden"],
            CURVE=block.curve,
            IS_GATED=block.gate is not None,
            HEADROOM=HEADROOM,
        )
        yield self._add_to_states(self._weights.matrix(block.out_proj, factor=HEADROOM))

    def _add_to_states(self, matrix: DeviceMatrix) -> Launch:
        buffers = self._buffers
        tile = self._tile_for(matrix)
        return self._matmul("matmul.add_to_states", buffers["hidden"], matrix, tile, states=buffers["states"])

    def _matmul(self, kernel: str, inputs: Buffer, matrix: DeviceMatrix, tile: Tile, **epilogue: Any) -> Launch:
        """Return a launch with a program for each tile. `epilogue` has the arguments that only this kernel takes."""
        arguments = {
            "inputs": inputs,
            "weights": matrix.weights,
            "scales": matrix.scales,
            "biases": matrix.biases,
            "INPUTS": matrix.inputs,
            "OUTPUTS": matrix.outputs,
            "ROWS": tile.rows,
            "COLUMNS": tile.columns,
            "DEPTH": tile.depth,
        }
        grid = math.ceil(self._row_count / tile.rows), matrix.outputs // tile.columns
        return Launch(kernel, grid, arguments | epilogue, warps=tile.warps, stages=tile.stages)

    def _for_each_row(self, kernel: str, warps: int, **arguments: Any) -> Launch:
        """Return a launch with a program for each row."""
        return Launch(kernel, grid=(self._row_count, 1), arguments=arguments, warps=warps)

    def _tile_for(self, matrix: DeviceMatrix) -> Tile:
        return choose_tile(self._row_count, matrix.inputs, matrix.outputs)

    def _kv_cache(self, layer: int) -> Buffer:
        return self._buffers["kv_cache"].offset_by(layer * self._kv_layer_length)
