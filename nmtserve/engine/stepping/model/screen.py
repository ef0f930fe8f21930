"""A screen is a low-rank copy of the output layer. It shortlists the tokens whose logits are then computed exactly.

`nmtserve add` fits it, and writes it beside the weights only for the pairs of languages that it has proved it on.
"""

import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nmtserve.engine.model_file import SCREEN_FILE
from nmtserve.engine.stepping.arrays import Floats
from nmtserve.engine.stepping.model.description import ModelDescription, Norm

CANDIDATES = 192  # the most tokens on a shortlist, besides the source's own
MOST_TOKENS = 512 * 1024  # in a vocabulary that can be screened
FINGERPRINT_ROWS = 4096


class Screen(NamedTuple):
    """The two factors. Approximate logits are `expansion @ reduction @ state`, plus the layer's biases."""

    reduction: Floats
    expansion: Floats
    pairs: frozenset[tuple[str, str]]  # of source and target language


def write_screen(screen: Screen, model: ModelDescription) -> None:
    np.savez(
        screen_file(model),
        reduction=screen.reduction,
        expansion=screen.expansion.astype(np.float16),
        pairs=sorted(screen.pairs),
        fingerprint=fingerprint(model),
    )


def read_screen(model: ModelDescription) -> Screen | None:
    """Return the model's screen, or None if it is missing, damaged or of other weights.

    That is no error, as the whole output layer always works.
    """
    try:
        with np.load(screen_file(model)) as arrays:
            pairs = frozenset(map(tuple, arrays["pairs"].tolist()))
            screen = Screen(arrays["reduction"], arrays["expansion"], pairs)
            is_of_this_model = arrays["fingerprint"] == fingerprint(model)
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
        return None
    return screen if is_of_this_model and has_usable_shape(screen, model) else None


def has_usable_shape(screen: Screen, model: ModelDescription) -> bool:
    rank = len(screen.reduction)
    width = model.width.size
    vocabulary_size = model.tokens.target_count
    return (
        screen.reduction.shape == (rank, width)
        and screen.expansion.shape == (vocabulary_size, rank)
        and rank <= width
        and vocabulary_size <= MOST_TOKENS
    )


def screen_file(model: ModelDescription) -> Path:
    return model.file.path.with_name(SCREEN_FILE)


def fingerprint(model: ModelDescription) -> int:
    """Return a checksum of what any training changes: the decoder's norms, or the output layer's first rows."""
    norms = [block.gains for block in model.decoder.blocks if isinstance(block, Norm)]
    first_rows = model.file.read(model.projection.name)[:FINGERPRINT_ROWS]
    return zlib.crc32(b"".join(array.tobytes() for array in [*norms, first_rows]))
