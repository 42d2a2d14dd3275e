"""OpenSpiel's policies as agents, whose exploitability must be the one that OpenSpiel finds."""

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy as policies
from open_spiel.python.algorithms import exploitability
from open_spiel.python.algorithms.policy_aggregator import PolicyAggregator

import war_agents
import war_env
from war_env import Spec, WarError

ORDERS = {"descending": "descending", "ascending": "ascending", "shuffled": "random"}


def goofspiel(**options):
    return pyspiel.load_game_as_turn_based("goofspiel", {"num_cards": 4} | options)


def uneven(game):
    policy = policies.TabularPolicy(game)
    weights = np.random.default_rng(0).random(policy.legal_actions_mask.shape) ** 3 * policy.legal_actions_mask
    policy.action_probability_array = weights / weights.sum(axis=1, keepdims=True)
    return policy


def mean_over_players(policy, **rules):
    results = [war_agents.exploit(war_agents.from_open_spiel(policy, player), **rules) for player in (0, 1)]
    assert all(result["exact"] for result in results)
    return np.mean([result["exploitability"] for result in results])


@pytest.mark.parametrize("hidden", [True, False])
@pytest.mark.parametrize("order", ["descending", "ascending", pytest.param("shuffled", marks=pytest.mark.slow)])
def test_equal_to_openspiel(order, hidden):
    game = goofspiel(imp_info=hidden, points_order=ORDERS[order])
    policy = uneven(game)
    theirs = pyspiel.exploitability(game, policies.python_policy_to_pyspiel_policy(policy))
    assert mean_over_players(policy) == pytest.approx(theirs, abs=1e-6)
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(8):
        solver.evaluate_and_update_policy()
    ours = mean_over_players(solver.average_policy(), cards=4, ties="discard", hidden_bids=hidden, prize_order=order)
    assert ours == pytest.approx(pyspiel.exploitability(game, solver.average_policy()), abs=1e-6) and ours < theirs


def test_a_mixture_is_equal_to_openspiels_aggregator():
    game, rng, tables, weights = (
        goofspiel(imp_info=True, points_order="descending"),
        np.random.default_rng(0),
        [],
        [0.6, 0.3, 0.1],
    )
    for _ in weights:
        tables.append(table := policies.TabularPolicy(game))
        chances = rng.random(table.legal_actions_mask.shape) ** 4 * table.legal_actions_mask
        table.action_probability_array = chances / chances.sum(axis=1, keepdims=True)
    theirs = PolicyAggregator(game, epsilon=0).aggregate([0, 1], [tables] * 2, [weights] * 2)
    table = policies.tabular_policy_from_callable(game, theirs.action_probabilities)
    expected = pyspiel.exploitability(game, policies.python_policy_to_pyspiel_policy(table))
    mixtures = [
        war_agents.mixture({war_agents.from_open_spiel(t, seat): w for t, w in zip(tables, weights, strict=True)})
        for seat in (0, 1)
    ]
    assert np.mean([war_agents.exploit(each)["exploitability"] for each in mixtures]) == pytest.approx(
        expected, abs=1e-6
    )


def test_points_differ_by_the_documented_factor():
    game = goofspiel(imp_info=True, points_order="descending", returns_type="point_difference")
    policy = uneven(game)
    theirs = pyspiel.exploitability(game, policies.python_policy_to_pyspiel_policy(policy))
    assert mean_over_players(policy) / 2 == pytest.approx(theirs, abs=1e-6)


@pytest.mark.parametrize("form", [pyspiel.load_game, pyspiel.load_game_as_turn_based])
def test_the_policy_is_shown_its_own_players_state(form):
    class Watcher(policies.UniformRandomPolicy):
        def action_probabilities(self, state, player_id=None):
            shown.add(state.information_state_string(2).partition("P2 hand")[2])
            return super().action_probabilities(state, player_id)

    game, shown = form("goofspiel(num_cards=3,players=3,imp_info=True,points_order=ascending)"), set()
    agent = war_agents.from_open_spiel(Watcher(game), 2)
    assert agent.spec == Spec.of(players=3, cards=3, ties="discard", prize_order="ascending", hidden_bids=True)
    result = war_agents.evaluate(agent, "highest+lowest", 30)
    assert result["results"] == war_agents.evaluate("random", "highest+lowest", 30, **agent.spec.options)["results"]
    assert any("Win sequence: 0 \nPoints: 1 0 0" in state for state in shown)
    assert not any("Win sequence: 1" in state for state in shown)


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("tactic", {"cards": 3}),
        ("tactic", {"cards": 3, "hidden_bids": True, "objective": "points"}),
        ("blitz", {"cards": 4, "hidden_bids": True}),
    ],
)
def test_in_our_game_with_two_seats_the_exploitability_is_ours(game, rules):
    game = war_env.open_spiel_game(game, **rules)
    policy = uneven(game)
    assert mean_over_players(policy) == pytest.approx(exploitability.exploitability(game, policy), abs=1e-6)


class InEverySeat(policies.Policy):
    """It reads the tensor, which is by place at the table. So it plays alike in every seat."""

    def action_probabilities(self, state, player_id=None):
        seen = np.array(state.information_state_tensor())
        weights = {action: 1.1 + np.sin(seen @ np.arange(len(seen)) * (action + 1)) for action in state.legal_actions()}
        return {action: weight / sum(weights.values()) for action, weight in weights.items()}


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("objective", ["win", "points"])
def test_in_our_game_with_three_seats_nash_conv_is_ours(hidden, objective):
    game = war_env.open_spiel_game(players=3, cards=3, prize_order="ascending", hidden_bids=hidden, objective=objective)
    policy = InEverySeat(game, [0, 1, 2])
    theirs = exploitability.nash_conv(game, policy)
    assert war_agents.exploit(war_agents.from_open_spiel(policy, 1))["nash_conv"] == pytest.approx(theirs, abs=1e-6)


@pytest.mark.parametrize("ties", ["carry", "discard"])
def test_a_policy_of_the_cpp_solvers_is_shown_our_game_if_it_knows_that(ties):
    rules = {"cards": 3, "ties": ties, "hidden_bids": True}
    game = war_env.open_spiel_game(**rules)
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(3):
        solver.evaluate_and_update_policy()
    policy = solver.average_policy()
    assert mean_over_players(policy, **rules) == pytest.approx(pyspiel.exploitability(game, policy), abs=1e-6)


def test_refusals():
    def uniform(game):
        return policies.UniformRandomPolicy(pyspiel.load_game(game))

    solver = pyspiel.CFRPlusSolver(goofspiel(num_cards=2))
    for policy, player, rules, message in [
        (solver, 0, {}, "average_policy"),
        (uniform("kuhn_poker"), 0, {}, "Give one for goofspiel"),
        (uniform("goofspiel(num_turns=3)"), 0, {}, "num_turns"),
        (uniform("goofspiel"), 2, {}, "player must be"),
        (uniform("goofspiel"), 0, {"ties": "carry"}, "made for ties=discard"),
        (solver.average_policy(), 0, {}, "ties='discard'"),
        (solver.average_policy(), 0, {"ties": "discard", "cards": 3}, "rules that it was made for"),
    ]:
        with pytest.raises(WarError, match=message):
            war_agents.evaluate(war_agents.from_open_spiel(policy, player), games=2, **rules)


@pytest.mark.parametrize("wrong", [{"hidden_bids": False}, {"prize_order": "shuffled"}, {"cards": 3}, {"players": 3}])
def test_a_policy_that_answers_unknown_states_uniformly_is_refused_under_other_rules(wrong):
    game = goofspiel(imp_info=True, points_order="descending")
    solver = pyspiel.ExternalSamplingMCCFRSolver(game)
    for _ in range(300):
        solver.run_iteration()
    policy, rules = (
        solver.average_policy(),
        {"cards": 4, "ties": "discard", "hidden_bids": True, "prize_order": "descending"},
    )
    assert mean_over_players(policy, **rules) == pytest.approx(pyspiel.exploitability(game, policy), abs=1e-6)
    with pytest.raises(WarError, match="rules that it was made for"):
        war_agents.exploit(war_agents.from_open_spiel(policy), **rules | wrong)


def test_with_three_seats_a_shared_win_makes_the_figures_differ_as_documented():
    game = goofspiel(imp_info=True, points_order="descending", players=3)
    ours = war_agents.exploit("random", cards=4, players=3, ties="discard", hidden_bids=True, prize_order="descending")
    theirs = pyspiel.nash_conv(game, pyspiel.UniformRandomPolicy(game))
    assert (round(theirs, 4), round(ours["nash_conv"], 4)) == (1.4896, 1.4401)


def test_with_open_bids_openspiel_forgets_the_order_of_past_bids_as_documented():
    def after(*bids):
        state = goofspiel(points_order="descending").new_initial_state()
        for action in bids:
            state.apply_action(action)
        return state.information_state_string(0)

    assert after(3, 0, 2, 1) == after(3, 1, 2, 0) != after(3, 0, 1, 2)


@pytest.mark.parametrize("other", [{"ties": "discard"}, {"cards": 2}, {"objective": "points"}])
def test_a_compiled_policy_for_our_game_is_refused_under_other_rules(other):
    rules = {"cards": 3, "prize_order": "ascending"}
    solver = pyspiel.CFRPlusSolver(war_env.open_spiel_game(**rules))
    solver.evaluate_and_update_policy()
    with pytest.raises(WarError, match="Give the rules that it was made for"):
        war_agents.exploit(war_agents.from_open_spiel(solver.average_policy()), **rules | other)
