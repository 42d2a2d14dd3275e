"""The equilibrium for two seats with hidden bids."""

import json

import numpy as np
import pyspiel
import pytest

import war_agents
import war_env
from recursion import gain_with_hidden_bids
from war_agents.solvers.best_response import exact_response
from war_agents.solvers.hidden_bids.solution import hidden_solution
from war_env import Spec, WarError


@pytest.mark.parametrize(
    ("game", "cards", "ties", "objective", "prize_order"),
    [
        ("tactic", 2, "carry", "win", "shuffled"),
        ("tactic", 3, "carry", "points", "shuffled"),
        ("tactic", 4, "carry", "win", "ascending"),
        ("tactic", 4, "discard", "win", "descending"),
        ("tactic", 4, "discard", "points", "descending"),
        ("blitz", 4, "carry", "win", "shuffled"),
    ],
)
def test_it_states_what_a_plain_recursion_wins_from_it(game, cards, ties, objective, prize_order):
    spec = Spec.of(game, cards=cards, ties=ties, objective=objective, prize_order=prize_order, hidden_bids=True)
    stated = war_agents.solve(**spec.options)["exploitability"]
    assert stated < 1e-4
    assert stated == pytest.approx(gain_with_hidden_bids(spec, war_agents.load("nash")), abs=1e-9)
    assert stated == pytest.approx(war_agents.exploit("nash", **spec.options)["exploitability"], abs=1e-9)


def as_open_spiel_policy(agent, spec, game):
    """The agent in both seats of OpenSpiel's turn-based Goofspiel."""
    pure = war_env.functional(spec)
    table = {}

    def visit(state, prizes, actions):
        if state.is_terminal():
            return
        if state.is_chance_node():
            for action in state.legal_actions():
                visit(state.child(action), [*prizes, action + 1], actions)
            return
        name = state.information_state_string()
        if name not in table:
            to_come = sorted(set(spec.prizes) - set(prizes), reverse=True)
            ours = pure.start(np.array([[*prizes, *to_come]]))
            for pair in zip(actions[::2], actions[1::2], strict=False):
                ours, _ = pure.step(ours, np.array([pair]))
            mix = agent(pure.positions(ours, state.current_player()))[0]
            table[name] = [(action, mix[action]) for action in state.legal_actions()]
        for action in state.legal_actions():
            visit(state.child(action), prizes, [*actions, action])

    visit(game.new_initial_state(), [], [])
    return pyspiel.TabularPolicy(table)


@pytest.mark.parametrize(
    ("cards", "order"),
    [
        (4, "descending"),
        pytest.param(5, "descending", marks=pytest.mark.slow),
        pytest.param(4, "random", marks=pytest.mark.slow),
    ],
)
def test_openspiel_finds_the_same_exploitability(cards, order):
    prize_order = "shuffled" if order == "random" else order
    spec = Spec.of(cards=cards, ties="discard", prize_order=prize_order, hidden_bids=True)
    game = pyspiel.load_game_as_turn_based("goofspiel", {"num_cards": cards, "imp_info": True, "points_order": order})
    theirs = pyspiel.exploitability(game, as_open_spiel_policy(war_agents.load("nash"), spec, game))
    assert theirs == pytest.approx(war_agents.solve(**spec.options)["exploitability"], abs=1e-9)


def test_where_its_own_bids_never_lead_it_plays_a_best_response_to_itself():
    spec = Spec.of(cards=5, ties="discard", prize_order="descending", hidden_bids=True)
    solution = hidden_solution(spec)
    response = exact_response(solution, spec)
    response.solve()
    states = 0
    for mixes, plans, values in zip(solution.mixes, response.plans, response.values, strict=True):
        is_off_its_path = ~plans.any(axis=1)
        losses = values.max(axis=1) - (mixes * values).sum(axis=1)
        assert losses[is_off_its_path].max(initial=0) < 1e-6
        states += (is_off_its_path & (np.ptp(values, axis=1) > 0.01)).sum()
    assert states > 10


def test_a_match_against_it_has_a_cost_and_nobody_beats_it():
    for name in ("stake", "random"):
        exact, sampled = (
            war_agents.evaluate(name, "nash", exact=exact, cards=4, hidden_bids=True)["results"][0]
            for exact in (True, False)
        )
        assert exact["mean_return"] < 1e-4
        assert sampled["cost_interval"][0] < exact["cost"] < sampled["cost_interval"][1]


def test_the_command_gives_the_opening_and_the_exploitability(cli):
    flags = "solve", "--cards", 4, "--ties", "discard", "--prize-order", "descending", "--hidden-bids"
    shown = cli(*flags).stdout
    assert "exact" in shown and "an opponent who knows its policy gets 50.0% of the wins" in shown
    assert sum(json.loads(cli(*flags, "--json").stdout)["opening"]["4"]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cards": 7}, "out of reach.*fewer --cards"),
        ({"cards": 9, "prize_order": "descending"}, "out of reach.*fewer --cards"),
        ({"cards": 3, "players": 3}, "covers 2 players, not 3.*self-play"),
        ({"cards": 3, "hand": [1, 2], "opponent_hand": [1, 2]}, "needs 2 players and open bids"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(WarError, match=message):
        war_agents.solve(hidden_bids=True, **options)
