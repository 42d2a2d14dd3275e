"""Timing helpers for the benchmarks."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Does some work, and returns how many units it did.
Work = Callable[[], float]
_CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
_MEASURED = """
import json, resource, sys, time
start = time.perf_counter()
result = None
exec(sys.argv[1])
if sys.platform == "linux":  # There, getrusage would count the parent's peak too.
    peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 2**10
else:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(json.dumps({"seconds": time.perf_counter() - start, "mb": peak, "result": result}))
"""


@contextmanager
def one_core() -> Iterator[None]:
    """Keep this thread, and the threads and processes that it starts, on one core."""
    os.environ["WAR_THREADS"] = "1"
    if _CORES:
        os.sched_setaffinity(0, _CORES[-1:])
    try:
        yield
    finally:
        del os.environ["WAR_THREADS"]
        if _CORES:
            os.sched_setaffinity(0, _CORES)


def rate(work: Work, seconds: float = 0.3) -> float:
    """Units a second, over at least `seconds`."""
    start, units = time.perf_counter(), 0.0
    while (elapsed := time.perf_counter() - start) < seconds:
        units += work()
    return units / elapsed


def rates(*works: Work, repeats: int = 7) -> list[float]:
    """The median rate of each, warm, taking turns."""
    for work in works:
        work()
    turns = [[rate(work) for work in works] for _ in range(repeats)]
    return [statistics.median(column) for column in zip(*turns, strict=True)]


def in_new_process(code: str, **environment: str) -> dict:
    """The `seconds` and peak `mb` of `code`, imports included, and the `result` that it sets."""
    output = subprocess.check_output([sys.executable, "-c", _MEASURED, code], env=os.environ | environment, text=True)
    return json.loads(output.splitlines()[-1])


def print_row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    """Print the head of a Markdown table."""
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
