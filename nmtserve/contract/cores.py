"""How many cores this process may use."""

import math
import os
from collections.abc import Callable
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
# A container's quota and its period, in version 2 of control groups and in version 1.
QUOTA_FILES = ("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")


def count_cores(cgroups: Path = CGROUPS, rounding: Callable[[float], int] = math.ceil) -> int:
    """`rounding` says what part of a core counts as, where a container's quota has one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in QUOTA_FILES:
        if all((cgroups / name).exists() for name in names):
            quota, period = " ".join((cgroups / name).read_text() for name in names).split()
            if quota.isdecimal():  # else there is none
                return min(cores, max(rounding(int(quota) / int(period)), 1))
    return cores
