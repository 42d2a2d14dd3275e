"""The reset option `bids`."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import war_env
from any_rules import RULES
from war_env import WarError

TACTIC = "war_env/TacticWar-v0"
TIED_FOR_THE_3 = {"prizes": [3, 1, 2], "bids": [[2, 2]]}
# The hands, the deck and the prize; then the stake, the carry and the scores, in sixths.
AFTER_THE_TIE = pytest.approx([1, 0, 1, 1, 0, 1, 0, 1, 0, 1, 0, 0, 4 / 6, 3 / 6, 0, 0])


@settings(max_examples=40)
@given(RULES, st.integers(0, 2**32), st.booleans())
def test_it_is_the_game_that_playing_those_bids_reaches(rules, seed, fixes_the_prizes):
    rng, (started, played) = np.random.default_rng(seed), (war_env.batch(games=3, seed=0, **rules) for _ in range(2))
    cards, players = played.spec.cards, played.players
    options = {"prizes": war_env.functional(played.spec).deal(rng)} if fixes_the_prizes else {}
    bids = np.column_stack([rng.permutation(cards) + 1 for _ in range(players)])[: rng.integers(cards)]
    started.reset(seed, options | {"bids": bids})
    played.reset(seed, options)
    for each in bids:
        played.step(np.tile(each - 1, (3, 1)))
    np.testing.assert_equal(started.get_state(), played.get_state())
    np.testing.assert_equal(started.observe(), played.observe())


@pytest.mark.parametrize("make", [war_env.parallel_env, war_env.env])
def test_pettingzoo_s_envs_go_on_from_there(make):
    env = make("tactic", cards=3, flat=True, max_cycles=2, render_mode="ansi")
    shown = env.reset(options=TIED_FOR_THE_3)
    observation, info = (each["player_0"] for each in shown) if shown else env.last()[::4]
    assert observation == AFTER_THE_TIE and info["bids"] == [2, 2] and info["action_mask"].tolist() == [1, 0, 1]
    assert "round 2" in env.render().lower()
    for actions in ({"player_0": 2, "player_1": 0}, {"player_0": 0, "player_1": 2}):
        steps = [env.step(each) for each in ([actions] if shown else actions.values())]
    assert (steps[0][1] if shown else env.rewards) == {"player_0": 1, "player_1": -1}


def test_the_gymnasium_env_and_its_opponent_go_on_from_there():
    def asked_with_the_past(positions):
        assert positions.past_bids[0, 0].tolist() == [2, 2]
        return positions.legal * (positions.legal.cumsum(axis=1) == 1)

    asked_with_the_past.depends_on = "history"
    env = gym.make(TACTIC, cards=3, opponent=asked_with_the_past, max_episode_steps=3)
    observation, info = env.reset(options=TIED_FOR_THE_3)
    assert observation == AFTER_THE_TIE and list(info["bids"]) == [2, 2]
    assert [env.step(action)[1:4] for action in (2, 0)] == [(0, False, False), (1, True, False)]
    assert env.reset()[1]["action_mask"].all()


@pytest.mark.parametrize("opponent", ["lowest", "adaptive"])
def test_the_vector_env_deals_whole_games_after_it(opponent):
    envs = gym.make_vec(TACTIC, 2, cards=3, opponent=opponent)
    assert envs.reset(seed=0, options=TIED_FOR_THE_3)[0][1] == AFTER_THE_TIE
    ends = [envs.step(np.array([2, 2]))[2].tolist() for _ in range(6)]
    assert ends == [[ended] * 2 for ended in (False, True, False, False, False, True)]


def test_hidden_bids_stay_hidden():
    env = war_env.parallel_env("tactic", cards=3, hidden_bids=True)
    seen = [env.reset(options={"prizes": [3, 1, 2], "bids": [[1, rival]]}) for rival in (2, 3)]
    np.testing.assert_equal(*([part["player_0"] for part in each] for each in seen))
    assert seen[0][1]["player_0"]["bids"] == [1, 0]


def test_points_that_were_scored_before_the_start_are_not_paid():
    env = gym.make(TACTIC, cards=2, objective="points", opponent="lowest")
    assert env.reset(options={"prizes": [2, 1], "bids": [[2, 1]]})[1]["score"] == 2
    assert env.step(0)[1:3] == (-1, True)


@pytest.mark.parametrize(
    ("bids", "message"),
    [
        ([2, 2], "a list of rounds"),
        ([[1, 2, 3]], "each of the 2 seats"),
        ([[1, 2], [3]], "each of the 2 seats"),
        ("12", "a list of rounds"),
        ([{1, 2}], "a list of rounds"),
        ([[0, 1]], "face values, not actions.*round 1"),
        ([[1, 1], [4, 2]], "round 2"),
        ([[1.5, 1]], "whole number"),
        ([[1, 2], [3, 2]], "player_1 bids card 2 in round 2, but spent it in round 1"),
        ([[1, 1], [2, 2], [3, 3]], "no round to play"),
        (iter(lambda: [1, 1], None), "no round to play"),
    ],
)
def test_impossible_bids_are_refused_and_leave_the_game_as_it_was(bids, message):
    env = war_env.parallel_env("tactic", cards=3)
    env.reset(options=TIED_FOR_THE_3)
    with pytest.raises(WarError, match=message):
        env.reset(options={"bids": bids})
    assert env.state() == AFTER_THE_TIE
