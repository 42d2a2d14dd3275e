"""The limits of containers and clusters, and writing files."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from war_env._util import machine
from war_env._util.files import atomic_file, write_atomically

GIB = 2**30


@pytest.fixture
def limited(tmp_path, monkeypatch):
    """Sets up a machine of 64 GiB, whose process is in these control groups."""

    def set_up(own_groups, limits):
        (tmp_path / "own").write_text(own_groups)
        for file, limit in limits.items():
            write_atomically(tmp_path / file, f"{limit}\n")

    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=64 * GIB))
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    return set_up


@pytest.mark.parametrize(
    ("own_groups", "limits", "gib"),
    [
        ("0::/\n", {"memory.max": "max"}, 64),
        ("0::/\n", {"memory.max": 2 * GIB}, 2),
        ("0::/slurm/job/step\n", {"slurm/job/memory.max": 3 * GIB, "slurm/job/step/memory.max": "max"}, 3),
        ("5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n", {"memory/memory.limit_in_bytes": 4 * GIB}, 4),
        ("4:memory:/job\n", {"memory/memory.limit_in_bytes": 2**63, "memory/job/memory.limit_in_bytes": GIB}, 1),
    ],
)
def test_memory_follows_the_tightest_control_group(own_groups, limits, gib, limited):
    limited(own_groups, limits)
    assert machine.memory() == gib * GIB


@pytest.mark.parametrize(
    ("asked", "gib"),
    [({"MEM_PER_NODE": 2048}, 2), ({"MEM_PER_CPU": 1024, "CPUS_ON_NODE": 3}, 3), ({"MEM_PER_NODE": 0}, 64)],
)
def test_memory_follows_a_slurm_job(asked, gib, limited, monkeypatch):
    for name, value in asked.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert machine.memory() == gib * GIB


def test_threads_follow_the_library_that_reads_cpu_quotas():
    code = "import joblib, war_env._util.threads as t; joblib.cpu_count = lambda: 37; print(t.thread_count())"
    environment = {name: value for name, value in os.environ.items() if name != "WAR_THREADS"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "37"


def test_a_killed_write_is_cleared_by_the_next_and_a_live_one_is_not(tmp_path):
    killed = (
        "import os, sys, pathlib; from war_env._util.files import atomic_file\n"
        "with atomic_file(pathlib.Path(sys.argv[1])): os._exit(9)"
    )
    target = tmp_path / "games [1].jsonl"
    subprocess.run([sys.executable, "-c", killed, target], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with atomic_file(target) as file:
        file.write(b"slow")
        write_atomically(target, "quick")
    assert list(tmp_path.iterdir()) == [target] and target.read_text() == "slow"
