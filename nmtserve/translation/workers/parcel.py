"""A value that the event loop passes on without looking inside."""

import pickle
from typing import Any, ClassVar


class Parcel[T]:
    """Between two workers it stays bytes. `weight` says how much work it makes."""

    in_worker: ClassVar[bool] = False
    __slots__ = "_packed", "_value", "weight"

    def __init__(self, value: T, weight: int, packed: bytes = b"") -> None:
        self._value, self.weight, self._packed = value, weight, packed

    def open(self) -> T:
        value: T = pickle.loads(self._packed) if self._packed else self._value
        return value

    def sealed_in_worker(self) -> "Parcel[T]":
        """It will be packed anyway, and then takes a tenth of the memory."""
        return Parcel(*self.__reduce__()[1]) if self.in_worker else self

    def __reduce__(self) -> tuple[Any, tuple[Any, int, bytes]]:
        return Parcel, (None, self.weight, self._packed or pickle.dumps(self._value, pickle.HIGHEST_PROTOCOL))
