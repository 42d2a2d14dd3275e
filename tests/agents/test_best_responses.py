"""Exact best responses with three or more seats, and to agents that read the history."""

import importlib
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability

import war_agents
from recursion import gain_against_copies
from referee import KNOWN
from war_agents.evaluation import exploitability as analysis
from war_agents.solvers.best_response import exact_response
from war_agents.solvers.costs import Cost
from war_env import Spec, WarError

RULE_NAMES = ("game", "players", "cards", "ties", "objective", "prize_order", "hidden_bids")


def _by_mood(positions, mood):
    weights = (1.1 + np.sin(mood[:, None] * np.arange(1, positions.spec.cards + 1))) * positions.legal
    return weights / weights.sum(axis=1, keepdims=True)


def quirky(positions):
    """A mix that depends on everything in a position, and on which rival has what."""
    seats = 2 + np.arange(positions.spec.players) ** 2
    table = positions.deck + 11 * positions.prize + positions.carry
    return _by_mood(positions, (3 * positions.scores + positions.hands) @ seats + table)


def brooding(positions):
    """A mix that depends on the order of everything that has happened."""
    turns = 1 + np.arange(positions.spec.cards) ** 2
    seats = 2 + np.arange(positions.spec.players) ** 2
    return _by_mood(positions, (positions.past_bids @ seats + 5 * positions.past_prizes) @ turns + positions.prize)


brooding.depends_on = "history"


def _cases(name):
    """All but four-seat Blitz with six cards, which takes minutes. `benchmarks/reach.py` checks that one."""
    cases = []
    for case in KNOWN[name]:
        size = case["players"] * case["cards"]
        if size <= 20:
            cases.append(pytest.param(case, marks=pytest.mark.slow if size > 12 else ()))
    return cases


@pytest.mark.parametrize("case", _cases("crowded_exploitability") + _cases("open_spiel_exploitability"))
def test_known_exploitability(case):
    result = war_agents.exploit(case["agent"], **{key: case[key] for key in RULE_NAMES if key in case})
    assert result["exact"] and round(result["exploitability"], 6) == case["value"]


@pytest.mark.parametrize(
    ("exact", "figure", "refusal"),
    [(True, 0.0885973, None), (True, 0.088598, "the known answer is 0.088597"), (False, 0.088597, "lower bound")],
)
def test_the_benchmark_records_only_after_the_known_answer(exact, figure, refusal, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    reach = importlib.import_module("reach")
    recorded = []
    monkeypatch.setattr(reach, "in_new_process", lambda code: {"result": {"exact": exact, "exploitability": figure}})
    monkeypatch.setattr(reach, "report", lambda table, rows, timed: recorded.append(table))
    if refusal:
        with pytest.raises(SystemExit, match=refusal):
            reach.main()
        assert not recorded
    else:
        reach.main()
        assert recorded == ["reach"]


@pytest.mark.parametrize(
    ("ties", "objective"),
    [
        ("carry", "win"),
        ("discard", "points"),
        *(pytest.param(*rules, marks=pytest.mark.slow) for rules in [("carry", "points"), ("discard", "win")]),
    ],
)
@pytest.mark.parametrize(
    ("game", "players", "cards", "agent"),
    [
        ("tactic", 3, 3, quirky),
        ("tactic", 3, 3, brooding),
        ("tactic", 2, 4, brooding),
        ("tactic", 3, 4, "stake"),
        ("tactic", 5, 2, quirky),
        ("blitz", 3, 4, quirky),
        ("blitz", 4, 3, quirky),
        ("blitz", 4, 3, brooding),
    ],
)
def test_equal_to_a_plain_recursion(game, players, cards, agent, ties, objective):
    spec = Spec.of(game, players=players, cards=cards, ties=ties, objective=objective)
    agent = war_agents.load(agent)
    result = war_agents.exploit(agent, **spec.options)
    assert result["exact"] and result["exploitability"] == pytest.approx(gain_against_copies(spec, agent), abs=1e-6)


def test_equal_to_openspiels_nash_conv():
    options = {"num_cards": 3, "players": 3, "returns_type": "point_difference"}
    game = pyspiel.convert_to_turn_based(pyspiel.load_game("goofspiel", options))
    theirs = exploitability.nash_conv(game, policy.UniformRandomPolicy(game))
    ours = war_agents.exploit("random", players=3, cards=3, ties="discard", objective="points")
    assert ours["nash_conv"] == pytest.approx(theirs * 3 / 2, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("stake", {"game": "blitz", "players": 3, "cards": 5}),
        (f"{__name__}:quirky", {"players": 4, "cards": 3, "objective": "points"}),
        (f"{__name__}:brooding", {"cards": 4}),
        (f"{__name__}:brooding", {"game": "blitz", "players": 3, "cards": 4}),
    ],
)
def test_the_counter_earns_the_figure(name, rules):
    exact = war_agents.exploit(name, **rules)["exploitability"]
    played = war_agents.evaluate(f"counter:{name}", name, 100_000, **rules)["results"][0]
    low, high = played["return_interval"]
    assert low > 0.05 and abs(played["mean_return"] - exact) < high - low


def test_the_walk_asks_once_for_each_history_in_large_batches():
    asked = Counter()
    batches = []

    def watched(positions):
        batches.append(len(positions))
        past = positions.past_bids.reshape(len(positions), -1)
        asked.update(map(bytes, np.column_stack([positions.prize, positions.past_prizes, past])))
        return brooding(positions)

    watched.depends_on = "history"
    exact_response(watched, Spec.of("tactic", cards=4))._compute("Walking")
    assert batches == [4 * 3 * 2 * 12**2, 4 * 3 * 4**2, 4] and set(asked.values()) == {1}


@pytest.mark.parametrize("rules", [{"players": 3, "cards": 3}, {"cards": 3}])
def test_an_exact_result_keeps_the_keys_of_a_bound(rules):
    result = war_agents.exploit(brooding, **rules)
    figure = result["exploitability"]
    assert result["interval"] == result["return_interval"] == [figure, figure] and result["mean_return"] == figure
    assert (result["games"], result["steps"], result["nash_conv"]) == (0, 0, rules.get("players", 2) * figure)


@pytest.fixture
def untrained_exploiter(monkeypatch):
    monkeypatch.setattr(analysis, "_EXPLOITER", f"{__name__}:no_training")


def no_training(target, spec, steps, seed, quick):
    return war_agents.load("stake"), 1


@pytest.mark.parametrize(
    ("flags", "method", "games"),
    [
        (["--ppo"], "ppo", 50),
        (["--ppo", "--steps", 1], "ppo", 50),
        (["--quick"], "last rounds", 51),  # whole tables of three
        (["--cards", 10, "--budget", 99], "fitted", 50),
        (["--players", 8, "--budget", 99], "fitted", 50),
    ],
)
def test_a_bound_is_given_when_asked_for_or_out_of_reach(flags, method, games, cli, untrained_exploiter, small_budget):
    printed = cli("exploit", "random", "--players", 3, "--cards", 4, "--games", 50, "--json", *flags)
    result = json.loads(printed.stdout)
    assert (result["exact"], result["method"], result["games"]) == (False, method, games)
    assert ("No exact figure is in reach" in printed.stderr) == (flags[0] in ("--cards", "--players"))


@pytest.mark.slow
def test_eight_seats_get_the_default_choice_of_responses(small_budget):
    result = war_agents.exploit("highest", players=8, cards=4, games=64)
    assert not result["exact"] and result["method"] in ("fitted", "last rounds") and result["exploitability"] > 0.5


def test_an_agent_that_is_no_function_gets_no_exact_figure(small_budget):
    def samples_by_itself(positions, rng=np.random.default_rng(0)):  # noqa: B008
        return np.eye(4)[(positions.legal * rng.random(positions.legal.shape)).argmax(axis=1)]

    def claims_order(positions):
        return quirky(positions)

    claims_order.depends_on = "order"
    assert not war_agents.exploit(samples_by_itself, game="blitz", players=3, cards=4, games=50)["exact"]
    with pytest.raises(WarError, match='Declare "position"'):
        war_agents.exploit(claims_order, game="blitz", players=3, cards=4)


def test_weak_spots_show_every_rival(cli):
    (spot, *_) = war_agents.exploit("highest", game="blitz", players=3, cards=2)["weak_spots"]
    # All three bid their 2, and then their 1, and share the win. A 1 takes the first point, and the 2 the second.
    assert (spot["opponent_hands"], spot["scores"], spot["reply"]) == ([[1, 2], [1, 2]], [0, 0, 0], 1)
    assert (spot["frequency"], spot["loss"]) == (1, 1)
    printed = cli("exploit", "highest", "--game", "blitz", "--players", 3, "--cards", 2).stdout
    assert (
        "Hand 1,2 against 1,2 and 1,2" in printed and "NashConv: 3.000000" in printed and "counter:highest" in printed
    )


@pytest.mark.parametrize(
    ("agent", "rules", "cost"),
    [
        ("random", {"game": "blitz"}, Cost.INSTANT),
        ("random", {"cards": 7}, Cost.SECONDS),
        ("random", {}, Cost.MINUTES),
        ("match", {}, None),
        ("random", {"cards": 4, "players": 3}, Cost.INSTANT),
        ("random", {"game": "blitz", "players": 4}, Cost.MINUTES),
        ("random", {"players": 3}, None),
        (brooding, {"cards": 6}, Cost.MINUTES),
        (brooding, {"cards": 7}, None),
        ("random", {"cards": 4, "hidden_bids": True}, Cost.INSTANT),
        ("random", {"cards": 8, "hidden_bids": True, "prize_order": "descending"}, Cost.MINUTES),
        ("random", {"cards": 7, "hidden_bids": True}, None),
    ],
)
def test_every_engine_knows_its_cost_beforehand(agent, rules, cost, monkeypatch):
    monkeypatch.setattr("war_agents.solvers.costs.memory", lambda: 16e9)
    agent = war_agents.load(agent)
    spec = Spec.of(**rules)
    assert getattr(exact_response(agent, spec), "cost", None) == cost
    assert bool(exact_response(agent, spec, Cost.INSTANT)) == (cost == Cost.INSTANT)
