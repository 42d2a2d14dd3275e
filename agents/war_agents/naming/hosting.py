"""An agent whose Python file runs in a process of its own, so that a crash, an exit or a hang ends only that.

This guards against accidents. It is no sandbox: the file can do whatever its user can.
"""

import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import psutil

from war_agents.naming.names import AgentName
from war_env.arrays import Array
from war_env.bidding.positions import Positions
from war_env.bidding.spec import Spec
from war_env.errors import WarError

_GRACE_SECONDS = 5  # for a host that fails to end itself at the time limit


class ForfeitError(WarError):
    """A hosted agent can't go on."""

    def __init__(self, agent: "Hosted", reason: str) -> None:
        super().__init__(reason)
        self.agent = agent


class Hosted:
    """Stands in for the agent that `name` points at. Loading it, and each call, may take `seconds`."""

    def __init__(self, name: AgentName, seconds: float) -> None:
        self.name, self._name, self._seconds = name.short, name, seconds
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._traces = Path(self._folder.name, "traces")
        arguments = map(str, (os.getpid(), seconds, self._traces))
        command = [sys.executable, "-P", "-m", "war_agents.naming.host", *arguments]
        self._process: Any = psutil.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        )

    def load(self) -> None:
        """Wait for the process, and then run the file."""
        try:
            pickle.load(self._process.stdout)
        except EOFError:
            raise WarError(f"No process could be started for {self.name}. Is there memory for one?") from None
        self.spec, self.depends_on, has_memory = self._request("load", str(self._name))
        if has_memory:
            self.initial_memory = cache(partial(self._request, "initial_memory"))
            self.remember = partial(self._request, "remember")

    def prepare(self, spec: Spec) -> None:
        """Make the agent ready for these rules."""
        self._request("prepare", spec)

    def new_match(self, spec: Spec) -> "Hosted":
        """Have a class built afresh."""
        self._request("new_match", spec)
        return self

    def __call__(self, positions: Positions) -> Array:
        mixes: Array = self._request("ask", positions)
        return mixes

    def close(self) -> None:
        """End the process, and any that it started."""
        self._kill()
        with suppress(OSError, ValueError):
            self._process.communicate()
        self._folder.cleanup()

    def _kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in (*self._process.children(recursive=True), self._process):
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def _request(self, method: str, argument: Any) -> Any:
        timer = threading.Timer(self._seconds + _GRACE_SECONDS, self._kill)
        timer.start()
        try:
            pickle.dump((method, argument), self._process.stdin)
            self._process.stdin.flush()
            reason, answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            reason = self._last_words(method, is_late=not timer.is_alive())
        finally:
            timer.cancel()
        if reason:
            raise ForfeitError(self, reason)
        return answer

    def _last_words(self, method: str, is_late: bool) -> str:
        traces = self._traces.read_text(errors="replace")
        file = Path(self._name.source).name.encode("ascii", "backslashreplace").decode()
        line = re.search(rf'[/\\]{re.escape(file)}", line (\d+)', traces)
        place = f" ({self._name.source}, line {line[1]})" if line else ""
        if is_late or traces.startswith("Timeout"):
            job = "Loading it" if method == "load" else "A call"
            return f"{job} took longer than the time limit of {self._seconds:g} seconds{place}."
        return f"Its process {'crashed' if traces else 'ended'} without an answer{place}."
