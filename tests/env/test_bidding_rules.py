import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import war_env
from any_rules import rules_without
from referee import EVERY_SEAT_COUNT, KNOWN, Bidding

RULES = rules_without("prize_order", "hidden_bids")


def referee_for(rules, prizes):
    return Bidding(rules["players"], prizes, rules["ties"], rules["objective"])


def close_bids(rng, rules, shape):
    """Bids from a narrow range, so that ties and spent cards are common."""
    return (rng.integers(rules["cards"]) + rng.integers(0, 3, shape)) % rules["cards"]


@pytest.mark.parametrize("case", KNOWN["bidding_games"], ids=lambda case: case["case"])
def test_known_games(case):
    env = war_env.parallel_env(case["game"], players=len(case["scores"]), cards=len(case["prizes"]), ties=case["ties"])
    env.reset(options={"prizes": case["prizes"]})
    for bids in case["bids"]:
        _, rewards, _, _, infos = env.step({agent: bid - 1 for agent, bid in zip(env.agents, bids, strict=True)})
        assert infos["player_1"]["bids"] == bids
    assert env.agents == []
    assert [info["score"] for info in infos.values()] == case["scores"]
    assert list(rewards.values()) == pytest.approx(case["rewards"], abs=1e-6)


@EVERY_SEAT_COUNT
@settings(max_examples=30)
@given(RULES, st.integers(0, 2**32))
def test_one_env_agrees_with_the_referee(players, rules, seed):
    rules |= {"players": players}
    rng = np.random.default_rng(seed)
    prizes = rng.permutation(war_env.Spec.of(rules["game"], cards=rules["cards"]).prizes).tolist()
    env, referee = war_env.parallel_env(**rules), referee_for(rules, prizes)
    observations, infos = env.reset(options={"prizes": prizes})
    assert infos["player_0"]["bids"] == [0] * rules["players"]
    while True:
        for seat, agent in enumerate(env.possible_agents):
            seen = observations[agent]
            assert env.observation_space(agent).contains(seen)
            np.testing.assert_allclose(seen["observation"], referee.observation(seat, rules["history"]), atol=1e-6)
            assert (np.flatnonzero(seen["action_mask"]) + 1).tolist() == referee.hands[seat]
            assert infos[agent]["score"] == referee.scores[seat]
        if referee.over:
            break
        actions = close_bids(rng, rules, rules["players"])
        expected = referee.play((actions + 1).tolist())
        observations, rewards, ended, cut, infos = env.step(dict(zip(env.agents, actions, strict=True)))
        assert list(rewards.values()) == pytest.approx(expected)
        assert set(ended.values()) == {referee.over} and set(cut.values()) == {False}
        assert [info["illegal_bid"] for info in infos.values()] == (actions + 1 != referee.past[-1]).tolist()


@settings(max_examples=60)
@given(RULES, st.integers(0, 2**32), st.sampled_from(["next_step", "same_step"]))
def test_a_batch_agrees_with_the_referee_over_two_episodes(rules, seed, autoreset):
    rng, games = (np.random.default_rng(seed), war_env.batch(games=4, seed=seed, autoreset=autoreset, **rules))
    observation = games.observe()[0]
    for _ in range(2):
        referees = [referee_for(rules, order[: rules["cards"]].tolist()) for order in games.get_state()["order"]]
        for _ in range(rules["cards"]):
            for seat in range(rules["players"]):
                expected = [referee.observation(seat, rules["history"]) for referee in referees]
                np.testing.assert_allclose(observation[:, seat], expected, atol=1e-6)
                given_to_agents = games.positions(seat, history=True).observation(rules["history"])
                np.testing.assert_array_equal(given_to_agents, observation[:, seat])
            actions = close_bids(rng, rules, (4, rules["players"]))
            rewards = [referee.play((row + 1).tolist()) for referee, row in zip(referees, actions, strict=True)]
            step = games.step(actions)
            observation = step.observation
            np.testing.assert_allclose(step.reward, rewards, atol=1e-9)
            assert step.done.tolist() == [referee.over for referee in referees]
        if autoreset == "next_step":
            assert games.scores.tolist() == [referee.scores for referee in referees]
            step = games.step(actions + 99)
            observation = step.observation
            assert not step.done.any() and not step.reward.any()


@pytest.mark.parametrize("players", [2, 3, 4])
def test_discard_scores_equal_openspiel(players):
    rng, cards = np.random.default_rng(players), 7
    game = pyspiel.load_game("goofspiel", {"num_cards": cards, "players": players, "returns_type": "total_points"})
    env = war_env.parallel_env("tactic", players=players, cards=cards, ties="discard")
    for _ in range(100):
        prizes, *hands = (rng.permutation(cards).tolist() for _ in range(players + 1))
        env.reset(options={"prizes": [prize + 1 for prize in prizes]})
        state = game.new_initial_state()
        for prize, *bids in zip(prizes, *hands, strict=True):
            infos = env.step(dict(zip(env.agents, bids, strict=True)))[4]
            if not state.is_terminal():  # OpenSpiel plays the last round by itself.
                state.apply_action(prize)
                state.apply_actions(bids)
        assert [info["score"] for info in infos.values()] == state.returns()


def test_the_hidden_order_of_prizes_leaks_nowhere():
    def everything_public(prizes):
        games = war_env.batch("tactic", 1, seed=0, cards=6, players=3, history=True)
        games.reset(options={"prizes": prizes})
        games.step([[0, 1, 2]])
        step, positions = games.step([[3, 3, 3]]), games.positions(1, history=True)
        return [*step, *vars(positions).values(), games.infos(0), games.view()]

    np.testing.assert_equal(everything_public([4, 1, 6, 2, 3, 5]), everything_public([4, 1, 6, 5, 2, 3]))
    with pytest.raises(AssertionError):
        np.testing.assert_equal(everything_public([4, 1, 6, 2, 3, 5]), everything_public([4, 1, 5, 6, 2, 3]))


def test_every_order_of_prizes_is_equally_likely():
    orders = war_env.batch("tactic", 48_000, seed=1, cards=4).get_state()["order"][:, :4]
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert ((counts - 2000) ** 2 / 2000).sum() < 50  # chi-squared with 23 degrees of freedom, p = 0.001
