"""Sharing work among threads. Kernels release the GIL, so plain threads use every core."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from war_env._util.errors import whole_number
from war_env._util.limits import MAX_THREADS
from war_env._util.machine import cores

T = TypeVar("T")
R = TypeVar("R")

# With fewer rows than this, waking a thread costs more than it saves.
_ROWS_PER_THREAD = 8192


def thread_count() -> int:
    """`WAR_THREADS`, or else the number of cores that this process may use."""
    if setting := os.environ.get("WAR_THREADS"):
        return whole_number("WAR_THREADS", int(setting) if setting.isdecimal() else setting, 1, MAX_THREADS)
    return cores()


@cache
def _row_pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="war-rows")


@cache
def _blas() -> ThreadpoolController:
    """The BLAS libraries of this process. They are looked up once, since that takes longer than a small job."""
    return ThreadpoolController().select(user_api="blas")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_row_pool.cache_clear)


def over_rows(function: Callable[..., None], rows: int, *arguments: Any) -> None:
    """Call `function(start, stop, *arguments)` on ranges that cover `rows`, a range for each thread."""
    threads = 1 if rows < 2 * _ROWS_PER_THREAD else thread_count()
    if threads == 1:
        function(0, rows, *arguments)
        return

    parts = min(threads, rows // _ROWS_PER_THREAD)
    edges = [rows * part // parts for part in range(parts + 1)]
    futures: list[Future[None]] = []
    try:
        for start, stop in pairwise(edges[1:]):
            futures.append(_row_pool(threads - 1).submit(function, start, stop, *arguments))
        function(0, edges[1], *arguments)  # This thread takes the first range.
    finally:
        wait(futures)  # Even after Ctrl-C, no thread goes on writing into the caller's arrays.
    for future in futures:
        future.result()


def in_order(function: Callable[[T], R], jobs: Iterable[T], *, threaded: bool = True) -> Iterator[R]:
    """Like `map`, on every core and in the caller's context, with only a few jobs in memory at once.

    BLAS gets one thread meanwhile, so that its threads and ours don't fight and its sums keep one order.
    """
    if not threaded:
        yield from map(function, jobs)
        return
    threads = thread_count()
    waiting: deque[Future[R]] = deque()
    with _blas().limit(limits=1), ThreadPoolExecutor(threads, thread_name_prefix="war-jobs") as pool:
        try:
            for job in jobs:
                waiting.append(pool.submit(copy_context().run, function, job))
                if len(waiting) > 2 * threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
