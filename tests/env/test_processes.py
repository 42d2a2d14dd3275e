"""Calling functions in a child process."""

import os
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from war_env import WarError
from war_env._util.processes import Child, ChildEndedError

JOBS = """
import sys, threading, time
from war_env._util import progress

def work():
    print("chatter")
    with progress.task("Working", 4) as advance:
        advance(1), advance(3)
    return {"read": sys.stdin.read()}

def other_threads():
    looks = [time.sleep(0.02) or sys._current_frames() for _ in range(5)]
    return sorted({f.f_code.co_name for look in looks for key, f in look.items() if key != threading.get_ident()})
"""


def test_a_child_answers_reports_fails_and_is_held_to_its_time(tmp_path, monkeypatch, capfd):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.syspath_prepend(tmp_path)
    import jobs

    shares, before = [], set(psutil.Process().children())
    with closing(Child({"MARK": "set"})) as child:
        assert child.call(os.getenv, "MARK") == "set" and child.call(np.eye, 2).tolist() == [[1, 0], [0, 1]]
        assert child.call(jobs.work, listener=shares.append) == {"read": ""} and shares == [0.25, 1]
        # On Windows, a thread that waits on the input deadlocks the loading of SciPy and torch.
        assert "_end_with" in (running := child.call(jobs.other_threads)) and "serve" not in running
        with pytest.raises(WarError, match="ZeroDivisionError"):
            child.call(divmod, 1, 0)
        with pytest.raises(WarError, match="not JSON serializable"):
            child.call(object)
        with pytest.raises(ChildEndedError) as ending:
            child.call(time.sleep, 600, seconds=0.05)
    assert ending.value.is_late and set(psutil.Process().children()) <= before
    assert tuple(capfd.readouterr()) == ("", "chatter\n")
