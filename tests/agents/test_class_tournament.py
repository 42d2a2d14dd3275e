"""A folder of entrants, some of which fail."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import war_agents
from notes import without_waits
from war_env import WarError

SAMPLE = Path(__file__).parents[1] / "samples/order-v1.safetensors"
STUDENT = """import numpy as np
print("hello")

def agent(positions):
    weights = np.arange(1.0, positions.spec.cards + 1) ** {} * positions.legal
    return weights / weights.sum(axis=1, keepdims=True)
"""
FAILING = {
    "crashes.py": ("def agent(positions):\n    return 1 / 0\n", "ZeroDivisionError", 2),
    "exits.py": ("import sys\n\ndef agent(positions):\n    sys.exit(0)\n", "SystemExit", 4),
    "hangs.py": ("def agent(positions):\n    while True: pass\n", "time limit of 2 seconds", 2),
}
MORE_FAILING = {
    "empty.py": ("agnet = 3\n", "agent", None),
    "misspelt.py": ("def agent(:\n", "SyntaxError", 1),
    "waits.py": ("import time\ntime.sleep(600)\n", "Loading it took longer", 2),
    "asks.py": ("name = input()\n", "EOFError", 1),
    "vanishes.py": ("import os\nagent = lambda positions: os._exit(0)\n", "ended without an answer", None),
    "wrong.py": ("agent = lambda positions: 3\n", "shape", None),
    "cut.safetensors": ("nothing", "cut.safetensors", None),
    **dict.fromkeys(("mine.ipynb", "mine.zip", "mine.py.txt"), ("nothing", "an agent.py at its top", None)),
}


def handed_in(folder, failing, students):
    folder.mkdir()
    for name, (text, *_) in failing.items():
        (folder / name).write_text(text)
    for number in range(students):
        (folder / f"student {number}.py").write_text(STUDENT.format(number - 8))
    (folder / ".DS_Store").write_text("Not an entrant.")
    return folder


def assert_named(forfeits, failing):
    assert sorted(Path(each["agent"]).name for each in forfeits) == sorted(failing)
    for each in forfeits:
        _, cause, line = failing[Path(each["agent"]).name]
        assert cause in each["reason"] and (line is None or f"line {line}" in each["reason"])


@pytest.mark.slow
def test_of_twenty_files_seventeen_are_ranked_and_three_named(cli, tmp_path):
    folder = handed_in(tmp_path / "class", FAILING, 5)
    for number in range(12):
        shutil.copy(SAMPLE, folder / f"trained {number}.safetensors")
    before = set(psutil.Process().children())
    result = json.loads(cli("tournament", "class", "--games", 20, "--time-limit", 2, "--json").stdout)
    assert result["rules"]["cards"] == 5  # as most of the files bring
    assert len(result["ranking"]) == len(result["scores"]) == len(result["nash_ranking"]) == 17
    assert_named(result["forfeits"], FAILING)
    assert set(psutil.Process().children()) <= before


@pytest.mark.slow
def test_other_failures_forfeit_too_and_agent_files_take_part(tmp_path):
    folder = handed_in(tmp_path / "class", MORE_FAILING, 0)
    shutil.copy(SAMPLE, folder)
    result = war_agents.tournament([folder, "random"], games=20, time_limit=2, cards=5)
    assert [Path(name).name for name in result["agents"]] == [SAMPLE.name, "random"]
    assert_named(result["forfeits"], MORE_FAILING)


@pytest.mark.slow
def test_a_file_in_its_own_process_plays_as_it_does_in_ours(tmp_path):
    (tmp_path / "Zoë [1].PY").write_text("import war_agents\nagent = war_agents.load('beat-last-game')", "utf-8-sig")
    hosted, own = (
        war_agents.tournament([name, "stake"], games=60, series=3)["scores"] for name in (tmp_path, "beat-last-game")
    )
    assert hosted == own


def test_an_agent_that_exits_is_reported_with_its_line(cli, tmp_path):
    (tmp_path / "exits.py").write_text(FAILING["exits.py"][0])
    result = cli("tournament", "exits.py:agent", "random")
    assert result.returncode == 2 and "exits.py, line 4" in result.stderr


@pytest.mark.parametrize(("options", "message"), [({}, "holds no .py files"), ({"time_limit": 0}, "in seconds")])
def test_mistakes_are_explained(tmp_path, options, message):
    with pytest.raises(WarError, match=message):
        war_agents.tournament(tmp_path, **options)


SAMPLER = """import enum, random, numpy as np

class Needs(enum.StrEnum):
    ORDER = "order"

def agent(positions):
    return np.eye(positions.spec.cards)[(np.random.random(positions.legal.shape) * positions.legal).argmax(axis=1)]

agent.depends_on = Needs.ORDER
"""
SWALLOWS = "def agent(_):\n    while True:\n        try: stall(_)\n        except: pass"


@pytest.mark.slow
def test_a_folder_for_each_student_plays_and_repeats_by_seed(tmp_path):
    for name, text in {"alice/agent.py": SAMPLER, "alice/helper.py": "", "carol/a.py": "", "carol/b.py": ""}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "bob").mkdir()
    shutil.copy(SAMPLE, tmp_path / "bob")
    (tmp_path / "alice/agent.safetensors").write_text("Her agent.py comes first.")
    first = war_agents.tournament(tmp_path, 200, 1, cards=5)
    (tmp_path / "README.md").touch()
    second = war_agents.tournament(tmp_path, 200, 1, cards=5)
    assert Path(second["forfeits"].pop(0)["agent"]).name == "README.md"
    assert [Path(name).name for name in first["agents"]] == ["alice", "bob"] and first == second
    assert [Path(each["agent"]).name for each in first["forfeits"]] == ["carol"]


def test_code_beside_a_trained_agent_is_not_left_out_in_silence(tmp_path, capsys):
    shutil.copy(SAMPLE, tmp_path / "agent.safetensors")
    (tmp_path / "alice.py").touch()
    assert len(war_agents.tournament([tmp_path, "random"], 10)["agents"]) == 2
    assert "not the .py files beside it" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [["tournament", "class", "random", "match"], ["eval", "class/slow.py:agent"]])
@pytest.mark.parametrize("moment", ["agent.prepare = stall", "agent = stall", SWALLOWS])
def test_our_own_stop_is_blamed_on_nobody(arguments, moment, tmp_path):
    stall = "import pathlib, time\ndef stall(_):\n    pathlib.Path('stalled').touch()\n    time.sleep(600)\n"
    handed_in(tmp_path / "class", {"slow.py": (STUDENT.format(1) + stall + moment,)}, 0)
    command = [sys.executable, "-m", "war_app", *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as war:
        while not (tmp_path / "stalled").exists() and war.poll() is None:
            time.sleep(0.05)
        war.terminate()
        printed, complaints = war.communicate(timeout=60)
    assert (war.returncode, printed, without_waits(complaints).replace("hello\n", "")) == (143, "", "")
