"""A cheap stand-in for the output layer, which picks the few tokens whose logits are then computed exactly.

`nmtserve add` fits it, and writes it beside the weights only for the pairs of languages that it has proved it on.
"""

import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nmtserve.engine.model_file import SCREEN_FILE
from nmtserve.engine.stepping.arrays import Floats
from nmtserve.engine.stepping.model.description import Model, Norm

CANDIDATES = 192  # that are computed exactly, at most, besides the source's own tokens
MOST_TOKENS = 512 * 1024


class Screen(NamedTuple):
    """Approximate logits are `expansion @ reduction @ state`, plus the layer's biases."""

    reduction: Floats
    expansion: Floats
    pairs: frozenset[tuple[str, str]]  # of source and target language


def write_screen(screen: Screen, model: Model) -> None:
    np.savez(
        screen_file(model),
        reduction=screen.reduction,
        expansion=screen.expansion.astype(np.float16),
        pairs=sorted(screen.pairs),
        fingerprint=fingerprint(model),
    )


def read_screen(model: Model) -> Screen | None:
    """Return None if there is none, or it is damaged or of other weights. The whole layer always works."""
    try:
        with np.load(screen_file(model)) as arrays:
            screen = Screen(arrays["reduction"], arrays["expansion"], frozenset(map(tuple, arrays["pairs"].tolist())))
            belongs = arrays["fingerprint"] == fingerprint(model)
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
        return None
    rank = len(screen.reduction)
    shapes = (rank, model.width.size), (model.tokens.target_count, rank)
    fits = (screen.reduction.shape, screen.expansion.shape) == shapes and model.tokens.target_count <= MOST_TOKENS
    return screen if belongs and fits and rank <= model.width.size else None


def screen_file(model: Model) -> Path:
    return model.file.path.with_name(SCREEN_FILE)


def fingerprint(model: Model) -> int:
    """Any training changes the decoder's norms or some of the output layer's first rows."""
    norms = [block.gains for block in model.decoder.blocks if isinstance(block, Norm)]
    parts = [*norms, model.file.read(model.projection.name)[:4096]]
    return zlib.crc32(b"".join(part.tobytes() for part in parts))
