"""Equilibria for three or more seats, and the rounds that they are built from."""

import numpy as np
import pytest

import war_agents
import war_env
from recursion import gain_against_copies
from war_agents.networks import tensor_file
from war_agents.solvers.one_round.normal_form import solve_rounds
from war_agents.solvers.one_round.payoffs import after_bids, against_mixes
from war_agents.solvers.one_round.sampled_payoffs import DRAWS, drawn_ranks, sampled_bid_values
from war_env import Spec, WarError


@pytest.mark.parametrize(("players", "size", "levels"), [(3, 2, 2), (3, 4, 3), (3, 6, 1000), (4, 3, 2), (4, 4, 1000)])
def test_a_solved_round_leaves_no_regret(players, size, levels):
    """Games with few different payoffs are degenerate, as the last rounds are."""
    payoffs = np.random.default_rng(0).integers(levels, size=(100, size**players, players)) / (levels - 1)
    mixes = solve_rounds(payoffs, np.tile(np.arange(players), (100, 1)), size)
    np.testing.assert_allclose(mixes.sum(axis=2), 1)
    axes = "abcd"[:players]
    for seat in range(players):
        others = [other for other in range(players) if other != seat]
        formula = f"n{axes}," + ",".join(f"n{axes[other]}" for other in others) + f"->n{axes[seat]}"
        own = payoffs[..., seat].reshape(100, *[size] * players)
        values = np.einsum(formula, own, *(mixes[:, other] for other in others))
        assert (values.max(axis=1) - (values * mixes[:, seat]).sum(axis=1)).max() < 2e-5


@pytest.mark.parametrize("objective", ["win", "points"])
@pytest.mark.parametrize("ties", ["carry", "discard"])
@pytest.mark.parametrize(
    ("game", "players", "cards"), [("tactic", 3, 4), ("blitz", 3, 5), ("blitz", 4, 4), ("tactic", 5, 2)]
)
def test_the_stated_exploitability_is_that_of_nash(game, players, cards, ties, objective):
    rules = {"game": game, "players": players, "cards": cards, "ties": ties, "objective": objective}
    stated = war_agents.solve(**rules)
    measured = war_agents.exploit("nash", **rules)
    assert measured["exact"] and measured["exploitability"] < 2e-4
    assert stated["nash_conv"] == pytest.approx(measured["nash_conv"], abs=1e-6)


@pytest.mark.parametrize(("game", "players"), [("tactic", 3), ("blitz", 4)])
def test_a_plain_recursion_finds_no_gain_against_nash(game, players):
    assert abs(gain_against_copies(Spec.of(game, players=players, cards=3), war_agents.load("nash"))) < 1e-4


def test_the_command_states_the_proof_and_draws_the_opening(cli, tmp_path):
    printed = cli("solve", "--players", 3, "--cards", 4, "--plot", "opening.png").stdout
    assert "Exploitability: 0.0000" in printed and "only among copies" in printed
    assert (tmp_path / "opening.png").read_bytes().startswith(b"\x89PNG")


def test_what_has_no_answer_is_refused():
    with pytest.raises(WarError, match="one position needs 2 players"):
        war_agents.solve(players=3, cards=3, hand=[1, 2], opponent_hand=[1, 3])
    for rules in ({"players": 3}, {"players": 8, "cards": 13}, {"game": "blitz", "players": 5}):
        with pytest.raises(WarError, match=r"out of reach.*nash-policy"):
            war_agents.solve(**rules)


def test_a_saved_table_plays_like_nash_and_is_checked_when_read(tmp_path):
    war_agents.save("nash", tmp_path / "table", players=3, cards=4)
    assert war_agents.exploit(tmp_path / "table")["exploitability"] < 1e-4
    header, tensors, _ = tensor_file.read(tmp_path / "table", 4)
    for key, tensor in (("keys.3", tensors["keys.3"][::-1].copy()), ("mixes.2", 0 * tensors["mixes.2"])):
        tensor_file.write(tmp_path / "odd", header, tensors | {key: tensor})
        with pytest.raises(WarError, match=f"damaged: the tensor {key}"):
            war_agents.load(tmp_path / "odd")


@pytest.mark.parametrize("objective", ["win", "points"])
def test_sampled_bid_values_are_unbiased(objective):
    def values(standings):
        return np.sin(standings.hands @ [1, 2, 3] + standings.carry) / 4 + standings.scores @ [0.2, -0.1, -0.05]

    rng = np.random.default_rng(0)
    games = war_env.batch("tactic", 1, seed=0, players=3, cards=5, objective=objective)
    games.step([[1, 1, 4]])
    position = games.positions(0)
    mixes = rng.dirichlet(np.ones(4), (1, 3))
    following, rewards = after_bids(position)
    (exact,) = against_mixes(rewards + values(following).reshape(rewards.shape), [mixes[:, 1], mixes[:, 2]])
    rows = np.zeros(40_000, int)
    estimates = sampled_bid_values(position[rows], drawn_ranks(mixes[rows], rng.random((len(rows), DRAWS, 3))), values)
    errors = estimates.std(axis=0) / np.sqrt(len(rows))
    assert (abs(estimates.mean(axis=0) - exact) < 4 * errors).all() and errors.max() < 0.005
