"""The agents that refine their mixes, and the solver that they use."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import war_agents
import war_env
from war_agents.networks import actor_critic
from war_agents.networks.expert import expert_for
from war_agents.networks.payoff_network import can_still_win
from war_agents.solvers.one_round.payoffs import after_bids, against_mixes, bid_values_by_seat
from war_agents.solvers.one_round.ranks import asked_by_rank
from war_agents.solvers.one_round.regret_matching import matched_mixes
from war_agents.solvers.one_round.standings import before_the_prize, ending_values, is_open, with_each_prize
from war_env.bidding.positions import from_seat, joined, takers_of

SAMPLE = Path(__file__).parents[1] / "samples/refining-v3.safetensors"
HIDDEN = {"cards": 13, "ties": "discard", "prize_order": "descending", "hidden_bids": True}


def solved(payoffs, size, is_twin=None):
    count, _, players = payoffs.shape
    is_twin = np.zeros((count, players), bool) if is_twin is None else np.array([is_twin] * count)
    return matched_mixes(payoffs, np.full((count, players, size), 1 / size), is_twin, 1)


def rounds(games, **rules):
    """The positions of some random games, round by round."""
    batch, random = war_env.batch("tactic", games, seed=0, **rules), war_agents.load("random")
    for _ in range(batch.spec.cards):
        yield batch.positions(0)
        batch.step(np.column_stack([batch.act(random, seat) for seat in range(batch.players)]))


def test_regret_matching_finds_a_known_equilibrium():
    """Rock, paper, scissors, where rock wins double."""
    matrix = np.array([[0, -1, 2], [1, 0, -1], [-2, 1, 0]]) / 2
    mixes, values = solved(np.stack([matrix.ravel(), -matrix.ravel()], axis=1)[None], 3)
    np.testing.assert_allclose(mixes[0], [[0.25, 0.5, 0.25]] * 2, atol=0.01)
    np.testing.assert_allclose(values, 0, atol=0.002)


@pytest.mark.parametrize("players", [3, 4])
def test_regret_matching_leaves_little_regret_and_gives_the_mixes_values(players):
    payoffs = np.random.default_rng(0).dirichlet([1] * players, (200, 4**players))
    mixes, values = solved(payoffs, 4)
    bid_values = bid_values_by_seat(payoffs, mixes)
    np.testing.assert_allclose((bid_values * mixes).sum(axis=2), values, atol=1e-5)
    assert mixes.min() >= 0 and (bid_values.max(axis=2) - values).mean() < 0.004  # Uniform mixes leave over 0.025.


def test_twins_share_a_mix_and_a_seat_with_nothing_at_stake_stays_uniform():
    payoffs = np.random.default_rng(0).random((20, 27, 3)) * [1, 1, 0]
    mixes = solved(payoffs, 3, [False, True, False])[0]
    np.testing.assert_array_equal(mixes[:, 0], mixes[:, 1])
    np.testing.assert_allclose(mixes[:, 2], 1 / 3)
    assert np.ptp(mixes[:, 0]) > 0.9


@pytest.mark.parametrize(
    "rules", [{"players": 3}, pytest.param({"players": 4}, marks=pytest.mark.slow), HIDDEN], ids=str
)
def test_an_experts_mix_does_not_depend_on_its_batch(rules):
    positions = joined(list(rounds(6, **rules)))
    one, another, alone = (replace(expert_for(positions.spec)) for _ in range(3))  # Each remembers nothing yet.
    together, order = one(positions), np.random.default_rng(0).permutation(len(positions))
    np.testing.assert_array_equal(another(positions[order]), together[order])
    np.testing.assert_array_equal(np.vstack([alone(positions[[row]]) for row in order]), together[order])


def test_a_round_is_solved_once_for_all_its_seats_and_the_memory_is_bounded(monkeypatch):
    agent, positions, asked = war_agents.load(SAMPLE), list(rounds(200, cards=5, players=3))[2], []
    seats = [from_seat(positions, seat) for seat in range(3)]
    afresh, solve = [replace(agent)(seat) for seat in seats], agent.refine
    monkeypatch.setattr(agent, "refine", lambda part, inputs: asked.append(len(part)) or solve(part, inputs))
    np.testing.assert_array_equal([agent(seat) for seat in seats], afresh)
    assert len(asked) == 1
    monkeypatch.setattr(actor_critic, "_ROUNDS_KEPT", 10)
    agent(list(rounds(200, cards=5, players=3))[1])
    np.testing.assert_array_equal(agent(positions), afresh[0])
    assert asked[2] == asked[0]


@pytest.mark.parametrize("ties", ["carry", "discard"])
def test_who_can_still_win_is_what_playing_the_round_shows(ties):
    batch = war_env.batch("tactic", 300, seed=0, cards=5, players=3, ties=ties)
    random = war_agents.load("random")
    for _ in range(4):
        by_taker = can_still_win(batch.positions(0))
        bids = np.column_stack([batch.act(random, seat) for seat in range(3)])
        batch.step(bids)
        after = batch.positions(0)
        expected = after.scores + before_the_prize(after).left[:, None] >= after.scores.max(axis=1, keepdims=True)
        takers = takers_of(batch.spec, bids[:, None] + 1)[:, 0]
        np.testing.assert_array_equal(by_taker[np.arange(300), 1 + takers], expected)
    assert not expected[takers < 0].all()


def test_the_rivals_order_does_not_matter():
    agent = war_agents.load(SAMPLE)
    for positions in rounds(50, cards=5, players=3):
        swapped = replace(positions, hands=positions.hands[:, [0, 2, 1]], scores=positions.scores[:, [0, 2, 1]])
        np.testing.assert_array_equal(agent(swapped), agent(positions))


def test_no_bid_gains_in_the_last_three_rounds_of_an_expert():
    """Its real play values them, and no network's estimate does."""
    expert = war_agents.load("expert")

    def bid_values(positions):
        following = after_bids(positions)[0]
        values = ending_values(following)[:, 0]
        if len(rows := np.flatnonzero(np.isnan(values))):
            later = with_each_prize(following[rows])
            values[rows] = (bid_values(later) * asked_by_rank(expert, later)).sum(axis=1).reshape(len(rows), -1).mean(1)
        rivals = [asked_by_rank(expert, from_seat(positions, seat)) for seat in (1, 2)]
        return against_mixes(values.reshape(len(positions), *[rivals[0].shape[1]] * 3), rivals)

    for positions in list(rounds(300, players=3))[7:9]:
        positions = positions[is_open(before_the_prize(positions))]
        values = bid_values(positions)
        assert (values.max(axis=1) - (values * asked_by_rank(expert, positions)).sum(axis=1)).mean() < 0.002
        assert (values.max(axis=1) - values.mean(axis=1)).mean() > 0.05  # what random bids would give up
