"""Each script in examples/ and training/ runs, and prints what it should."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import war_env

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
SCORE = r"score against random: 0\.[4-9]\d"
PRINTS = {
    "batched_self_play": r"4096 games ended",
    "own_agent": r"(?s)score against random: 0\.8.*exploitability with 6 cards: 0\.943",
    "parallel_game": r"(?s)Tactic War · final.*rewards: .*player_2",
    "jax_self_play 500": r"500 of 500 updates.*exploitability (0\.[0-2]\d\d)\n.* of jax_blitz.safetensors: \1",
    "open_spiel_cfr": r"(?s)exploitability: (0\.0\d+) here, and \1 in OpenSpiel.*stake: 0\.[45]",
    "tree_search 100 100": r"(?s)open bids: (0\.[7-9]|1\.0).*hidden bids: (0\.[7-9]|1\.0)",
    "plain_sb3": r"score against highest: (0\.9|1\.0)",
    "supersuit_pipeline": SCORE,
    "torchrl_training": SCORE,
}
# RLlib pins an older Gymnasium, so it needs an environment of its own. The language model is a large download.
RUN_BY_HAND = ["rllib_training", "language_model"]
LEARNERS = ["magnetic_learner", "nfsp_learner", "psro_learner"]  # see test_own_learner.py and test_baselines.py


def output_of(script, folder, *arguments):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    if "jax" in script:  # It promises to need no torch.
        (folder / "torch.py").write_text("raise ImportError")
        environment["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, ROOT / script, *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment, encoding="utf-8")


def test_no_example_is_left_out():
    assert {path.stem for path in (ROOT / "examples").glob("*.py")} == {
        *(name.split()[0] for name in PRINTS),
        *RUN_BY_HAND,
        *LEARNERS,
    }


@pytest.mark.parametrize("name", PRINTS)
def test_example(name, tmp_path):
    script, *arguments = name.split()
    assert re.search(PRINTS[name], output_of(f"examples/{script}.py", tmp_path, *arguments))


@pytest.mark.parametrize("hidden_bids", [False, True])
@pytest.mark.parametrize(("rival", "mix"), [("lowest", [1, 0, 0]), ("highest", [0, 0, 1]), (None, [1 / 3, 0, 2 / 3])])
def test_the_search_solves_an_ending_beside_a_game_at_another_round(rival, mix, hidden_bids):
    """With 1 and 3 against 1 and 2, the 1 wins against the 1 and loses to the 2. The 3 draws and wins."""
    search = runpy.run_path(str(ROOT / "examples/tree_search.py"))["TreeSearch"](rival, simulations=200)
    games = war_env.batch("tactic", 2, seed=0, cards=3, hidden_bids=hidden_bids)
    games.reset(options={"prizes": [1, 3, 2], "bids": [[2, 3]]}, rows=np.array([True, False]))
    mixes = search(games.positions(0, history=True))
    assert mixes.sum(axis=1) == pytest.approx(1) and mixes[0] == pytest.approx(mix, abs=0.15)


def test_the_training_scripts_do_what_the_commands_do(tmp_path):
    assert "Trained" in output_of("training/train.py", tmp_path, "blitz", "--out", "run", "--set", "steps=1")
    assert "one-up" in output_of("training/evaluate.py", tmp_path, "run", "--games", "10")
