"""Users' own Stable-Baselines3 models as agents."""

import re

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import war_agents
import war_env
from war_agents.loading.names import parse
from war_env import Spec, WarError
from war_training import WarVecEnv

BLITZ = "war_env/BlitzWar-v0"
TINY = {"n_steps": 12, "batch_size": 12, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}, "seed": 0}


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

    assert war_agents.exploit(model, game="blitz", games=20)["exact"]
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


def trained(envs, algorithm=MaskablePPO):
    model = algorithm("MlpPolicy", envs, **TINY).learn(48)
    torch.nn.init.normal_(model.policy.action_net.weight)
    return model


def second_round(**options):
    games = war_env.batch("blitz", 2, seed=0, **options)
    games.step(np.arange(2 * games.players).reshape(2, -1) % 2)
    return games.positions(0, history=options.get("history", False))


def own_mixes(model, seen, positions):
    distribution = model.policy.get_distribution(model.policy.obs_to_tensor(seen)[0], positions.legal.copy())
    return distribution.distribution.probs.detach().numpy()


@pytest.mark.parametrize(
    ("model_file", "statistics_file"),
    [
        ("War.zip", "War/vecnormalize.pkl"),
        ("best_model.zip", "War/vecnormalize.pkl"),
        ("War.zip", "vecnormalize.pkl"),
        ("rl_model_48_steps.zip", "rl_model_vecnormalize_48_steps.pkl"),
    ],
)
def test_a_model_behind_vec_normalize_sees_what_it_trained_on(model_file, statistics_file, tmp_path):
    envs = VecNormalize(WarVecEnv(Spec.of("blitz"), 2, seed=0))
    model, positions, name = trained(envs), second_round(), f"sb3:{tmp_path / model_file}"
    expected = own_mixes(model, envs.normalize_obs(positions.observation()), positions)
    assert np.abs(expected - own_mixes(model, positions.observation(), positions)).max() > 0.1
    model.save(tmp_path / model_file)
    for without in (name, MaskablePPO.load(tmp_path / model_file)):
        with pytest.raises(WarError, match="trained behind VecNormalize"):
            war_agents.load(without)
    (tmp_path / "War").mkdir()
    envs.save(tmp_path / statistics_file)
    for given in (model, name, MaskablePPO.load(tmp_path / model_file, envs)):
        np.testing.assert_allclose(war_agents.load(given)(positions), expected, atol=1e-6)
    assert list(parse(name).files) == [model_file, "vecnormalize.pkl"]


@pytest.mark.parametrize("wrapped", [lambda envs: envs, lambda envs: VecNormalize(envs, norm_obs=False)])
def test_a_model_that_saw_plain_observations_needs_no_statistics_and_ignores_others(wrapped, tmp_path):
    model, positions = trained(wrapped(WarVecEnv(Spec.of("blitz"), 2, seed=0))), second_round()
    model.save(tmp_path / "model")
    for _ in range(2):
        mixes = war_agents.load(f"sb3:{tmp_path}/model")(positions)
        np.testing.assert_allclose(mixes, own_mixes(model, positions.observation(), positions), atol=1e-6)
        VecNormalize(WarVecEnv(Spec.of("blitz"), 2)).save(tmp_path / "vecnormalize.pkl")


@pytest.mark.parametrize(
    "envs",
    [
        lambda: gym.wrappers.NormalizeObservation(gym.make(BLITZ)),
        lambda: VecFrameStack(make_vec_env(BLITZ, seed=0), 2),
    ],
)
def test_a_model_behind_another_wrapper_is_refused(envs):
    with pytest.raises(WarError, match="a wrapper that changes the observations"):
        war_agents.load(trained(envs(), PPO))


@pytest.mark.parametrize("options", [{"players": 4}, {"players": 2, "history": True}])
def test_the_users_rules_decide_between_two_games_with_one_input_size(options):
    env = gym.make(BLITZ, cards=2, **options)
    assert env.observation_space.shape == (18,)
    model = MaskablePPO("MlpPolicy", env, **TINY)
    torch.nn.init.normal_(model.policy.action_net.weight)
    positions = war_env.batch("blitz", 1, cards=2, **options).positions(0, history=True)
    expected = own_mixes(model, env.reset(seed=0)[0], positions)
    np.testing.assert_allclose(war_agents.load(model)(positions), expected, atol=1e-6)

    model.learn(12)
    assert war_agents.evaluate(model, "random", 4, game="blitz", cards=2, players=options["players"])
    with pytest.raises(WarError, match=r"last saw observations that .* can't give\. Give the rules"):
        war_agents.evaluate(model, "random", 4, game="blitz", cards=2, players=6 - options["players"])


def test_no_number_of_seats_is_read_from_an_input_size(tmp_path):
    """Two frames of Blitz for two have as many inputs as one for six, and loading with an env forgets what was seen."""
    envs = VecFrameStack(WarVecEnv(Spec.of("blitz"), 2, seed=0), 2)
    trained(envs, PPO).save(tmp_path / "first")
    PPO.load(tmp_path / "first", envs).save(tmp_path / "again")
    for name in ("first", "again"):
        for rules in ({}, {"game": "blitz"}, {"game": "blitz", "hidden_bids": True}):
            with pytest.raises(WarError, match="Give the rules that it was trained with") as refusal:
                war_agents.evaluate(f"sb3:{tmp_path}/{name}.zip", "random", 2, **rules)
            assert not re.search("6 players|--players|--hidden", str(refusal.value))
    with pytest.raises(WarError, match=r"takes 56 inputs, but .* gives 28 or 46\..*a wrapper that changes"):
        war_agents.evaluate(f"sb3:{tmp_path}/again.zip", "random", 2, game="blitz")
    with pytest.raises(WarError, match=r"can't give\..*a wrapper that changes"):
        war_agents.evaluate(f"sb3:{tmp_path}/first.zip", "random", 2, game="blitz", players=6)


def test_a_model_plays_and_is_saved_whatever_the_callers_precision(tmp_path):
    model, positions = trained(WarVecEnv(Spec.of("blitz"), 2, seed=0)), second_round()
    model.save(tmp_path / "model")
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu"):
            mixes = war_agents.load(f"sb3:{tmp_path}/model")(positions)
            war_agents.save(model, tmp_path / "agent", game="blitz")
    finally:
        torch.set_default_dtype(torch.float32)
    for played in (mixes, war_agents.load(tmp_path / "agent")(positions)):
        np.testing.assert_allclose(played, own_mixes(model, positions.observation(), positions), atol=1e-6)


def test_a_q_learner_that_is_loaded_with_its_env_plays_with_a_note(tmp_path, capsys):
    DQN("MlpPolicy", gym.make(BLITZ), buffer_size=20).learn(8).save(tmp_path / "model")
    assert war_agents.load(DQN.load(tmp_path / "model", gym.make(BLITZ)))(second_round()).max() == 1
    assert "taken to have been trained without VecNormalize" in capsys.readouterr().err


def test_a_linear_policy_of_ars_plays(tmp_path):
    model = ARS("LinearPolicy", gym.make(BLITZ), n_delta=2, zero_policy=False, seed=0).learn(24)
    model.save(tmp_path / "ars")
    first = war_env.batch("blitz", 1).positions(0)
    assert war_agents.load(f"sb3:{tmp_path}/ars.zip")(first).argmax() == model.predict(first.observation())[0][0]


def test_new_statistics_are_not_taken_for_a_models_own(tmp_path):
    trained(VecNormalize(WarVecEnv(Spec.of("blitz"), 2, seed=0))).save(tmp_path / "model")
    for training in (True, False):
        fresh = VecNormalize(WarVecEnv(Spec.of("blitz"), 2), training)
        with pytest.raises(WarError, match="not those that MaskablePPO was trained with"):
            war_agents.load(MaskablePPO.load(tmp_path / "model", fresh))


def test_a_model_that_has_forgotten_its_last_observation_is_judged_by_its_bounds(tmp_path):
    env = gym.wrappers.NormalizeObservation(gym.make(BLITZ))
    trained(env, PPO).save(tmp_path / "model")
    with pytest.raises(WarError, match="a wrapper that changes the observations"):
        war_agents.load(PPO.load(tmp_path / "model", env))


def test_a_q_learner_that_was_saved_again_keeps_its_statistics(tmp_path):
    envs = VecNormalize(WarVecEnv(Spec.of("blitz"), 2, seed=0))
    DQN("MlpPolicy", envs, buffer_size=20).learn(48).save(tmp_path / "first")
    DQN.load(tmp_path / "first", envs).save(tmp_path / "second")
    envs.save(tmp_path / "vecnormalize.pkl")
    assert war_agents.load(f"sb3:{tmp_path}/second")._statistics.obs_rms.count == envs.obs_rms.count


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 60])
def test_the_statistics_of_another_model_in_the_folder_are_refused(count, tmp_path, capsys):
    for name, opponent in (("first", "lowest"), ("second", "highest")):
        envs = VecNormalize(WarVecEnv(Spec.of("blitz"), count, opponent, seed=0))
        PPO("MlpPolicy", envs, **TINY | {"n_steps": 600 // count, "batch_size": 600}).learn(600).save(tmp_path / name)
        envs.save(tmp_path / "vecnormalize.pkl")
    assert war_agents.load(f"sb3:{tmp_path}/second")(second_round()).shape == (2, 6)
    with pytest.raises(WarError, match=r"not those that .*first was trained with"):
        war_agents.load(f"sb3:{tmp_path}/first")
    # RL Zoo's best model has only the statistics from the end of its run.
    envs.obs_rms.count *= 2
    envs.save(tmp_path / "vecnormalize.pkl")
    assert war_agents.load(f"sb3:{(tmp_path / 'first.zip').rename(tmp_path / 'best_model.zip')}")
    assert "from later in training" in capsys.readouterr().err


@pytest.mark.parametrize(
    "envs",
    [
        lambda: VecFrameStack(WarVecEnv(Spec.of(), 2), 2),
        lambda: gym.wrappers.FlattenObservation(
            gym.wrappers.FrameStackObservation(gym.make("war_env/TacticWar-v0"), 2)
        ),
    ],
)
def test_stacked_frames_are_not_taken_for_a_game_with_more_seats(envs):
    model = PPO("MlpPolicy", envs(), **TINY)
    assert model.observation_space.shape == (war_env.batch("tactic", 1, players=6).observation_size,)
    with pytest.raises(WarError, match="a wrapper that changes the observations"):
        war_agents.evaluate(model, "random", 2, players=6)
