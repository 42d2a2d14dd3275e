"""The native VecEnv."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize, VecVideoRecorder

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


def first_prizes(observation):
    return (observation[:, 12:16].argmax(axis=1) + 1).tolist()


def test_options_fix_the_next_deal_as_under_dummy_vec_env():
    ours = WarVecEnv(Spec.of(cards=4), 3, "lowest", seed=0)
    theirs = make_vec_env("war_env/TacticWar-v0", 3, env_kwargs={"cards": 4, "opponent": "lowest"})
    for options in ({"prizes": [4, 1, 2, 3]}, [{"prizes": np.roll([1, 2, 3, 4], n), "other": 1} for n in range(3)]):
        for envs in (ours, theirs):
            envs.set_options(options)
        np.testing.assert_array_equal(ours.reset(), theirs.reset())
        for card in (1, 0, 3):
            np.testing.assert_array_equal(*(envs.step(np.full(3, card))[0] for envs in (ours, theirs)))
        (own, *_), (other, *_) = (envs.step(np.full(3, 2))[3] for envs in (ours, theirs))
        assert own["TimeLimit.truncated"] is other["TimeLimit.truncated"] is False
        assert [own["episode"][key] for key in "rl"] == [other["episode"][key] for key in "rl"]
    assert len({tuple(first_prizes(ours.reset())) for _ in range(5)}) > 1


def test_a_model_gets_episode_statistics_without_a_monitor():
    model = MaskablePPO("MlpPolicy", WarVecEnv(Spec.of("blitz"), 2, seed=0), **TINY).learn(24)
    assert [episode["l"] for episode in model.ep_info_buffer] == [6] * 4


def test_a_list_of_opponents_is_an_even_pool():
    envs = WarVecEnv(Spec.of("blitz", cards=3), 4000, ["lowest", "highest"], seed=0)
    assert envs.step(np.zeros(4000, int))[0][:, 3].mean() == pytest.approx(0.5, abs=0.03)


def test_attributes_and_pictures_are_by_env():
    envs = WarVecEnv(Spec.of(cards=4), 3, seed=0)
    envs.set_attr("tag", "a")
    envs.set_attr("tag", "b", indices=1)
    envs.set_attr("note", 1, indices=[0])
    assert envs.get_attr("tag") == ["a", "b", "a"] and envs.get_attr("note", 0) == [1] and not envs.has_attr("note")
    envs.set_options([{"prizes": order} for order in ([1, 2, 3, 4], [4, 3, 2, 1], [1, 2, 3, 4])])
    envs.reset()
    first, second, third = (picture.tobytes() for picture in envs.get_images())
    assert first == third != second


def test_a_weight_that_a_solver_rounded_below_zero_is_zero():
    pools = {"highest": 1, "lowest": -1e-17}, {"highest": 1, "lowest": 0}
    rounded, exact = (WarVecEnv(Spec.of(cards=4), 4, pool, seed=0).step(np.zeros(4, int))[0] for pool in pools)
    np.testing.assert_array_equal(rounded, exact)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda envs: envs.set_options({"prizes": [1, 1, 2, 3]}), "an order of"),
        (lambda envs: envs.set_options([{}]), "1 options for 4 envs"),
        (lambda envs: envs.set_options([{"prizes": [1, 2, 3, 4]}, {}, {}, {}]), "share a table"),
        (lambda envs: envs.set_attr("opponent", "match"), "set_opponents"),
        (lambda envs: envs.env_method("set_opponents", "match", indices=[0]), "play as one"),
        (lambda envs: envs.env_method("reset"), "play as one"),
        (lambda envs: envs.get_attr("render_mode", [4]), "index must be"),
        (lambda envs: envs.step_wait(), "step_async first"),
        (lambda envs: envs.step([[0], [0, 1]]), "equal lengths"),
        (lambda envs: envs.seed(-1), "seed must be"),
        (lambda envs: envs.set_opponents({"random": "much"}), "weights must be"),
        (lambda envs: envs.set_opponents([]), "weights must be"),
    ],
)
def test_a_call_that_cannot_work_is_refused(call, message):
    with pytest.raises(WarError, match=message):
        call(WarVecEnv(Spec.of(cards=4), 4, self_play=0.5))


@pytest.mark.parametrize("seed", [None, 0])
def test_only_unseeded_copies_deal_their_own_games(seed):
    envs = WarVecEnv(Spec.of(cards=4), 30, seed=seed)
    assert (first_prizes(copy.deepcopy(envs).reset()) == first_prizes(envs.reset())) is (seed is not None)


def test_history_is_the_environments_own():
    ours = WarVecEnv(Spec.of("blitz"), 1, "highest", history=True, seed=0)
    theirs = gym.make(BLITZ, opponent="highest", history=True)
    theirs.reset()
    assert ours.observation_space == theirs.observation_space
    for card in (2, 4, 0):
        np.testing.assert_array_equal(ours.step(np.array([card]))[0][0], theirs.step(card)[0])
    with pytest.raises(WarError, match="needs inputs='faces'"):
        WarVecEnv(Spec.of("blitz"), 1, inputs="order", history=True)


@pytest.mark.filterwarnings("error")
def test_sb3_evaluates_by_the_true_returns_behind_vec_normalize():
    envs = VecNormalize(WarVecEnv(Spec.of("blitz"), 4, seed=0))
    returns, lengths = evaluate_policy(MaskablePPO("MlpPolicy", envs, **TINY), envs, 24, return_episode_rewards=True)
    assert {-1, 1} <= set(returns) <= {-1, 0, 1} and set(lengths) == {6}


@pytest.mark.slow
def test_sb3_records_a_video(tmp_path):
    envs = VecVideoRecorder(WarVecEnv(Spec.of("blitz"), 1, seed=0), tmp_path, lambda step: step == 0, video_length=3)
    envs.reset()
    for card in range(4):
        envs.step(np.array([card]))
    envs.close()
    (video,) = tmp_path.glob("*.mp4")
    assert b"ftyp" in video.read_bytes()[:12]


def test_games_that_start_in_the_middle_end_at_their_own_steps_as_under_dummy_vec_env():
    ours = WarVecEnv(Spec.of("blitz", cards=4), 3, "highest", seed=0)
    theirs = make_vec_env(BLITZ, 3, env_kwargs={"cards": 4, "opponent": "highest"})
    for envs in (ours, theirs):
        envs.set_options([{"bids": [[2, 1], [3, 3], [1, 2]][:rounds]} for rounds in (0, 1, 3)])
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    for action in [1, 2, 3, 0] * 3:
        (*arrays, infos), (*expected, their_infos) = (envs.step(np.full(3, action)) for envs in (ours, theirs))
        np.testing.assert_equal(arrays, expected)
        for info, other in zip(infos, their_infos, strict=True):
            np.testing.assert_equal(info.get("terminal_observation"), other.get("terminal_observation"))
            assert [info.get("episode", {}).get(key) for key in "rl"] == [
                other.get("episode", {}).get(key) for key in "rl"
            ]


def test_a_game_keeps_its_opponent_while_others_are_dealt_again():
    envs = WarVecEnv(Spec.of("blitz", cards=4), 64, ["lowest", "highest"], seed=0, self_play=0.25)
    envs.set_options([{"bids": [[1, 1], [2, 2], [3, 3]]} if 8 <= env < 32 else {} for env in range(64)])
    envs.reset()
    for _ in range(3):
        rivals_hands = envs.step(np.zeros(64, int))[0][32:56, 4:8]
    assert set(map(tuple, rivals_hands.tolist())) == {(0, 0, 0, 1), (1, 0, 0, 0)}
