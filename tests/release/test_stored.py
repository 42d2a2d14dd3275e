"""What each release stored still opens whole, and its half-finished runs go on from their checkpoints."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import stored
import war_agents
import war_training
from war_env import WarError
from war_training.learners.on_the_loop import LoopLearner
from war_training.runs.checked_learner import CheckedLearner
from war_training.runs.metrics import read_metrics
from war_training.runs.run_folder import read_checkpoint

SAMPLES = Path(__file__).parents[1] / "samples"
RELEASES = sorted(SAMPLES.glob("stored-*"))
FIRST_RUNS = SAMPLES / "runs-v1"
HALF_RUNS = sorted([*SAMPLES.glob("runs-v*/*"), *SAMPLES.glob("stored-*/runs/*")])
each_half_run = pytest.mark.parametrize("run", HALF_RUNS, ids=lambda run: run.relative_to(SAMPLES).as_posix())


def assert_holds(today, released, path=""):
    """`today` has all of `released`, and may have more keys."""
    if isinstance(released, dict):
        for key, part in released.items():
            assert_holds(today[key], part, f"{path}/{key}")
    elif isinstance(released, list):
        for place, pair in enumerate(zip(today, released, strict=True)):
            assert_holds(*pair, f"{path}/{place}")
    else:
        assert today == (pytest.approx(released, abs=1e-4) if isinstance(released, float) else released), path


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_the_samples_read_as_their_release_read_them(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release, tmp_path / "copy"))
    monkeypatch.setenv("WAR_DATA_DIR", ".")
    released = json.loads((release / stored.READINGS).read_text())
    assert all(released.values())
    assert_holds(stored.readings(), released)


@each_half_run
def test_a_learner_takes_back_all_of_a_stored_checkpoint(run):
    checkpoint, learner = read_checkpoint(run), CheckedLearner(war_training.load_config(run / "config.yaml"))
    learner.restore(checkpoint.steps, checkpoint.state)
    saved = learner.save()
    names = [name for name in checkpoint.state if not name.endswith(".json")]
    assert names
    if not isinstance(learner.learner, LoopLearner) or "critic.tree.json" in checkpoint.state:
        for name in names:
            np.testing.assert_array_equal(saved[name], checkpoint.state[name], name)
        return

    # Before format 3, these learners had another layout. Their optimiser starts afresh, as does a hidden game's critic.
    weights = [checkpoint.state[name] for name in names if not name.startswith(("optimizer", "soap", "payoffs"))]
    for old in weights:
        assert any(starts_with(new, old) or starts_with(new, old.T) for new in saved.values())


def starts_with(new, old):
    """Whether `new` is `old`, or that with columns of zeros after it."""
    if new.ndim != old.ndim or new.shape[:-1] != old.shape[:-1]:
        return False
    width = old.shape[-1]
    return np.array_equal(new[..., :width], old) and not new[..., width:].any()


@each_half_run
def test_a_stored_half_run_goes_on(run, tmp_path):
    folder = shutil.copytree(run, tmp_path / "run")
    before = read_metrics(folder)
    war_training.train(folder / "config.yaml", folder, resume=True, quiet=True)
    rows = read_metrics(folder)
    assert (len(before), len(rows)) == (5, 10) and rows[:5] == before
    assert war_agents.exploit(folder)["exploitability"] == pytest.approx(rows[-1]["exploitability"], abs=1e-4)


@pytest.mark.slow
def test_a_run_of_the_first_release_keeps_its_agents_from_its_checkpoint_on(tmp_path):
    folder = shutil.copytree(FIRST_RUNS / "ppo", tmp_path / "run")
    with pytest.raises(WarError, match="no checkpoint's agent"):
        war_agents.load(f"{folder}@latest")
    war_training.train(folder / "config.yaml", folder, resume=True, quiet=True)
    least = min(row["exploitability"] for row in read_metrics(folder)[4:])
    assert war_agents.exploit(f"{folder}@best")["exploitability"] == pytest.approx(least, abs=1e-6)
    assert war_training.report([FIRST_RUNS, folder], tmp_path / "report", games=10)["runs"] == 3


def test_a_finished_run_of_the_first_release_has_only_its_last_agent():
    run = next((SAMPLES / "search").glob("*/seed-0"))
    assert war_agents.load(f"{run}@latest").fingerprint == war_agents.load(run).fingerprint
    with pytest.raises(WarError, match="kept only its last agent"):
        war_agents.load(f"{run}@best")
