"""Training with hidden bids."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO

import war_agents
import war_training
from war_env import Spec, WarError

GAME = {"cards": 3, "hidden_bids": True, "prize_order": "descending", "ties": "discard"}
TEMPLATE = f"{Path(__file__).parents[2]}/examples/magnetic_learner.py:MagneticLearner"


@pytest.mark.slow
def test_self_play_nears_the_equilibrium(tmp_path):
    overrides = {"game.cards": 4, "steps": 200_000, "ppo.envs": 512, "checkpoints": 10}
    result = war_training.train("goofspiel-5", tmp_path, overrides=overrides, quiet=True)
    assert war_agents.exploit(tmp_path)["exploitability"] == pytest.approx(result["metrics"]["exploitability"])
    assert result["metrics"]["exploitability"] < 0.35  # `random` has 0.708.


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"learner": "ppo", "ppo": {"envs": 8}, "opponents": "population", "game": GAME | {"players": 3}},
        {"learner": "dqn", "sb3": {"n_envs": 4, "buffer_size": 100, "learning_starts": 0}},
        {"learner": "recurrent-ppo", "sb3": {"n_envs": 4, "n_steps": 3, "n_epochs": 1}},
        {"learner": TEMPLATE, "options": {"games": 4}},
    ],
)
def test_other_learners_train_on_the_information_state(keys, tmp_path):
    war_training.train({"steps": 24, "game": GAME, "network": {"layers": [8]}} | keys, tmp_path, quiet=True)
    agent = war_agents.load(tmp_path)
    assert (agent.inputs, agent.depends_on) == ("faces", "history") and war_agents.exploit(agent)["exact"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"network": {"inputs": "order"}}, "network.inputs=faces"),
        ({"learner": "nash-value"}, "choose self-play"),
    ],
)
def test_what_needs_open_bids_is_refused(keys, message):
    with pytest.raises(WarError, match=f"needs open bids.*{message}"):
        war_training.load_config({"steps": 1, "game": GAME} | keys)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "games", "most"),
    [({}, 64, 0.2), ({"prize_order": "shuffled", "ties": "carry"}, 256, 0.3), ({"objective": "points"}, 64, 0.3)],
    ids=str,
)
def test_nash_policy_nears_the_equilibrium(rules, games, most, tmp_path):
    """`most` is a share of what `random` gives away."""
    rules = GAME | {"cards": 4} | rules
    settings = {"games": games, "minibatches": 1, "critic_layers": [64], "learning_rate": 0.01, "average_rate": 0.03}
    config = {"learner": "nash-policy", "steps": 3500 * games, "checkpoints": 10, "network": {"layers": [64]}}
    war_training.train(config | {"game": rules, "nash_policy": settings}, tmp_path, quiet=True)
    own, of_random = war_agents.exploit(f"{tmp_path}@latest"), war_agents.exploit("random", **rules)
    assert own["exact"] and own["exploitability"] < most * of_random["exploitability"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"game": GAME | {"players": 3}}, "covers two players.*choose self-play"),
        ({"nash_policy": {"payoff_layers": [8]}}, "Leave out nash_policy.payoff_layers"),
    ],
)
def test_nash_policy_refuses_what_it_cannot_do_with_hidden_bids(keys, message):
    with pytest.raises(WarError, match=message):
        war_training.load_config({"steps": 1, "game": GAME, "learner": "nash-policy"} | keys)


def test_a_users_model_is_known_to_have_seen_hidden_bids(tmp_path):
    model = PPO("MlpPolicy", gym.make("war_env/TacticWar-v0", **GAME), n_steps=8, batch_size=8, n_epochs=1).learn(8)
    assert war_agents.exploit(model, **GAME)["exact"]
    with pytest.raises(WarError, match="Give the rules that it was trained with"):
        war_agents.evaluate(model, cards=3)
    # Loaded with an env, it forgets what it saw, and its size fits an open game too.
    model.save(tmp_path / "model.zip")
    assert war_agents.exploit(PPO.load(tmp_path / "model.zip", model.env), **GAME)["exact"]


def test_the_vec_env_draws_each_seats_own_view():
    def pictures(rivals_action):
        env = war_training.WarVecEnv(Spec.of(**GAME), 2, self_play=1.0, seed=0)
        env.step(np.array([rivals_action, 2]))
        return env.get_images()

    first, second = pictures(0), pictures(1)
    assert (first[1] == second[1]).all() and (first[0] != second[0]).any()


@pytest.mark.slow
def test_the_exploiter_gives_a_bound():
    result = war_agents.exploit("lowest", ppo=True, steps=60_000, games=500, hidden_bids=True, cards=4, ties="discard")
    assert (result["exact"], result["method"]) == (False, "ppo")
    assert 0 < result["interval"][0] < war_agents.exploit("lowest", **result["rules"])["exploitability"]
