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
    "nash-policy": {
        "steps": 960,
        "learner": "nash-policy",
        "game": {"name": "blitz", "cards": 4, "players": 3},
        "network": {"layers": [8]},
        "checkpoints": 10,
        "nash_policy": {"games": 8, "minibatches": 2, "critic_layers": [8]},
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
TINY["hidden"] = TINY["nash-policy"] | {
    "game": {"name": "blitz", "cards": 4, "hidden_bids": True},
    "steps": 640,
    "nash_policy": TINY["nash-policy"]["nash_policy"] | {"optimizer": "muon"},
}
REPLAYING = {
    "buffer_size": 300,
    "learning_starts": 100,
    "batch_size": 8,
    "train_freq": 2,
    "target_update_interval": 120,
}
for name, own in {
    "a2c": {"n_steps": 2, "learning_rate": "lin_0.01", "normalize": True},
    "trpo": {"n_steps": 4, "batch_size": 40, "n_critic_updates": 1, "cg_max_steps": 2},
    "recurrent-ppo": {"n_steps": 4, "batch_size": 40, "n_epochs": 1, "policy_kwargs": {"lstm_hidden_size": 4}},
    "dqn": REPLAYING | {"exploration_fraction": 0.8, "normalize": True},
    "qr-dqn": REPLAYING | {"n_steps": 2, "policy_kwargs": {"n_quantiles": 3}},
}.items():
    TINY[name] = TINY["ppo"] | {"learner": name, "sb3": {"n_envs": 20, **own}}
TINY["own"] = TINY["ppo"] | {
    "learner": f"{Path(__file__).parents[2]}/examples/magnetic_learner.py:MagneticLearner",
    "options": {"games": 10},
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
    """Files as the releases wrote them, which every later release must still open."""
    return Path(__file__).parents[1] / "samples"
