"""The arguments and wrappers that Gymnasium's and PettingZoo's users take for granted."""

import copy
import json
import re

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from pettingzoo.utils import wrappers

import war_env
from war_env import WarError

TACTIC = "war_env/TacticWar-v0"
SEEDS = [4, 5, 6]


@pytest.mark.parametrize("limit", [None, 3, 4])
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_env_steps_as_gymnasiums_own_does(mode, limit):
    options = {"cards": 4, "max_episode_steps": limit, "disable_env_checker": True}
    standard = {"autoreset_mode": mode, "copy": True, "observation_mode": "same"}
    ours = gym.make_vec(TACTIC, 3, **options, **standard)
    theirs = gym.make_vec(TACTIC, 3, "sync", vector_kwargs=standard, **options)
    assert type(ours).__name__ == "WarVectorEnv" and ours.metadata["autoreset_mode"] is mode
    np.testing.assert_equal(ours.reset(seed=SEEDS)[0], theirs.reset(seed=SEEDS)[0])
    for turn in range(14):
        (*own, own_info), (*other, other_info) = (envs.step(np.full(3, turn % 4)) for envs in (ours, theirs))
        np.testing.assert_equal(own, other)
        np.testing.assert_equal(own_info["score"], other_info["score"])
        assert ("final_obs" in own_info) == ("final_obs" in other_info)
        if "final_obs" in other_info:
            np.testing.assert_equal(list(own_info["final_obs"]), list(other_info["final_obs"]))
            np.testing.assert_equal(own_info["final_info"]["score"], other_info["final_info"]["score"])
        if mode is AutoresetMode.DISABLED and (ended := own[2] | own[3]).any():
            with pytest.raises(WarError, match="reset_mask"):
                ours.step(np.zeros(3, int))
            np.testing.assert_equal(*(envs.reset(options={"reset_mask": ended})[0] for envs in (ours, theirs)))


def test_a_vector_env_is_made_from_any_envs_spec():
    envs = gym.make_vec(gym.make(TACTIC, max_episode_steps=3, opponent="lowest").spec, 2)
    for each in (envs, gym.make_vec(envs.spec)):
        each.reset(seed=0)
        assert [each.step(np.full(2, card))[3].tolist() for card in range(3)] == [[False] * 2] * 2 + [[True] * 2]


@pytest.mark.parametrize("game", ["tactic", "classic"])
@pytest.mark.parametrize("door", ["batch", "parallel", "single", "vector"])
def test_every_option_that_a_refusal_offers_is_taken(game, door):
    env_id = f"war_env/{game.title()}War-v0"
    make = {
        "batch": lambda **options: war_env.batch(game, 1, **options),
        "parallel": lambda **options: war_env.parallel_env(game, **options),
        "single": lambda **options: gym.make(env_id, **options),
        "vector": lambda **options: gym.make_vec(env_id, 2, **options),
    }[door]
    values = {"players": 2, "cards": 4, "ties": "carry", "objective": "win", "illegal": "raise", "history": True}
    values |= {"mode": "quick", "autoreset": "same_step", "flat": True, "opponent": "match", "render_mode": "ansi"}
    values |= {"prize_order": "descending", "hidden_bids": True}
    values |= {"max_cycles": 2, "max_episode_steps": 2, "autoreset_mode": "SameStep"}
    with pytest.raises(WarError, match=r"Unknown option 'colour'. Choose") as refusal:
        make(colour=1)
    for option in re.search(r"Choose from: (.*?)\.", str(refusal.value))[1].split(", "):
        make(**{option: values[option]})


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("offender", ["player_0", "player_2"])
def test_terminate_illegal_ends_the_game(offender, flat):
    env = copy.deepcopy(wrappers.TerminateIllegalWrapper(war_env.env("tactic", players=3, flat=flat), -1))
    for _ in range(2):
        env.reset(seed=0)
        rewards = {}
        for turn, agent in enumerate(env.agent_iter(20)):
            _, rewards[agent], ended, _, _ = env.last()
            env.step(None if ended else 0 if agent == offender else turn // 3)
        assert not env.agents and rewards == dict.fromkeys(env.possible_agents, 0) | {offender: -1}


def test_minari_records_the_infos(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gym.make(TACTIC, opponent="highest"), record_infos=True)
    first = env.reset(seed=0)[1]["bids"]
    assert first == [0, 0] and first[1:] == [0] and first != [0, 1] and json.dumps(first) == "[0, 0]"
    infos = [env.step(card)[4] for card in range(10)]
    assert isinstance(infos[0]["bids"], list) and infos[0]["bids"] == [1, 10]
    with pytest.warns(UserWarning, match="set to None"):
        (episode,) = env.create_dataset("war/test-v0").iterate_episodes()
    assert episode.infos["bids"].tolist() == [[0, 0], *([card, 11 - card] for card in range(1, 11))]


@pytest.mark.parametrize("actions", [[0, 0], np.zeros(2, int), 0, None])
def test_a_parallel_step_explains_that_it_takes_a_dict(actions):
    env = war_env.parallel_env("tactic")
    env.reset()
    with pytest.raises(WarError, match="takes a dict"):
        env.step(actions)


def test_make_vec_marks_a_partial_reset_and_refuses_an_early_step_as_gymnasium_does():
    chosen, infos = np.array([True, False, True]), []
    for mode in ("vector_entry_point", "sync"):
        envs = gym.make_vec("war_env/BlitzWar-v0", 3, mode)
        with pytest.raises((WarError, gym.error.ResetNeeded), match="reset"):
            envs.step(np.zeros(3, int))
        observations = envs.reset(seed=[5, 6, 7])[0]
        infos.append(envs.reset(options={"reset_mask": chosen})[1] | {"first": observations})
    for key in (key for key in infos[1] if key[0] == "_" or key == "first"):
        np.testing.assert_array_equal(infos[0][key], infos[1][key], key)
    assert infos[0]["_action_mask"].tolist() == chosen.tolist()
