"""Run folders of each released format still open, and go on from their checkpoints."""

import shutil
from pathlib import Path

import pytest

import war_agents
import war_training
from war_env import WarError
from war_training.runs.metrics import read_metrics

RUNS = Path(__file__).parents[1] / "samples/runs-v1"


@pytest.mark.parametrize("learner", ["ppo", "self-play", "nash-value"])
def test_a_stored_half_run_goes_on(learner, tmp_path):
    folder = shutil.copytree(RUNS / learner, tmp_path / "run")
    stored = read_metrics(folder)
    war_training.train(folder / "config.yaml", folder, resume=True, quiet=True)
    rows = read_metrics(folder)
    assert (len(stored), len(rows)) == (5, 10) and rows[:5] == stored
    assert war_agents.exploit(folder)["exploitability"] == pytest.approx(rows[-1]["exploitability"], abs=1e-4)


def test_a_stored_run_keeps_its_agents_from_its_checkpoint_on(tmp_path):
    folder = shutil.copytree(RUNS / "ppo", tmp_path / "run")
    with pytest.raises(WarError, match="no checkpoint's agent"):
        war_agents.load(f"{folder}@latest")
    war_training.train(folder / "config.yaml", folder, resume=True, quiet=True)
    least = min(row["exploitability"] for row in read_metrics(folder)[4:])
    assert war_agents.exploit(f"{folder}@best")["exploitability"] == pytest.approx(least, abs=1e-6)
    assert war_training.report([RUNS, folder], tmp_path / "report", games=10)["runs"] == 3


def test_a_finished_run_of_the_first_release_has_only_its_last_agent():
    run = next((RUNS.parent / "search").glob("*/seed-0"))
    assert war_agents.load(f"{run}@latest").fingerprint == war_agents.load(run).fingerprint
    with pytest.raises(WarError, match="kept only its last agent"):
        war_agents.load(f"{run}@best")
