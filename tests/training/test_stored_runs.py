"""Run folders of each released format still open, and go on from their checkpoints."""

import shutil
from pathlib import Path

import pytest

import war_agents
import war_training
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
