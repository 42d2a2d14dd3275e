"""The native VecEnv, and users' own Stable-Baselines3 models."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env

import war_agents
import war_env
from war_env import Spec, WarError
from war_training import WarVecEnv

BLITZ = "war_env/BlitzWar-v0"
TINY = {"n_steps": 12, "batch_size": 12, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}, "seed": 0}


def test_games_reset_on_the_step_that_ends_them():
    envs = WarVecEnv(Spec.of("blitz"), 3, "lowest", illegal="raise", seed=0)
    first = envs.reset()
    assert is_masking_supported(envs) and get_action_masks(envs).all()
    steps = [envs.step(np.full(3, card)) for card in (1, 2, 3, 4, 5, 0)]
    observation, rewards, _, infos = steps[-1]
    assert [step[2].all() for step in steps] == [False] * 5 + [True] and rewards.tolist() == [1, 1, 1]
    np.testing.assert_array_equal(observation, first)
    assert infos[0]["terminal_observation"][-2:] == pytest.approx([5 / 6, 1 / 6])
    assert len({id(array) for step in steps for array in step[:3]}) == 18 and steps[0][0][0, 1] == 0
    assert envs.env_method("action_masks", indices=[1]).shape == (1, 6)


def test_opponents_are_drawn_by_weight():
    envs = WarVecEnv(Spec.of("blitz", cards=3), 4000, {"lowest": 3, "highest": 1, "random": 0}, seed=0)
    opponent_has_its_lowest = envs.step(np.zeros(4000, int))[0][:, 3]
    assert opponent_has_its_lowest.mean() == pytest.approx(0.25, abs=0.03)


def test_in_self_play_each_seat_gets_its_own_reward():
    envs = WarVecEnv(
        Spec.of(players=3, cards=2, objective="points"), 4, "lowest", inputs="order", self_play=0.75, seed=0
    )
    # The envs are seat 0 of both games, then seats 1 and 2 of the first.
    observation, rewards, _, _ = envs.step(np.array([0, 0, 0, 1]))
    assert rewards[3] > 0 and rewards[0] == rewards[2] == -rewards[3] / 2 and rewards[1] == 0
    assert all(row in envs.observation_space for row in observation)
    assert envs.action_masks().tolist() == [[True, False]] * 4
    with pytest.raises(WarError, match="from 0 to 1"):
        envs.step(np.array([0, 0, 0, 2]))


@pytest.mark.parametrize(("algorithm", "history"), [(MaskablePPO, False), (PPO, False), (PPO, True)])
def test_a_users_model_plays_as_it_samples(algorithm, history, tmp_path):
    model = algorithm("MlpPolicy", make_vec_env(BLITZ, 2, seed=0, env_kwargs={"history": history}), **TINY).learn(24)
    torch.nn.init.normal_(model.policy.action_net.weight)
    model.save(tmp_path / "model")
    before = torch.get_rng_state(), np.random.get_state()[1].copy()  # noqa: NPY002
    agent = war_agents.load(f"sb3:{tmp_path}/model.zip")
    assert torch.equal(before[0], torch.get_rng_state()) and (before[1] == np.random.get_state()[1]).all()  # noqa: NPY002

    games = war_env.batch("blitz", 8000, seed=0, history=history)
    step = games.step(np.tile([2, 4], (8000, 1)))
    masks = {"action_masks": step.action_mask[:, 0]} if algorithm is MaskablePPO else {}
    actions = model.predict(step.observation[:, 0], **masks)[0]
    mix = agent(games.positions(0, history=history))[0]
    games.step(np.column_stack([actions, actions]))
    assert mix == pytest.approx(np.bincount(games.info(0)["bids"][:, 0] - 1, minlength=6) / 8000, abs=0.025)

    assert war_agents.exploit(model, game="blitz", games=20)["exact"] is not history
    with pytest.raises(WarError, match="--cards 6"):
        war_agents.evaluate(agent)


def test_other_models_work_as_opponents():
    by_order = MaskablePPO("MlpPolicy", WarVecEnv(Spec.of("blitz"), 2, inputs="order"), **TINY).learn(24)
    assert war_agents.load(by_order).depends_on == "order"
    for model in (by_order, DQN("MlpPolicy", gym.make(BLITZ), buffer_size=10)):
        env = gym.make(BLITZ, opponent=model)
        env.reset(seed=0)
        assert sorted(env.step(card)[4]["bids"][1] for card in range(6)) == [1, 2, 3, 4, 5, 6]


def test_a_wrong_model_is_explained(tmp_path):
    with pytest.raises(WarError, match="no saved Stable-Baselines3 model"):
        war_agents.load(f"sb3:{tmp_path}/absent.zip")
    with pytest.raises(WarError, match="not those of a bidding game"):
        war_agents.load(PPO("MlpPolicy", "CartPole-v1", **TINY))
