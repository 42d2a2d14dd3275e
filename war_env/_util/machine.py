"""What this process may use of its machine."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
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
    if not _OWN_GROUPS.exists():
        return []
    limits = []
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controller, group = line.split(":", 2)
        if controller in _MEMORY_FILES:
            inner = PurePosixPath(group.lstrip("/"))
            for folder in (inner, *inner.parents):
                with suppress(OSError, ValueError):
                    limits.append(int((_GROUPS / controller / folder / _MEMORY_FILES[controller]).read_text()))
    return limits


def _slurm_limits() -> list[int]:
    """What the job asked for, which some clusters enforce without control groups. Slurm counts in MiB."""
    for_the_node = _slurm_number("SLURM_MEM_PER_NODE")
    for_the_cores = _slurm_number("SLURM_MEM_PER_CPU") * _slurm_number("SLURM_CPUS_ON_NODE")
    return [limit * 2**20 for limit in (for_the_node, for_the_cores) if limit]


def _slurm_number(variable: str) -> int:
    """The number in an environment variable, or 0 if it has none."""
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else 0
