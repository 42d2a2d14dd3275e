"""Keeping what a job has finished when an error or Ctrl-C stops it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def keeping_finished(result_so_far: Callable[[], dict[str, Any] | None]) -> Iterator[None]:
    """Give whatever stops the block the attribute `finished`: the job's result so far, if it has any."""
    try:
        yield
    except BaseException as error:
        if finished := result_so_far():
            error.finished = finished  # type: ignore[attr-defined]
            error.add_note("The results that were finished before this are in its attribute `finished`.")
        raise
