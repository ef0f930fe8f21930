"""Which attention a model returns. That is fixed inside model.bin, where two numbers can be overwritten."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nmtserve.config.model import Alignment
from nmtserve.engine.model_file import ModelFile

LAYER_VARIABLE = "decoder/alignment_layer"
HEADS_VARIABLE = "decoder/alignment_heads"
DECODER_LAYER = re.compile(r"decoder/layer_\d+/")


class AttentionChoice(NamedTuple):
    """The attention that a model returns now, and how many decoder layers it could be taken from."""

    current: Alignment
    layer_count: int  # 0 where the file is too old to hold a choice


def read_attention(weights: Path) -> AttentionChoice:
    model = ModelFile(weights)
    if LAYER_VARIABLE not in model.variables or HEADS_VARIABLE not in model.variables:
        return AttentionChoice(Alignment(), layer_count=0)

    layer_count = len({match[0] for match in map(DECODER_LAYER.match, model.variables) if match})
    layer = int(model.read(LAYER_VARIABLE)) % layer_count  # a negative number counts from the last layer
    heads = int(model.read(HEADS_VARIABLE))
    return AttentionChoice(Alignment(layer=layer, heads=heads), layer_count)


def set_attention(weights: Path, alignment: Alignment) -> None:
    """Overwrite the choice of layer and heads in model.bin."""
    model = ModelFile(weights)
    with model.path.open("r+b") as file:
        for name, value in ((LAYER_VARIABLE, alignment.layer), (HEADS_VARIABLE, alignment.heads)):
            variable = model.variables[name]
            file.seek(variable.offset)
            file.write(np.array(value, variable.dtype).tobytes())
