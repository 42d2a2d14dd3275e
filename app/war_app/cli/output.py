"""Printing results: tables for people, or one JSON object."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

Result = dict[str, Any]


class Terminated(BaseException):
    """SIGTERM has come. As a `SystemExit` it would be blamed on whichever agent was running."""

    has_come = False


def report(job: Callable[[], Result], as_json: bool, show: Callable[[Result], None]) -> None:
    """Run `job` and print its result. What users' agents print meanwhile goes to stderr."""
    with redirect_stdout(sys.stderr):
        result = job()
    if Terminated.has_come:
        raise Terminated
    print_result(result, as_json, show)


def print_result(result: Result, as_json: bool, show: Callable[[Result], None]) -> None:
    """Print it as JSON, or else with `show`."""
    if as_json:
        print(json.dumps(result))
    else:
        show(result)


def say(text: str = "", style: str | None = None) -> None:
    """Print a line. Names in it stay plain text."""
    Console(markup=False, emoji=False, highlight=False, soft_wrap=True).print(text, style=style)


def print_columns(headers: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> None:
    """Print a table whose first `left` columns are words, and the rest numbers."""
    grid = Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=len(headers) > 9)
    for place, column in enumerate(grid.columns):
        column.justify = "left" if place < left else "right"
        column.overflow = "fold"
    for row in rows:
        grid.add_row(*map(str, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print(grid)


def span(interval: Sequence[float]) -> str:
    """An interval, as text."""
    return f"{interval[0]:.3f} to {interval[1]:.3f}"


def game_name(rules: Mapping[str, Any]) -> str:
    """The rules of a result, as text."""
    from war_env import Spec

    return str(Spec.of(**rules))
