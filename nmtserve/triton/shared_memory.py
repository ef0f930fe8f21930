"""Replies reach Triton through /dev/shm. One that does not fit can be neither sent nor replaced by an error."""

import shutil

from nmtserve.contract import tensors
from nmtserve.contract.errors import TooLarge

GROWTH_BYTES = 1 << 20  # the pool's first size, and the step by which it grows


class SharedMemory:
    """Tracks the pool that Triton keeps in /dev/shm for this model process."""

    def __init__(self) -> None:
        self._known_to_fit = GROWTH_BYTES // 4

    def check_room(self, size: int) -> None:
        """Refuse a reply of `size` bytes if the pool cannot grow to hold it."""
        if size <= self._known_to_fit:
            return
        # The pool grows by twice what is needed, and never shrinks.
        if shutil.disk_usage("/dev/shm").free < 2 * (size + GROWTH_BYTES):
            raise TooLarge(tensors.NO_SHARED_MEMORY)
        self._known_to_fit = size
