"""Which attention a model returns. That is fixed inside model.bin, where two numbers can be overwritten."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nmtserve.config.model import Alignment
from nmtserve.engine.model_file import ModelFile

LAYER, HEADS = "decoder/alignment_layer", "decoder/alignment_heads"


class AttentionChoice(NamedTuple):
    current: Alignment
    layers: int  # to choose from; 0 where the file is too old to hold a choice


def read_attention(weights: Path) -> AttentionChoice:
    model = ModelFile(weights)
    if LAYER not in model.variables or HEADS not in model.variables:
        return AttentionChoice(Alignment(), 0)
    layers = len({match[1] for name in model.variables if (match := re.match(r"decoder/layer_(\d+)/", name))})
    return AttentionChoice(Alignment(layer=int(model.read(LAYER)) % layers, heads=int(model.read(HEADS))), layers)


def set_attention(weights: Path, alignment: Alignment) -> None:
    model = ModelFile(weights)
    with model.path.open("r+b") as file:
        for name, value in ((LAYER, alignment.layer), (HEADS, alignment.heads)):
            file.seek(model.variables[name].offset)
            file.write(np.array(value, model.variables[name].dtype).tobytes())
