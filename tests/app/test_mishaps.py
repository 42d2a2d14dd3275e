"""Ordinary mishaps at the command line lose nothing, and get one clear message."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from notes import without_waits

ROOT = Path(__file__).parents[2]
RECORD = ["eval", "stake", "--against", "random", "--games", 2, "--record"]
PLOT = ["solve", "--cards", 2, "--plot"]


@pytest.mark.parametrize(
    ("command", "file", "content"),
    [
        (RECORD, "agent.safetensors", b"\x08\0\0\0\0\0\0\0{}      "),
        (RECORD, "log.jsonl", b'{"step": 1}\n'),
        (RECORD, "notes.txt", b"mine"),
        (PLOT, "agent.png", b"not a picture"),
    ],
)
def test_an_output_replaces_no_other_kind_of_file(command, file, content, cli, tmp_path):
    (tmp_path / file).write_bytes(content)
    result = cli(*command, file)
    assert result.returncode == 2 and f"Give {command[-1]} another name" in result.stderr
    assert (tmp_path / file).read_bytes() == content


@pytest.mark.parametrize(
    ("command", "file"), [(RECORD, "games.txt"), (PLOT, "a.png"), (PLOT, "a.svg"), (PLOT, "a.pdf")]
)
def test_an_output_replaces_an_empty_file_and_its_own_kind(command, file, cli, tmp_path):
    (tmp_path / file).touch()
    assert [cli(*command, file).returncode for _ in range(2)] == [0, 0] and (tmp_path / file).stat().st_size


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("flags", [["--json"], []])
def test_output_to_a_full_disk_gets_one_message(flags):
    command = [sys.executable, "-m", "war_app", "simulate", "--games", "1", *flags]
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    errors = without_waits(result.stderr)
    assert result.returncode == 2 and errors.count("\n") == 1 and "the output: No space left" in errors


@pytest.mark.skipif(os.name == "nt" or not shutil.which("make"), reason="needs make and a shell")
def test_make_refuses_an_old_python_before_it_makes_anything(tmp_path):
    for file in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / file, tmp_path)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 9, 18)")
    command = ["make", "run", f"PYTHON=PYTHONPATH=. {sys.executable}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode and "needs Python 3.11 or later, not 3.9" in result.stderr
    assert not (tmp_path / ".venv").exists()
