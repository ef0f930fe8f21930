"""How many cores this process may use."""

import math
import os
from collections.abc import Callable
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
# The files that hold a container's CPU quota and its period.
QUOTA_FILES = (
    ("cpu.max",),  # version 2 of control groups
    ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"),  # version 1
)


def count_cores(cgroups: Path = CGROUPS, rounding: Callable[[float], int] = math.ceil) -> int:
    """Return the number of cores that this process may run on, within its container's quota.

    `rounding` turns a quota such as 1.5 cores into a whole number.
    """
    cores = count_allowed_cores()
    quota = read_quota(cgroups)
    if quota is None:
        return cores
    return min(cores, max(rounding(quota), 1))


def count_allowed_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def read_quota(cgroups: Path) -> float | None:
    """Return the container's quota in cores, or None if there is none."""
    for names in QUOTA_FILES:
        files = [cgroups / name for name in names]
        if all(file.exists() for file in files):
            quota, period = " ".join(file.read_text() for file in files).split()
            if quota.isdecimal():  # "max" and "-1" mean no quota
                return int(quota) / int(period)
    return None
