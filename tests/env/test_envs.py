"""What the official checkers miss."""

import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import war_env
from war_env import WarError

TACTIC = "war_env/TacticWar-v0"


def one_game(env, seed=None):
    """Everything seen in a game of a Gymnasium env."""
    seen = [env.reset(seed=seed)[0].tolist()]
    for action in range(env.action_space.n):
        observation, reward, ended, cut, info = env.step(action)
        seen.append((observation.tolist(), reward, info["bids"]))
    assert ended is True and cut is False
    return seen


def test_the_seed_decides_deals_and_opponents():
    env = gym.make(TACTIC)
    first, second = one_game(env, 5), one_game(env)
    assert first != second != one_game(env, 6)
    np.random.seed(1)  # noqa: NPY002
    assert (one_game(env, 5), one_game(env)) == (first, second)


def test_unseeded_and_pickled_copies_deal_their_own_games():
    env = gym.make(TACTIC, cards=8, opponent="random", history=True)
    assert one_game(gym.make(TACTIC)) != one_game(gym.make(TACTIC))
    env.reset(seed=0)
    first, second = (pickle.loads(pickle.dumps(env)) for _ in range(2))
    assert all(first.step(card)[0].tolist() == env.step(card)[0].tolist() for card in range(8))
    assert one_game(first) != one_game(second)
    assert one_game(first, 3) == one_game(env, 3)


def test_pickled_pettingzoo_envs_keep_their_options():
    copy = pickle.loads(pickle.dumps(war_env.env("blitz", players=3, flat=True, max_cycles=2)))
    copy.reset()
    assert len(list(copy.agents)) == 3 and copy.max_cycles == 2 and copy.observe("player_0").shape == (35,)


def test_a_fixed_deal_lasts_one_game_and_unknown_keys_are_ignored():
    env = gym.make(TACTIC)
    deals = [env.reset(seed=0, options={"prizes": list(range(1, 11)), "other": 1})[0]]
    deals += [env.reset()[0] for _ in range(5)]
    prizes = [deal[30:40].argmax() + 1 for deal in deals]
    assert prizes[0] == 1 and len(set(prizes)) > 2


def test_types_and_fresh_arrays():
    env = war_env.parallel_env("tactic")
    first = env.reset(seed=0)[0]["player_0"]
    kept = {key: array.copy() for key, array in first.items()}
    observations, rewards, ended, _, _ = env.step({"player_0": np.int8(3), "player_1": np.array(4)})
    np.testing.assert_equal(first, kept)
    assert observations["player_0"]["action_mask"].dtype == np.int8
    assert type(ended["player_0"]) is bool and type(rewards["player_0"]) is float
    envs = gym.make_vec(TACTIC, num_envs=2)
    envs.reset(seed=0)
    old, new = (envs.step(np.array([card, card])) for card in range(2))
    assert not any(np.shares_memory(a, b) for a, b in zip(old[:4], new[:4], strict=True))
    assert not np.shares_memory(old[4]["action_mask"], new[4]["action_mask"])


def test_max_cycles_can_be_assigned():
    for env in (war_env.parallel_env("tactic"), war_env.env("tactic")):
        env.max_cycles = 1
        env = env.unwrapped
        env.reset()
        _, _, ended, cut, _ = env.step({"player_0": 0, "player_1": 0})
        assert cut["player_0"] and not ended["player_0"] and env.agents == []


@pytest.mark.parametrize("action", [-1, 10, 2.5, "3", None, [1], 2**70])
def test_an_action_outside_the_space_changes_nothing(action):
    env = war_env.parallel_env("tactic")
    env.reset(seed=0)
    before = env.state()
    with pytest.raises(WarError, match="player_1 chose action"):
        env.step({"player_0": 0, "player_1": action})
    np.testing.assert_array_equal(env.state(), before)


def test_a_refused_bid_changes_no_game_of_a_batch():
    games = war_env.batch("blitz", 3, seed=0, illegal="raise")
    games.step(np.zeros((3, 2), int))
    before = games.get_state()
    with pytest.raises(WarError, match=r"player_1 bid card 1 .* spent"):
        games.step([[1, 1], [1, 1], [1, 0]])
    with pytest.raises(WarError, match="in game 2 chose action 6"):
        games.step([[1, 1], [1, 1], [6, 1]])
    np.testing.assert_equal(games.get_state(), before)


def test_turn_by_turn_hides_bids_and_refuses_a_bad_one_at_once():
    env = war_env.env("blitz", illegal="raise")
    env.reset(seed=0)
    before = env.observe("player_1")
    env.step(2)
    np.testing.assert_equal(env.last()[0], before)
    env.step(3)
    with pytest.raises(WarError, match="player_0 bid card 3"):
        env.step(2)
    assert env.agent_selection == "player_0"


def test_stepping_a_finished_game_is_refused():
    env = gym.make(TACTIC, cards=2)
    one_game(env)
    with pytest.raises(WarError, match="reset"):
        env.step(0)


def test_make_vec_is_the_engine_and_resets_on_the_next_step():
    envs = gym.make_vec(TACTIC, num_envs=3, cards=3, illegal="raise")
    assert type(envs).__name__ == "WarVectorEnv" and envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    first, _ = envs.reset(seed=[7, 8, 9])
    np.testing.assert_array_equal(first[1], gym.make(TACTIC, cards=3).reset(seed=8)[0])
    for card in range(3):
        observation, _, ended, _, info = envs.step(np.full(3, card))
        assert observation in envs.observation_space
    assert ended.all() and not info["action_mask"].any() and (info["bids"][:, 0] == 3).all()
    _, rewards, ended, _, info = envs.step(np.zeros(3, int))
    assert not ended.any() and not rewards.any() and envs.action_masks().all() and not info["bids"].any()


def test_make_vec_truncates_and_resets_chosen_games():
    envs = gym.make_vec(TACTIC, num_envs=2, max_cycles=2)
    envs.reset(seed=0)
    envs.step(np.array([0, 0]))
    envs.reset(options={"reset_mask": np.array([True, False])})
    assert envs.step(np.array([1, 1]))[3].tolist() == [False, True]
    _, _, _, cut, info = envs.step(np.array([2, 2]))
    assert cut.tolist() == [True, False] and info["action_mask"].sum(axis=1).tolist() == [8, 10]


def test_opponents_by_name_and_by_list():
    env = gym.make(TACTIC, players=3, opponent=["highest", lambda positions: np.eye(10)[[4]]])
    env.reset(seed=0)
    assert env.step(0)[4]["bids"] == [1, 10, 5]
    with pytest.raises(WarError, match="list of 2"):
        gym.make(TACTIC, players=3, opponent=["highest"])


@pytest.mark.parametrize("game", ["tactic", "classic"])
def test_state_exports_and_returns(game):
    games, other = war_env.batch(game, 5, seed=1), war_env.batch(game, 5, seed=2)
    actions = np.zeros((5, 2), int)
    games.step(actions)
    other.set_state(games.get_state())
    for _ in range(25):
        np.testing.assert_equal(games.step(actions), other.step(actions))
    with pytest.raises(WarError, match="state"):
        war_env.batch(game, 4).set_state(games.get_state())


@pytest.mark.parametrize(("game", "options"), [("tactic", {"cards": 3}), ("classic", {"mode": "quick"})])
def test_results_depend_on_neither_threads_nor_batch_size(game, options, monkeypatch):
    def observations(games, threads):
        monkeypatch.setenv("WAR_THREADS", threads)
        batch = war_env.batch(game, games, seed=4, **options)
        return [batch.step(np.zeros((games, 2), int)).observation for _ in range(5)][-1]

    np.testing.assert_array_equal(observations(30_000, "1"), observations(30_000, "3"))
    np.testing.assert_array_equal(observations(30_000, "3")[:7], observations(7, "1"))


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("tactics", {}, "'tactics'. Did you mean 'tactic'"),
        ("tactic", {"player": 3}, "'player'. Did you mean 'players'"),
        ("tactic", {"ties": "cary"}, "'cary'. Did you mean 'carry'"),
        ("tactic", {"players": 9}, "from 2 to 8, not 9. The nearest is 8"),
        ("tactic", {"cards": "5"}, "cards must be a whole number"),
        ("tactic", {"mode": "quick"}, "'mode' doesn't apply"),
        ("tactic", {"render_mode": "rgb"}, "Did you mean 'rgb_array'"),
        ("classic", {"mode": "quik"}, "Did you mean 'quick'"),
        ("classic", {"players": 3}, "exactly 2"),
    ],
)
def test_bad_options(game, options, message):
    with pytest.raises(WarError, match=message):
        war_env.parallel_env(game, **options)


@pytest.mark.parametrize(
    ("game", "deal"),
    [
        ("tactic", {"prizes": [3, 1, 2]}),
        ("tactic", {"prizes": "abc"}),
        ("blitz", {"prizes": [1, 2, 3, 4, 5, 6]}),
        ("classic", {"piles": [[2], []]}),
        ("classic", {"piles": [[2], [100]]}),
        ("classic", {"piles": [2, 3]}),
        ("classic", {"date": "25/12/2026"}),
    ],
)
def test_bad_deals(game, deal):
    with pytest.raises(WarError, match=r"prize|pile|rank|date"):
        war_env.parallel_env(game).reset(options=deal)


def test_a_new_process_finds_the_env_by_module_and_loads_no_torch():
    code = (
        "import gymnasium as gym, sys; env = gym.make('war_env:war_env/TacticWar-v0'); env.reset(); env.step(0);"
        "import war_app.cli, war_training; print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
