"""From a model's attention over pieces to links between words."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nmtserve.text.words import Range

LINK_THRESHOLD = 0.3
TINY = 1e-9


class Links(NamedTuple):
    sources: list[list[int]]  # for each target word, the source words it translates
    likeliest: list[int]  # its best source word, however weak


def sentence_attention(attention: NDArray[np.float16], shift: int, rows: Range, columns: Range) -> NDArray[np.float32]:
    """The attention between the sentences' own pieces, without language tokens, task prefix and end tokens."""
    if rows[1] + shift > len(attention):  # a hypothesis that was cut off has no row after its last piece
        attention = np.concatenate([attention, attention[-1:]])
    return attention[rows[0] + shift : rows[1] + shift, columns[0] : columns[1]].astype(np.float32)


def link_words(
    attention: NDArray[np.float32],
    source_pieces: Sequence[Range],
    source_words: Sequence[Range],
    target_pieces: Sequence[Range],
    target_words: Sequence[Range],
) -> Links:
    """Link words that prefer each other: the geometric mean of their shares of each other's attention is high."""
    weights = membership(target_words, target_pieces) @ attention @ membership(source_words, source_pieces).T
    strength = weights / np.sqrt(np.add.reduce(weights, 1)[:, None] * np.add.reduce(weights, 0) + TINY)
    sources: list[list[int]] = [[] for _ in target_words]
    rows, columns = (strength > LINK_THRESHOLD).nonzero()
    for target, source in zip(rows.tolist(), columns.tolist(), strict=True):
        sources[target].append(source)
    return Links(sources, strength.argmax(1).tolist())


def membership(words: Sequence[Range], pieces: Sequence[Range]) -> NDArray[np.float32]:
    """A row per word and a column per piece: 1 where they overlap."""
    ranges = np.fromiter(chain(*words, *pieces), np.int32).reshape(-1, 2)
    word, piece = ranges[: len(words)], ranges[len(words) :]
    overlap: NDArray[np.bool_] = (piece[:, 0] < word[:, 1:]) & (piece[:, 1] > word[:, :1])
    return overlap.astype(np.float32)
