"""How long examples/psro.py takes to reach its goal, in a new process."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from recording import report

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [sys.executable, Path(__file__).resolve().parents[1] / "examples/psro.py"]
        *_, last, saved = subprocess.check_output(command, cwd=folder, text=True).splitlines()
        seconds = time.perf_counter() - start
    agents, members = map(int, re.findall(r"\d+", last)[:2])
    row = {"agents": agents, "members": members, "exploitability": float(saved.split()[-1]), "seconds": seconds}
    report("psro", [("5 cards", row)], timed=True)
