"""Turns a hung model process into a dead one, which frees its memory and can be replaced.

The timer is the kernel's, so it fires even when the process is stopped or stuck holding the GIL.
"""

import ctypes
import signal
import time

SIGEV_SIGNAL = 0


class SignalEvent(ctypes.Structure):
    """C's `struct sigevent`."""

    _fields_ = (
        ("value", ctypes.c_void_p),
        ("signal", ctypes.c_int),
        ("notify", ctypes.c_int),
        ("unused", ctypes.c_byte * 48),
    )


class TimerSetting(ctypes.Structure):
    """C's `struct itimerspec`."""

    _fields_ = (
        ("interval_seconds", ctypes.c_long),
        ("interval_nanoseconds", ctypes.c_long),
        ("seconds", ctypes.c_long),
        ("nanoseconds", ctypes.c_long),
    )


class DeadManSwitch:
    """A timer that kills this process unless it is set again in time."""

    def __init__(self) -> None:
        self._library = ctypes.PyDLL("librt.so.1", use_errno=True)
        self._timer = ctypes.c_void_p()
        event = SignalEvent(signal=signal.SIGKILL, notify=SIGEV_SIGNAL)
        if self._library.timer_create(time.CLOCK_MONOTONIC, ctypes.byref(event), ctypes.byref(self._timer)):
            raise OSError(ctypes.get_errno(), "timer_create failed")

    def kill_in(self, seconds: int) -> None:
        """Set the deadline, in place of the previous one."""
        setting = TimerSetting(seconds=seconds)
        self._library.timer_settime(self._timer, 0, ctypes.byref(setting), None)

    def disarm(self) -> None:
        self.kill_in(0)  # to the kernel, 0 means never
