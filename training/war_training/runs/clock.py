"""The time that a learner spends learning: with the work that it leaves running, and without compiling.

JAX is never imported here. If it isn't loaded, no learner is using it.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch

from war_env._util.arrays import Array
from war_env._util.compiling import compile_times
from war_training.runs.metrics import Row

_COLUMNS = ("seconds", "cpu_seconds")
_JAX_COMPILING = "/jax/core/compile/"  # the events of tracing, lowering and XLA's compiler


@contextmanager
def timed(wait: Callable[[], None]) -> Iterator[Row]:
    """Yields a row, which has the block's `seconds` and `cpu_seconds` once that has ended.

    `wait` returns when no work is left queued.
    """
    times: Row = {}
    with _JaxCompiling() as jax_compiling:
        wait()
        start = _clocks()
        yield times
        wait()
        spent = _clocks() - start - jax_compiling.spent
    times.update(zip(_COLUMNS, spent.clip(min=0).tolist(), strict=True))


def wait_for_queued_work(device: str) -> None:
    """Return once JAX and torch's `device` have done their work. Their own calls return as soon as that is queued."""
    _wait_for_jax()
    torch.ones(1, device=device).cpu()  # The copy waits its turn, on every kind of device.


def _clocks() -> Array:
    """Wall-clock and processor seconds. They stand still while numba compiles."""
    compiling_seconds, compiling_cpu_seconds = compile_times()
    return np.array([time.perf_counter() - compiling_seconds, time.process_time() - compiling_cpu_seconds])


def _wait_for_jax() -> None:
    # Asking for the arrays would start JAX, and take most of a GPU's memory, in a program that has only imported it.
    bridge = sys.modules.get("jax._src.xla_bridge")
    if bridge and bridge.backends_are_initialized():
        jax = sys.modules["jax"]
        for platform in bridge.backends():
            jax.block_until_ready(jax.live_arrays(platform))


class _JaxCompiling(ExitStack):
    """Adds up the time that this thread spends in JAX's compiler, until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.spent = np.zeros(len(_COLUMNS))
        self._start = np.zeros(len(_COLUMNS))
        self._depth = 0  # Tracing a function also traces those that it calls.
        self._thread = threading.get_ident()

        if monitoring := sys.modules.get("jax.monitoring"):
            # JAX reports the start of such an event as a scalar, and its end as a duration.
            monitoring.register_scalar_listener(self._on_start)
            self.callback(monitoring.unregister_scalar_listener, self._on_start)
            monitoring.register_event_duration_secs_listener(self._on_end)
            self.callback(monitoring.unregister_event_duration_listener, self._on_end)

    def _on_start(self, event: str, *_: Any, **__: Any) -> None:
        if self._is_compiling(event):
            if self._depth == 0:
                _wait_for_jax()  # Work that went on beside the compiler would not be counted.
                self._start = _clocks()
            self._depth += 1

    def _on_end(self, event: str, *_: Any, **__: Any) -> None:
        if self._is_compiling(event):
            self._depth -= 1
            if self._depth == 0:
                self.spent += _clocks() - self._start

    def _is_compiling(self, event: str) -> bool:
        return event.startswith(_JAX_COMPILING) and threading.get_ident() == self._thread
