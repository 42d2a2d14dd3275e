"""`TextWar-v0`."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

import war_agents
from war_env import WarError

TEXT = "war_env/TextWar-v0"


@pytest.mark.parametrize("options", [{"cards": 4}, {"game": "blitz", "players": 3}, {"cards": 4, "reward": "cost"}])
def test_it_passes_gymnasiums_checker(options):
    check_env(gym.make(TEXT, **options).unwrapped)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"players": 3, "opponent": ["stake", "random"], "objective": "points", "ties": "discard"},
        {"cards": 4, "hidden_bids": True, "prize_order": "ascending", "opponent": "nash"},
        {"cards": 13, "players": 8},
    ],
)
def test_the_same_seed_and_bids_give_the_game_of_tactic_war(options):
    text, numbers = gym.make(TEXT, **options), gym.make("war_env/TacticWar-v0", **options)
    for seed in (3, None):
        prompt, _ = text.reset(seed=seed)
        observation, _ = numbers.reset(seed=seed)
        for card in np.random.default_rng(0).permutation(numbers.action_space.n).tolist():
            position = text.unwrapped.positions()
            assert [prompt] == war_agents.prompts(position) and prompt in text.observation_space
            np.testing.assert_array_equal(position.observation()[0], observation)
            prompt, *result, info = text.step(f"I bid [{card + 1}].")
            observation, *expected, expected_info = numbers.step(card)
            assert result == expected and (info["bid"], info["invalid_reply"]) == (card + 1, False)
            np.testing.assert_array_equal(info["bids"], expected_info["bids"])
        assert result[1] and "The game is over" in prompt


@settings(max_examples=40, deadline=None)
@given(
    st.fixed_dictionaries(
        {
            "reward": st.sampled_from(["outcome", "cost"]),
            "objective": st.sampled_from(["win", "points"]),
            "hidden_bids": st.booleans(),
        }
    ),
    st.integers(0, 99),
    st.permutations([1, 2, 3, 4]),
    st.integers(0, 3),
    st.none() | st.text().filter(lambda reply: war_agents.parse_bid(reply, 4) is None),
)
def test_no_invalid_reply_beats_a_legal_one(options, seed, bids, rounds, invalid):
    """Neither in its own step, nor over the rest of the game."""
    env = gym.make(TEXT, cards=4, **options).unwrapped
    env.reset(seed=seed)
    for card in bids[:rounds]:
        env.step(str(card))

    def rewards(first):
        twin = copy.deepcopy(env)
        steps = [twin.step(first)]
        while not steps[-1][2]:
            steps.append(twin.step(str(steps[-1][4]["action_mask"].argmax() + 1)))
        return [step[1] for step in steps]

    legal = {card: rewards(str(card)) for card in sorted(bids[rounds:])}
    penalty = 4 if options["objective"] == "win" else 40
    for reply in [invalid, *(f"[{spent}]" for spent in bids[:rounds])]:
        first, *rest = rewards(reply)
        assert [first + penalty, *rest] == pytest.approx(legal[min(legal)])
        assert all(first < other[0] and first + sum(rest) < sum(other) for other in legal.values())


def test_info_has_the_bid_that_was_read_and_the_cost_of_the_card_that_was_played():
    env = gym.make(TEXT, cards=4, reward="cost", prize_order="descending")
    env.reset(seed=0)
    for reply, read, played in (("[3]", 3, 3), ("[3]", 3, 1), ("x" * 1_000_000, 0, 2)):
        cost = war_agents.bid_costs(env.unwrapped.positions())[0, played - 1]
        _, reward, _, _, info = env.step(reply)
        assert (info["bid"], info["invalid_reply"], info["cost"]) == (read, read != played, cost)
        assert reward == -cost - 4 * (read != played) and info["bids"][0] == played


def test_the_outcome_starts_no_long_solve(tmp_path, monkeypatch):
    monkeypatch.setenv("WAR_CACHE_DIR", str(tmp_path))
    env = gym.make(TEXT)
    env.reset(seed=0)
    assert "cost" not in env.step("[1]")[4] and not list(tmp_path.iterdir())


def test_it_is_vectorised():
    envs = gym.make_vec(TEXT, 2, cards=3)
    prompts, _ = envs.reset(seed=0)
    _, rewards, _, _, infos = envs.step(("[2]", "No idea."))
    assert len(prompts) == 2 and rewards.tolist() == [0, -4] and infos["bid"].tolist() == [2, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reward": "cost", "players": 3}, "only with 2 players"),
        ({"reward": "cost", "hidden_bids": True}, "out of reach"),
        ({"reward": "costs"}, "outcome"),
        ({"game": "classic"}, "no bids"),
        ({"illegal": "raise"}, "don't apply"),
        ({"rewards": "cost"}, "reward"),
    ],
)
def test_wrong_options_are_refused_at_once(options, message):
    with pytest.raises(WarError, match=message):
        gym.make(TEXT, **options)


@pytest.mark.parametrize("reply", [3, b"[3]", ["[3]"]])
def test_a_reply_that_is_no_text_is_refused_and_the_game_goes_on(reply):
    env = gym.make(TEXT, cards=3).unwrapped
    prompt, _ = env.reset(seed=0)
    with pytest.raises(WarError, match="the text of a reply"):
        env.step(reply)
    assert war_agents.prompts(env.positions()) == [prompt]
