"""Turns a hung model process into a dead one, which frees its memory and can be replaced.

The timer is the kernel's, so it fires even when the process is stopped or stuck holding the GIL.
"""

import ctypes
import signal
import time

SIGEV_SIGNAL = 0


class SignalEvent(ctypes.Structure):
    _fields_ = (
        ("value", ctypes.c_void_p),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("unused", ctypes.c_byte * 48),
    )


class DeadManSwitch:
    def __init__(self) -> None:
        self._library = ctypes.PyDLL("librt.so.1", use_errno=True)
        self._timer = ctypes.c_void_p()
        event = SignalEvent(None, signal.SIGKILL, SIGEV_SIGNAL)
        if self._library.timer_create(time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(self._timer)):
            raise OSError(ctypes.get_errno(), "timer_create failed")

    def kill_in(self, seconds: int) -> None:
        """Replaces the previous deadline; 0 sets none."""
        no_interval_then_deadline = (ctypes.c_long * 4)(0, 0, seconds, 0)
        self._library.timer_settime(self._timer, 0, no_interval_then_deadline, None)
