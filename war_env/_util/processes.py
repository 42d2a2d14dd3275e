"""Calling functions in a child process, so that a crash, an exit or a hang ends only that.

The standard library's and joblib's pools can't do this job: they can't kill one call at its time limit, and they
run the user's main script again. Requests are pickles. Replies are JSON or a plain array, so that no class from the
child needs to exist in the parent.
"""

import faulthandler
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from war_env._util import progress
from war_env._util.errors import WarError

_WATCH_SECONDS = 0.1
_GRACE_SECONDS = 5  # for a child that fails to end itself at the time limit


class ChildEndedError(WarError):
    """The child gave no answer. `traces` has its threads' tracebacks, if it crashed or was late."""

    def __init__(self, status: int, traces: str, is_late: bool) -> None:
        super().__init__(f"Its process ended with status {status}, perhaps for lack of memory.")
        self.status = status
        self.traces = traces
        self.is_late = is_late


class Child:
    """A Python process that ends with this one. What it prints goes to stderr; a `detached` one has no terminal."""

    def __init__(self, environment: Mapping[str, str] | None = None, detached: bool = False) -> None:
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._traces = Path(self._folder.name, "traces")
        self._traces.touch()
        self._process: Any = psutil.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as m; m.serve()", str(os.getpid()), str(self._traces)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if detached else None,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), **(environment or {})},
            start_new_session=detached,
        )

    def call(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        seconds: float | None = None,
        listener: progress.Listener | None = None,
    ) -> Any:
        """What `function` returns there, within `seconds`. Whatever it raises comes back as a `WarError`."""
        timer = threading.Timer(threading.TIMEOUT_MAX if seconds is None else seconds + _GRACE_SECONDS, self._kill)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump((function, arguments, seconds, listener is not None), self._process.stdin)
            self._process.stdin.flush()
            kind, content = self._final_reply(listener)
        except (OSError, ValueError, EOFError):
            self._kill()
            traces = self._traces.read_text(errors="replace") if self._traces.exists() else ""
            is_late = not timer.is_alive() or traces.startswith("Timeout")
            raise ChildEndedError(self._process.wait(), traces, is_late) from None
        finally:
            timer.cancel()
        if kind == "error":
            raise WarError(content)
        return content

    def _final_reply(self, listener: progress.Listener | None) -> tuple[str, Any]:
        """The kind and content of the reply that ends a call. Reports of progress before it go to `listener`."""
        replies = self._process.stdout
        kind, content = json.loads(replies.readline())
        while kind == "progress" and listener:
            listener(content)
            kind, content = json.loads(replies.readline())
        if kind == "array":  # Its content is the number of bytes that follow.
            return kind, np.load(io.BytesIO(replies.read(content)))
        return kind, content

    def close(self) -> None:
        """End the process, even in the middle of a call, and any that it started."""
        self._kill()
        with suppress(OSError), self._process:
            pass
        self._folder.cleanup()

    def _kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in (*self._process.children(recursive=True), self._process):
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def failure_text(error: BaseException) -> str:
    """Why a job failed, in a line."""
    return str(error) if isinstance(error, WarError) else f"{type(error).__name__}: {error}"


def serve() -> None:
    """The child's side. Users' `print` and `input` don't reach the pipes, and Ctrl-C is the parent's to handle."""
    parent_pid = int(sys.argv[1])
    traces_path = Path(sys.argv[2])
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent_pid,), daemon=True).start()

    # The pipes move to descriptors of their own. Then stdin is empty, and stdout is stderr.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def send(kind: str, content: Any, data: bytes = b"") -> None:
        replies.write(json.dumps([kind, content]).encode() + b"\n" + data)
        replies.flush()

    def send_progress(fraction: float) -> None:
        send("progress", fraction)

    with traces_path.open("w") as traces, suppress(EOFError):
        faulthandler.enable(traces)
        while True:
            function, arguments, seconds, has_listener = pickle.load(requests)
            if seconds:
                faulthandler.dump_traceback_later(seconds, exit=True, file=traces)
            try:
                with progress.listening(send_progress) if has_listener else progress.silenced():
                    answer = function(*arguments)
                if isinstance(answer, np.ndarray):
                    buffer = io.BytesIO()
                    np.save(buffer, answer, allow_pickle=False)
                    send("array", buffer.tell(), buffer.getvalue())
                else:
                    send("plain", answer)
            except BaseException as error:
                send("error", failure_text(error))
            faulthandler.cancel_dump_traceback_later()


def _end_with(parent: int) -> None:
    """End this process once the process `parent` has ended.

    It polls, because a thread that waited on a piped stdin would deadlock Windows while NumPy or SciPy loads.
    """
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)
