import copy
from pathlib import Path

import pytest

import war_training

TINY = {
    "ppo": {
        "steps": 800,
        "game": {"name": "blitz", "cards": 4},
        "network": {"layers": [8]},
        "checkpoints": 10,
        "opponents": {"random": 1, "highest": 2},
        "ppo": {"envs": 20, "minibatches": 2, "epochs": 1, "final_learning_rate": 1e-4, "final_entropy": 0},
    },
    "nash-value": {
        "steps": 40,
        "learner": "nash-value",
        "game": {"name": "blitz", "cards": 5},
        "network": {"layers": [8]},
        "checkpoints": 10,
        "nash_value": {"batch": 16},
    },
}
TINY["self-play"] = TINY["ppo"] | {
    "learner": "self-play",
    "self_play": {
        "league_share": 0.3,
        "opponent_share": 0.2,
        "league_size": 2,
        "league_every": 100,
        "pull": 0.1,
        "average_steps": 300,
    },
}


@pytest.fixture(scope="session")
def tiny():
    """Makes a config of a learner that trains in a moment."""
    return lambda learner="ppo", **keys: copy.deepcopy(TINY[learner]) | keys


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory, tiny):
    """Gives the folder of a learner's finished run. Tests only read it."""
    root = tmp_path_factory.mktemp("unbroken")

    def folder(learner="ppo"):
        if not (root / learner).exists():
            war_training.train(tiny(learner), root / learner, quiet=True)
        return root / learner

    return folder


@pytest.fixture(scope="session")
def samples():
    """Files as release 1.0 wrote them, which every later release must still open."""
    return Path(__file__).parents[1] / "samples"
