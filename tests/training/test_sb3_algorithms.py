"""Stable-Baselines3's other algorithms, from a config."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback

import war_agents
from war_env import Spec, WarError
from war_training import WarVecEnv, load_config, train
from war_training.runs.checked_learner import CheckedLearner
from war_training.sb3 import internals

NAMES = ["a2c", "trpo", "recurrent-ppo", "dqn", "qr-dqn"]


@pytest.mark.parametrize("name", NAMES)
def test_the_keys_keep_their_order(name):
    """The folders of a sweep that varies a whole section are named by it."""
    stored = json.loads((Path(__file__).parents[1] / "samples/interface-34ca081.json").read_text())
    settings = load_config({"steps": 10**6, "learner": name}).resolved()["sb3"]
    assert json.dumps(settings) == json.dumps(stored["configs"][name]["sb3"])


@pytest.mark.parametrize(
    ("learner", "key"),
    [
        *(("a2c", key) for key in ("tensorboard_log", "seed", "device", "use_sde", "rollout_buffer_class")),
        *(("dqn", key) for key in ("replay_buffer_class", "replay_buffer_kwargs", "optimize_memory_usage")),
        *(("trpo", f"policy_kwargs.{key}") for key in ("optimizer_class", "features_extractor_class")),
        ("recurrent-ppo", "policy_kwargs.lstm_kwargs"),
    ],
)
def test_an_argument_that_a_run_cannot_keep_is_refused(learner, key):
    with pytest.raises(WarError, match=f"Unknown key 'sb3.{key}'"):
        load_config({"steps": 10**6, "learner": learner}, {f"sb3.{key}": 1})


@pytest.mark.slow
def test_checking_another_learners_config_does_not_import_torch():
    script = (
        "import sys, war_training\n"
        "for learner in ('ppo', 'self-play', 'nash-value', 'nash-policy'):\n"
        "    war_training.load_config({'steps': 10**6, 'learner': learner}).resolved()\n"
        "print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_each_preset_learns_to_beat_highest(name, tmp_path):
    small = {"steps": 40_000, "game.cards": 4, "opponents": "highest", "checkpoints": 10, "sb3.n_envs": 128}
    small |= {"sb3.batch_size": 768} if name == "trpo" else {}
    train(f"blitz-{name}", tmp_path, overrides=small, quiet=True)
    assert war_agents.evaluate(tmp_path, "highest", 500)["results"][0]["score"] > 0.9


def test_schedules_span_the_whole_run_and_whole_games_are_played():
    sb3 = {"n_envs": 2, "learning_rate": "lin_0.01", "learning_starts": 0, "buffer_size": 50, "exploration_fraction": 1}
    learner, seen = CheckedLearner(load_config({"steps": 96, "learner": "dqn", "game": "blitz", "sb3": sb3})), []
    model = learner.learner.model
    while learner.steps < 96:
        learner.advance()
        seen += [learner.steps, model.policy.optimizer.param_groups[0]["lr"], model.exploration_rate]
    assert seen == pytest.approx([part for n in (1, 2, 3, 4) for part in (24 * n, 0.01 - 0.0025 * n, 1 - 0.2375 * n)])


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["ppo", "self-play", "a2c"])
def test_a_learner_can_see_the_history(learner, tmp_path):
    keys = {"steps": 1, "learner": learner, "game": "blitz", "network": {"inputs": "history"}, "ppo": {"envs": 4}}
    assert "exploitability" in train(keys, tmp_path, quiet=True)["metrics"]
    agent = war_agents.load(tmp_path)
    assert agent.depends_on == "history" and len(agent.network.weights[0]) == 28 + 18


@pytest.mark.parametrize(
    ("learner", "sb3", "message"),
    [
        ("a2c", {"ent_coeff": 0}, r"Unknown key 'sb3\.ent_coeff'\. Did you mean 'ent_coef'"),
        ("a2c", {"buffer_size": 5}, r"Unknown key 'sb3\.buffer_size'\. Choose from"),
        ("a2c", {"activation_fn": "relu"}, r"Did you mean 'sb3\.policy_kwargs\.activation_fn'"),
        ("a2c", {"policy_kwargs": {"activation_fn": "nn.ELU"}}, "Choose from: relu, tanh"),
        ("dqn", {"learning_rate": "lin_x"}, "is not a number"),
        ("dqn", {"buffer_size": "1e12"}, "GB of memory"),
        ("recurrent-ppo", {"n_envs": 8192, "n_steps": 1024, "policy_kwargs": {"lstm_hidden_size": 1024}}, "GB of mem"),
        ("recurrent-ppo", {"n_envs": 5, "n_steps": 13, "batch_size": 64}, "minibatch of one"),
        ("recurrent-ppo", {"batch_size": 1}, "minibatch of one"),
        ("trpo", {"n_envs": 2, "n_steps": 4, "sub_sampling_factor": 8}, "minibatch of one"),
        ("a2c", {"n_envs": 1, "n_steps": 1, "normalize_advantage": True}, "minibatch of one"),
        ("a2c", {"n_timesteps": 5}, r"Unknown key 'sb3\.n_timesteps'\. Write 'steps'"),
        ("dqn", {"learning_starts": 50_000}, "nothing of the budget to learn in.*learning_starts"),
        ("trpo", {"learning_rate": "lin_0.1"}, "nothing of the budget to learn in.*n_steps"),
        ("qr-dqn", {"gradient_steps": 0}, "would never change"),
        ("a2c", {"max_grad_norm": 0}, "would never change"),
        ("recurrent-ppo", {"policy_kwargs": {"shared_lstm": True}}, "Stable-Baselines3 refuses"),
    ],
)
def test_a_wrong_key_is_explained(learner, sb3, message, tmp_path):
    with pytest.raises(WarError, match=message):
        train({"steps": 1, "learner": learner, "sb3": sb3}, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("learner", "sb3"),
    [("trpo", {"batch_size": 1, "n_critic_updates": 1}), ("recurrent-ppo", {"clip_range_vf": 2, "n_epochs": 1})],
)
@pytest.mark.filterwarnings("ignore:You have specified a mini-batch size")
def test_what_sb3_takes_is_taken(learner, sb3):
    keys = {"steps": 8, "learner": learner, "game": {"cards": 2}, "sb3": sb3 | {"n_envs": 2, "n_steps": 2}}
    assert "value_loss" in CheckedLearner(load_config(keys)).advance()


def test_the_private_names_that_we_use_are_still_there():
    """Each is in sb3/internals.py. Setting one that SB3 has renamed would raise nothing, and do nothing."""
    model = DQN("MlpPolicy", WarVecEnv(Spec.of("blitz"), 1), buffer_size=10, learning_starts=100).learn(12)
    assert (model._n_calls, model._current_progress_remaining) == (12, 0)
    model._update_current_progress_remaining(1, 4)
    given, original = internals.last_observations(vars(model))
    assert model._current_progress_remaining == 0.75 and given.shape == original.shape == (1, 28)
    assert (
        internals.best_actions(model.policy, model.policy.obs_to_tensor(given)[0])
        == model.predict(given, None, None, True)[0]
    )
    assert {"_on_step", "_on_rollout_end"} <= vars(BaseCallback).keys()
