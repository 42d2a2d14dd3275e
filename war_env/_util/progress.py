"""Telling the user about long jobs, on stderr: notes, reasons for waits, and bars."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Protocol

Listener = Callable[[float], None]

_PATIENCE = 1.5  # seconds
_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


class Advance(Protocol):
    """Adds `amount` to what a task has done. `results` stand beside its bar."""

    def __call__(self, amount: float, results: str = "") -> None: ...


@cache
def console() -> Any:
    """The rich console on stderr, which all notes and bars share."""
    from rich.console import Console

    return Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the fraction of each task that is done to `listener`, and show nothing."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def silenced() -> AbstractContextManager[None]:
    """Show nothing."""
    return listening(lambda _: None)


def note(message: str) -> None:
    """Say something once."""
    if _listener.get() is None:
        console().print(message)


@contextmanager
def waiting(reason: str, after: float = _PATIENCE) -> Iterator[None]:
    """Give the `reason`, through Python's logging, if the block is still running `after` that many seconds."""
    timer = threading.Timer(after, logging.getLogger("war_env").warning, ("Please wait: %s.", reason))
    timer.daemon = True
    if _listener.get() is None:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()


@contextmanager
def task(description: str, total: float) -> Iterator[Advance]:
    """A bar in a terminal, and elsewhere a line if the job takes long."""
    listener = _listener.get()
    if listener is None and console().is_terminal:
        with _bar(description, total) as advance_bar:
            yield advance_bar
        return

    done = 0.0

    def advance(amount: float, results: str = "") -> None:
        nonlocal done
        done += amount
        if listener:
            listener(min(done / total, 1.0))

    with waiting(description[0].lower() + description[1:]):
        yield advance


@contextmanager
def _bar(description: str, total: float) -> Iterator[Advance]:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    text = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), text)
    with Progress(*columns, console=console(), transient=True) as bar:
        job = bar.add_task(description, total=total)
        yield lambda amount, results="": bar.update(job, advance=amount, description=results or description)
