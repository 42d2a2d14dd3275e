"""Long waits say what they are for."""

import io
import os
import subprocess
import sys
import threading
import time

import pytest
from rich.console import Console

from war_env._util import progress


def until_noted(caplog):
    deadline = time.monotonic() + 30
    while not caplog.messages and time.monotonic() < deadline:
        time.sleep(0.01)


def test_a_short_wait_says_nothing_and_leaves_no_thread(caplog):
    before = set(threading.enumerate())
    with progress.waiting("thinking", after=600):
        pass
    assert not caplog.messages and set(threading.enumerate()) <= before


def test_a_long_wait_is_explained_while_it_lasts(caplog):
    with progress.waiting("reading 100% of it", after=0.01):
        until_noted(caplog)
        assert caplog.messages == ["Please wait: reading 100% of it."]


def test_a_long_job_outside_a_terminal_is_explained(caplog):
    with progress.task("Solving the game", 1):
        until_noted(caplog)
        assert caplog.messages == ["Please wait: solving the game."]


@pytest.mark.slow
def test_a_new_install_says_once_that_it_compiles_and_a_later_process_does_not(tmp_path):
    code = "import war_env; war_env.batch('blitz', 1).step([[0, 1]]); print('played')"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert first.stdout == second.stdout == "played\n"
    assert first.stderr.count("\n") == 1 and "compiling" in first.stderr and not second.stderr


def test_in_a_terminal_a_job_has_a_bar_with_its_results_as_plain_text(monkeypatch):
    console = Console(file=io.StringIO(), force_terminal=True, force_interactive=True, width=100, color_system=None)
    monkeypatch.setattr(progress, "console", lambda: console)
    with progress.task("Counting", 4) as advance:
        advance(3, "[bold]three")
    assert all(part in console.file.getvalue() for part in ("Counting", "75%", "[bold]three"))
