"""Which attention a CTranslate2 model returns. That is fixed inside model.bin, where two numbers can be overwritten."""

import os
import re
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

from nmtserve.config.model import Alignment
from nmtserve.errors import InvalidInput

MODEL_FILE = "model.bin"
LAYER, HEADS = "decoder/alignment_layer", "decoder/alignment_heads"


class Attention(NamedTuple):
    current: Alignment
    layers: int  # to choose from; 0 where the file is too old to hold a choice


def read_attention(weights: Path) -> Attention:
    with (weights / MODEL_FILE).open("rb") as file:
        places = locate_variables(file)
        if LAYER not in places or HEADS not in places:
            return Attention(Alignment(), 0)
        layers = len({match[1] for name in places if (match := re.match(r"decoder/layer_(\d+)/", name))})
        file.seek(places[LAYER])
        layer = read_number(file, "h") % layers
        file.seek(places[HEADS])
        return Attention(Alignment(layer=layer, heads=read_number(file, "h")), layers)


def set_attention(weights: Path, alignment: Alignment) -> None:
    with (weights / MODEL_FILE).open("r+b") as file:
        places = locate_variables(file)
        for name, value in ((LAYER, alignment.layer), (HEADS, alignment.heads)):
            file.seek(places[name])
            file.write(struct.pack("<h", value))


def locate_variables(file: BinaryIO) -> dict[str, int]:
    """Where each variable's data starts."""
    places = {}
    try:
        if read_number(file, "I") < 4:  # CTranslate2 1.x wrote another layout, and no choice of attention
            return {}
        read_name(file)  # the architecture
        read_number(file, "I")  # its revision
        for _ in range(read_number(file, "I")):
            name = read_name(file)
            file.seek(4 * read_number(file, "B") + 1, os.SEEK_CUR)  # shape and type
            size = read_number(file, "I")
            places[name] = file.tell()
            file.seek(size, os.SEEK_CUR)
        read_number(file, "I")  # the count of aliases, which a cut file lacks
    except (struct.error, UnicodeDecodeError):
        raise InvalidInput(f"{MODEL_FILE} is cut short, or is not a CTranslate2 model.") from None
    return places


def read_number(file: BinaryIO, code: str) -> int:
    number: int = struct.unpack(f"<{code}", file.read(struct.calcsize(code)))[0]
    return number


def read_name(file: BinaryIO) -> str:
    return file.read(read_number(file, "H"))[:-1].decode()
