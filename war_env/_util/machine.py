"""What this process may use of its machine."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By the controller's name in `_OWN_GROUPS`: cgroup v2's file with the limit, and v1's.
_MEMORY_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


@cache
def cores() -> int:
    """The cores that this process may use, given its affinity and any container's quota."""
    from joblib import cpu_count  # Small jobs never ask, and save its import.

    return int(cpu_count())


def memory() -> int:
    """The bytes of the machine's memory, or the limit of this process's container or Slurm job if that is lower."""
    return min([psutil.virtual_memory().total, *_group_limits(), *_slurm_limits()])


def _group_limits() -> list[int]:
    """The limits of this process's control group and those around it. psutil doesn't read them."""
    limits = []
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in _MEMORY_FILES:
            inner = PurePosixPath(group.lstrip("/"))
            for folder in (inner, *inner.parents):
                with suppress(OSError, ValueError):
                    limits.append(int((_GROUPS / controller / folder / _MEMORY_FILES[controller]).read_text()))
    return limits


def _slurm_limits() -> list[int]:
    """What the job asked for, which some clusters enforce without control groups. Slurm counts in MiB."""
    per_node, per_core, count = (
        int(text) if (text := os.environ.get(f"SLURM_{name}", "")).isdecimal() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    return [limit * 2**20 for limit in (per_node, per_core * count) if limit]
