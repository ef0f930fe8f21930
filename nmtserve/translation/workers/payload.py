"""A value that the event loop passes on without looking inside."""

import pickle
from typing import Any, ClassVar


class Payload[T]:
    """A value that stays pickled on its way from one worker to another. `weight` says how much work it makes."""

    in_worker: ClassVar[bool] = False
    __slots__ = "_packed", "_value", "weight"

    def __init__(self, value: T, weight: int, packed: bytes = b"") -> None:
        self.weight = weight
        self._value = value
        self._packed = packed

    def open(self) -> T:
        value: T = pickle.loads(self._packed) if self._packed else self._value
        return value

    def pickled_in_worker(self) -> "Payload[T]":
        """In a worker, return it pickled at once. It will be anyway, and then takes a tenth of the memory."""
        if not self.in_worker:
            return self
        no_value: Any = None
        return Payload(no_value, self.weight, self._pickled())

    def __reduce__(self) -> tuple[Any, tuple[Any, int, bytes]]:
        return Payload, (None, self.weight, self._pickled())

    def _pickled(self) -> bytes:
        return self._packed or pickle.dumps(self._value, pickle.HIGHEST_PROTOCOL)
