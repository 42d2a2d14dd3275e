import json

import numpy as np
import pytest
from scipy.optimize import linprog

import war_agents
from war_agents.evaluation.nash_averaging import max_entropy_nash, nash_ranking

CYCLE = np.array([[0.0, 1, -1], [-1, 0, 1], [1, -1, 0]])


def with_copies(margins, places):
    return margins[np.ix_(places, places)]


def test_a_copy_shares_its_weight_and_moves_no_rating():
    scores = 0.5 + with_copies(CYCLE, [0, 1, 2, 2]) / 2
    assert scores[1].mean() > scores[0].mean()
    ranking = nash_ranking("abcd", scores.tolist())
    assert [entry["weight"] for entry in ranking] == pytest.approx([1 / 3, 1 / 3, 1 / 6, 1 / 6], abs=1e-5)
    assert [entry["rating"] for entry in ranking] == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("margins", "mix"),
    [
        (np.zeros((4, 4)), [0.25] * 4),
        ([[0, 0.1, 0.2], [-0.1, 0, 0.9], [-0.2, -0.9, 0]], [1, 0, 0]),
        ([[0, 0.1, -0.2], [-0.1, 0, 0.3], [0.2, -0.3, 0]], [1 / 2, 1 / 3, 1 / 6]),
        # The first two are level, and the third beats any mix with more than a quarter of the second.
        ([[0, 0, 0.1], [0, 0, -0.3], [-0.1, 0.3, 0]], [0.75, 0.25, 0]),
    ],
)
def test_worked_cases(margins, mix):
    assert max_entropy_nash(np.array(margins)) == pytest.approx(mix, abs=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_no_equilibrium_has_more_entropy(seed):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.integers(-1, 2, (7, 7)) if seed % 2 else rng.normal(size=(7, 7)), 1)
    margins = with_copies(upper - upper.T, rng.integers(0, 7, 12)).astype(float)
    mix = max_entropy_nash(margins)
    assert mix.min() >= 0 and mix.sum() == pytest.approx(1) and (margins @ mix).max() < 1e-7
    # Entropy is concave, so it is enough that its gradient points toward no other equilibrium.
    slope = np.log(np.maximum(mix, 1e-300))
    best = linprog(slope, A_ub=margins, b_ub=np.zeros(12), A_eq=np.ones((1, 12)), b_eq=[1])
    assert best.fun > slope @ mix - 1e-4


def test_a_tournament_is_not_won_by_beating_many_copies(cli):
    field = ["nash", "one-up", "match", "match", "match", "lowest"]
    result = json.loads(cli("tournament", *field, "--cards", 5, "--games", 2000, "--json").stdout)
    ratings = {entry["agent"]: entry["rating"] for entry in result["nash_ranking"]}
    assert result["ranking"][0]["agent"] == "one-up"
    assert ratings["nash"] == 0 > ratings["one-up"]
    assert "weight in the mix" in cli("tournament", *field[1:4], "--players", 3, "--games", 10).stdout


def bidding_above_the_prize(step):
    return lambda positions: np.eye(3)[(positions.prize - 1 + step) % 3]


def stake_again(positions):
    return war_agents.load("stake")(positions)


@pytest.mark.parametrize(
    ("field", "copies", "rules"),
    [
        ([bidding_above_the_prize(step) for step in range(3)], [bidding_above_the_prize(0)] * 2, {"cards": 3}),
        (["stake", "random", "one-up", "hoard"], ["Stake", stake_again], {"cards": 5}),
        (["stake", "random", "one-up", "hoard"], ["stake", stake_again], {"cards": 4, "players": 3}),
    ],
)
def test_copies_in_a_tournament_change_no_rating(field, copies, rules):
    def ranking(agents):
        named = [lambda positions, agent=agent: war_agents.load(agent)(positions) for agent in agents]
        for place, agent in enumerate(named):
            agent.name = str(place)
        entries = war_agents.tournament(named, 200, **rules)["nash_ranking"]
        return np.array([(e["rating"], e["weight"]) for e in sorted(entries, key=lambda entry: entry["agent"])])

    alone, crowded = ranking(field), ranking([*field, *copies])
    shared = [*alone[0] / [1, 3]]
    assert crowded == pytest.approx(np.array([shared, *alone[1:], shared, shared]), abs=2e-6)
