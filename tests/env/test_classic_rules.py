from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import referee
import war_agents
import war_env
from war_env.classic import batch as classic_batch

LIMITS = {"classic": None, "quick": 100, "daily": 1000}
PILE = st.lists(st.integers(2, 7), min_size=1, max_size=9) | st.lists(st.integers(2, 99), min_size=1, max_size=40)


def play(mode, **options):
    env = war_env.parallel_env("classic", mode=mode)
    env.reset(seed=options.pop("seed", None), options=options)
    sizes = []
    while env.agents:
        observations, rewards, ended, cut, infos = env.step(dict.fromkeys(env.agents, 0))
        assert env.observation_space("player_0").contains(observations["player_0"])
        sizes.append([info["cards"] for info in infos.values()])
    assert ended["player_0"] and not cut["player_0"] and infos["player_1"]["battles"] == len(sizes)
    assert rewards["player_0"] == -rewards["player_1"]
    return {1.0: 0, -1.0: 1, 0.0: None}[rewards["player_0"]], infos["player_0"]["cycle"], sizes


def piles_of(games):
    return games.get_state()["rings"][:, :, :26].tolist()


@pytest.mark.parametrize("case", referee.KNOWN["classic_games"], ids=lambda case: case["case"])
def test_known_games(case):
    winner, cycle, sizes = play(case["mode"], piles=case["piles"])
    assert (winner, len(sizes), cycle) == (case["winner"], case["battles"], case["cycle"])


@settings(max_examples=150)
@given(PILE, PILE, st.sampled_from(list(LIMITS)))
def test_any_piles_agree_with_the_referee(first, second, mode):
    assert play(mode, piles=[first, second]) == referee.classic([first, second], LIMITS[mode])


def test_cycles_are_caught_at_their_first_repeat():
    rng, games, cycles = np.random.default_rng(0), war_env.batch("classic", 1), 0
    for _ in range(600):
        deck = (rng.permutation(rng.integers(5, 16)) + 2).tolist()
        piles = [deck[::2], deck[1::2]]
        games.reset(options={"piles": piles})
        _, cycle, sizes = referee.classic(piles)
        assert (games.endings()["battles"][0], games.endings()["cycle"][0]) == (len(sizes), cycle)
        cycles += cycle
    assert cycles > 50


def test_a_batch_agrees_with_the_referee():
    games = war_env.batch("classic", 30, seed=3, mode="quick")
    expected = [referee.classic(piles, 100) for piles in piles_of(games)]
    for battle in range(100):
        step = games.step(np.zeros((30, 2), int))
        for row, (winner, _, sizes) in enumerate(expected):
            if battle < len(sizes):
                assert games.view(row).cards == sizes[battle]
                assert step.done[row] == (battle == len(sizes) - 1)
                assert step.reward[row, 0] == step.done[row] * {0: 1, 1: -1, None: 0}[winner]


def test_the_daily_deal_never_changes(monkeypatch):
    monkeypatch.setattr(classic_batch, "today", lambda: date(2026, 12, 25))
    today, other = piles_of(war_env.batch("classic", 2, mode="daily"))
    assert today == other
    assert today[0][:13] == [5, 10, 14, 14, 11, 11, 11, 12, 13, 12, 2, 3, 7]
    assert sorted(today[0] + today[1]) == sorted(list(range(2, 15)) * 4)
    assert play("daily", seed=1) == play("daily", seed=2, date="2026-12-25") != play("daily", date="2026-12-26")


def test_the_order_of_the_piles_is_not_observed():
    def seen(piles):
        env = war_env.parallel_env("classic")
        return env.reset(options={"piles": piles}), env.step(dict.fromkeys(env.agents, 0))

    np.testing.assert_equal(seen([[9, 2, 3], [4, 5, 6]]), seen([[9, 14, 13], [4, 6, 5]]))


def test_statistics_match_the_published_ones():
    known = referee.KNOWN["classic_statistics"]
    classic, quick = war_agents.simulate("classic", 60_000), war_agents.simulate("quick", 60_000)
    for figure in ("mean_battles", "sd_battles", "median_battles"):
        assert classic[figure] == pytest.approx(known["classic"][figure], abs=4)
    assert sum(classic["wins"]) + classic["draws"] == 60_000 and classic["cycles"] == 0
    assert quick["mean_battles"] == pytest.approx(known["quick"]["mean_battles"], abs=0.3)
    assert quick["draws"] / 60_000 == pytest.approx(known["quick"]["draw_share"], abs=0.004)
    games = war_env.batch("classic", 60_000, seed=0)
    aces, won = (games.get_state()["rings"][:, 0, :26] == 14).sum(axis=1), games.endings()["winner"] == 0
    by_aces = [won[aces == count].mean() for count in range(5)]
    assert by_aces == pytest.approx(known["classic"]["first_seat_wins_by_aces_dealt"], abs=0.02)


@pytest.mark.parametrize("lowest", [0, 1])
def test_a_deal_that_counts_from_0_or_1_plays_as_one_that_counts_from_2(lowest):
    def seen(first_rank):
        games = war_env.batch("classic", 1, mode="quick")
        games.reset(options={"piles": (np.random.default_rng(0).permutation(52) + first_rank).reshape(2, 26)})
        return [games.step([[0, 0]]) for _ in range(26)], games.endings()

    np.testing.assert_equal(seen(lowest), seen(2))
