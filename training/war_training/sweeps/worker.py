"""A process that does one job after another, and the handle on it.

Training draws from torch's global generator, so two runs can't share a process at once; and a run that
crashes takes only its own process with it. Jobs and answers are lines of JSON on its standard streams.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict

from war_agents import progress
from war_env.processes import end_with
from war_training.sweeps.jobs import Job, explained

_THREAD_SETTINGS = ("WAR_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_ATTEMPTS = 2


class Worker:
    """Starts its process when it is first needed, and again if that dies."""

    def __init__(self, threads: int) -> None:
        self._environment = os.environ | dict.fromkeys(_THREAD_SETTINGS, str(threads))
        self._environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        self._process: subprocess.Popen[bytes] | None = None
        self._guard, self._closed = threading.Lock(), False

    def run(self, job: Job) -> str | None:
        """Do `job`. Returns why it failed, if it did. After a crash, it goes on once from its checkpoint."""
        for _ in range(_ATTEMPTS):
            with self._guard:
                if self._closed:
                    return "The sweep was stopped."
                process = self._process = self._process or subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, str(os.getpid())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=self._environment,
                )
            assert process.stdin and process.stdout
            with suppress(OSError, ValueError):
                process.stdin.write(json.dumps(asdict(job)).encode() + b"\n")
                process.stdin.flush()
                error: str | None = json.loads(process.stdout.readline())
                return error
            self._end_process()
        return f"Its process died twice, with status {process.returncode}. If memory ran out, use fewer workers."

    def close(self) -> None:
        """Stop for good, even in the middle of a job. That run keeps its last checkpoint."""
        self._closed = True
        self._end_process()

    def _end_process(self) -> None:
        with self._guard:
            if self._process:
                with suppress(OSError), self._process:
                    self._process.kill()
                self._process.wait()
            self._process = None


def _serve() -> None:
    # What users' agents print must not get among the answers, and Ctrl-C is the sweep's to handle.
    answers, requests = os.fdopen(os.dup(1), "w"), os.fdopen(os.dup(0))
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with(int(sys.argv[1]))  # Training on after the sweep has gone would keep the run locked against the next.
    for line in requests:
        job, failure = Job(**json.loads(line)), None
        try:
            with progress.watching(lambda *_: None):
                job.run()
        except Exception as error:
            failure = explained(error)
        print(json.dumps(failure), file=answers, flush=True)


if __name__ == "__main__":
    _serve()
