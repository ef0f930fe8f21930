"""The contents of model.bin, with a record of what has been understood."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtserve.engine.model_file import ModelFile
from nmtserve.engine.stepping.arrays import Floats

REVISIONS = range(3, 8)
FIRST_REVISION_WITH_SEPARATE_SETTINGS = 5  # before it, the encoder and the decoder shared theirs


class UnsupportedModel(Exception):
    """The stepping decoder cannot be sure to compute this model as CTranslate2 does."""


def require_finite(values: NDArray[Any]) -> NDArray[Any]:
    """Return the values, or raise Unsupported if any is infinite or not a number."""
    if not np.isfinite(values).all():
        raise UnsupportedModel("some weights are not numbers")
    return values


class Variables:
    """Reads model.bin's variables by name, and remembers which ones nothing has asked for."""

    def __init__(self, file: ModelFile) -> None:
        if file.architecture != "TransformerSpec" or file.revision not in REVISIONS:
            raise UnsupportedModel("model.bin is of another architecture or version")
        self.file = file
        self._unread = set(file.variables)

    def __contains__(self, name: str) -> bool:
        return name in self.file.variables

    def shape(self, name: str) -> tuple[int, ...]:
        """Return a variable's shape, and count the variable as read."""
        if name not in self:
            raise UnsupportedModel(f"model.bin lacks {name}")
        self._unread.discard(name)
        return self.file.variables[name].shape

    def read(self, name: str, *shape: int) -> NDArray[Any]:
        """Return a variable that must have this shape. Compiled code checks no bounds, so every shape is checked."""
        if self.shape(name) != shape:
            raise UnsupportedModel(f"{name} has an unexpected shape")
        return self.file.read(name)

    def floats(self, name: str, *shape: int) -> Floats:
        return require_finite(self.read(name, *shape).astype(np.float32))

    def setting(self, name: str, default: Any) -> Any:
        """Return a scalar variable, or the default if it is absent."""
        may_be_shared = self.file.revision < FIRST_REVISION_WITH_SEPARATE_SETTINGS and name.count("/") == 1
        if may_be_shared and name not in self:
            _side, name = name.split("/")
        return self.read(name).item() if name in self else default

    def require(self, name: str, *known: Any) -> None:
        """Raise Unsupported unless the setting is absent or has one of these values."""
        if self.setting(name, known[0]) not in known:
            raise UnsupportedModel(f"{name} has a value that is not known")

    def check_all_read(self) -> None:
        """Raise Unsupported if a variable is left over, as it may change what the model computes."""
        if self._unread:
            raise UnsupportedModel(f"{min(self._unread)} is not known")
