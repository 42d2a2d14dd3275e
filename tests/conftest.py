import gc
import os
import subprocess
import sys

import pytest
from hypothesis import settings

from notes import without_waits
from war_agents.loading import neighbours

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # With torch and numba loaded, the usual 700 spends a fifteenth of the time on collecting.


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WAR_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _own_data(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("WAR_DATA_DIR", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(autouse=True)
def _own_modules(tmp_path_factory):
    """Users' agent modules, and the folders searched for them, don't outlive their test."""
    temporary, before = str(tmp_path_factory.getbasetemp()), set(sys.modules)
    yield
    sys.path[:] = [folder for folder in sys.path if not str(folder).startswith(temporary)]
    neighbours._agents_folders.clear()
    neighbours._set_aside.clear()
    neighbours._refusals.clear()
    for name in set(sys.modules) - before:
        if str(getattr(sys.modules[name], "__dict__", {}).get("__spec__")).count(temporary):
            del sys.modules[name]


@pytest.fixture
def small_budget(monkeypatch):
    """A fitted best response trains on so few games that it takes a moment."""
    monkeypatch.setattr("war_agents.responses.counter.default_budget", lambda *_: 100)


@pytest.fixture
def war(tmp_path):
    """Runs the real command in a new process, in an empty folder."""

    def run(*arguments, stdin="", **environment):
        result = subprocess.run(
            [sys.executable, "-m", "war_app", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=os.environ | environment,
            timeout=600,
            check=False,
        )
        result.stderr = without_waits(result.stderr)
        return result

    return run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, which is much quicker."""
    from war_app.cli import main

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["war", *map(str, arguments)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, printed.out, printed.err)

    return run
