"""From a model's attention over pieces to links between words."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.text.words import Range

LINK_THRESHOLD = 0.3
EPSILON = 1e-9  # keeps a word without any attention from dividing by zero


class Links(NamedTuple):
    """The word alignment of one sentence. Each list has an item for each target word."""

    sources: list[list[int]]  # the source words that it translates
    likeliest: list[int]  # its best source word, however weak


def sentence_attention(attention: NDArray[np.float16], shift: int, rows: Range, columns: Range) -> NDArray[np.float32]:
    """Return the attention between the sentences' own pieces, without language tokens, task prefix and end tokens.

    `rows` are the target's pieces and `columns` the source's. `shift` is that of the model's `alignment` config.
    """
    first_row, end_row = rows
    first_column, end_column = columns
    if end_row + shift > len(attention):  # a hypothesis that was cut off has no row after its last piece
        attention = np.concatenate([attention, attention[-1:]])
    return attention[first_row + shift : end_row + shift, first_column:end_column].astype(np.float32)


def link_words(
    attention: NDArray[np.float32],
    source_pieces: Sequence[Range],
    source_words: Sequence[Range],
    target_pieces: Sequence[Range],
    target_words: Sequence[Range],
) -> Links:
    """Link words that prefer each other: the geometric mean of their shares of each other's attention is high."""
    target_membership = membership(target_words, target_pieces)
    source_membership = membership(source_words, source_pieces)
    word_attention = target_membership @ attention @ source_membership.T

    target_totals = np.add.reduce(word_attention, axis=1)
    source_totals = np.add.reduce(word_attention, axis=0)
    strength = word_attention / np.sqrt(target_totals[:, None] * source_totals + EPSILON)

    sources: list[list[int]] = [[] for _ in target_words]
    linked_targets, linked_sources = (strength > LINK_THRESHOLD).nonzero()
    for target, source in zip(linked_targets.tolist(), linked_sources.tolist(), strict=True):
        sources[target].append(source)
    likeliest = strength.argmax(axis=1).tolist()
    return Links(sources, likeliest)


def membership(words: Sequence[Range], pieces: Sequence[Range]) -> NDArray[np.float32]:
    """Return a matrix with a row per word and a column per piece, which is 1 where they overlap."""
    ranges = np.fromiter(chain(*words, *pieces), np.int32).reshape(-1, 2)
    word_count = len(words)
    # The words' bounds are columns and the pieces' are rows, so comparing them gives the matrix.
    word_starts, word_ends = ranges[:word_count, :1], ranges[:word_count, 1:]
    piece_starts, piece_ends = ranges[word_count:, 0], ranges[word_count:, 1]
    overlap: NDArray[np.bool_] = (piece_starts < word_ends) & (piece_ends > word_starts)
    return overlap.astype(np.float32)
