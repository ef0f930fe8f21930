"""The contents of model.bin, with a record of what has been understood."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.model_file import ModelFile
from nmtserve.engine.stepping.arrays import Floats

REVISIONS = range(3, 8)


class Unsupported(Exception):
    """The stepping decoder cannot be sure to compute this model as CTranslate2 does."""


def finite(values: NDArray[Any]) -> NDArray[Any]:
    """Return the values if all of them are numbers."""
    if not np.isfinite(values).all():
        raise Unsupported("some weights are not numbers")
    return values


class Variables:
    def __init__(self, file: ModelFile) -> None:
        if file.architecture != "TransformerSpec" or file.revision not in REVISIONS:
            raise Unsupported("model.bin is of another architecture or version")
        self.file = file
        self._unread = set(file.variables)

    def __contains__(self, name: str) -> bool:
        return name in self.file.variables

    def shape(self, name: str) -> tuple[int, ...]:
        if name not in self:
            raise Unsupported(f"model.bin lacks {name}")
        self._unread.discard(name)
        return self.file.variables[name].shape

    def read(self, name: str, *shape: int) -> NDArray[Any]:
        """Compiled code checks no bounds, so every shape is checked here."""
        if self.shape(name) != shape:
            raise Unsupported(f"{name} has an unexpected shape")
        return self.file.read(name)

    def floats(self, name: str, *shape: int) -> Floats:
        return finite(self.read(name, *shape).astype(np.float32))

    def setting(self, name: str, default: Any) -> Any:
        # Before revision 5, the encoder and the decoder shared their settings.
        if self.file.revision < 5 and name not in self and name.count("/") == 1:
            name = name.partition("/")[2]
        return self.read(name).item() if name in self else default

    def require(self, name: str, *known: Any) -> None:
        """A setting may be absent, or have one of these values."""
        if self.setting(name, known[0]) not in known:
            raise Unsupported(f"{name} has a value that is not known")

    def check_all_read(self) -> None:
        if self._unread:
            raise Unsupported(f"{min(self._unread)} is not known")
