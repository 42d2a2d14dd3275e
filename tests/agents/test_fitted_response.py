"""The fitted best response. benchmarks/calibration.py judges it in larger games, with its default budget."""

import json

import numpy as np
import pytest

import war_agents
from odd_agents import brooding, drawing, exactly, moody
from war_agents import exploit
from war_agents.responses.counter import approximate_response
from war_agents.responses.curves import Curve
from war_agents.responses.fitted import FittedResponse
from war_agents.solvers.last_rounds import LastRoundsResponse
from war_env import BiddingBatch, Spec, WarError

DESCENDING = {"hidden_bids": True, "prize_order": "descending"}


def by_faces(positions):
    """It bids by whether its lowest card is odd, which the hands' order doesn't show."""
    is_odd = positions.legal.argmax(axis=1)[:, None] % 2
    return np.where(is_odd, war_agents.load("highest")(positions), war_agents.load("random")(positions))


@pytest.mark.parametrize(
    ("agent", "rules"),
    [
        (by_faces, {"cards": 5, "objective": "points"}),
        (moody, {"cards": 4, "players": 3}),
        (brooding, {"cards": 4, "hidden_bids": True, "objective": "points"}),
        pytest.param("random", {"cards": 5, "players": 3}, marks=pytest.mark.slow),
        pytest.param("stake", {"cards": 4, "players": 4, **DESCENDING}, marks=pytest.mark.slow),
    ],
)
def test_it_finds_most_of_the_exact_figure(agent, rules):
    response = approximate_response(war_agents.load(agent), Spec.of(**rules), budget=8000)
    exact = exploit(agent, **rules)["exploitability"]
    assert 0.9 * exact - 0.01 < exactly(response, agent)["mean_return"] < exact + 1e-6


@pytest.mark.parametrize("rules", [{"cards": 5}, {"cards": 4, "ties": "discard", **DESCENDING}])
def test_an_agent_that_draws_its_card_gets_a_bound_and_never_an_exact_figure(rules):
    found, exact = exploit(drawing, budget=4000, games=16_000, **rules), exploit("random", **rules)["exploitability"]
    assert (found["method"], found["exact"], found["budget"], found["games"]) == ("fitted", False, 4000, 16_000)
    assert 0.85 * exact < found["exploitability"] and found["interval"][0] < exact
    with pytest.raises(WarError, match="draws its own card"):
        exploit(drawing, exact=True, **rules)


@pytest.mark.parametrize(("agent", "hidden"), [("random", False), ("random", True), (drawing, False)])
def test_the_seed_decides_the_figure_and_the_threads_do_not(agent, hidden, monkeypatch):
    def measured(seed, threads):
        monkeypatch.setenv("WAR_THREADS", threads)
        return exploit(agent, fitted=True, budget=700, games=500, seed=seed, players=3, cards=5, hidden_bids=hidden)

    assert measured(1, "1") == measured(1, "3") != measured(2, "1")


def test_a_response_gives_one_bid_for_one_position():
    response = approximate_response(war_agents.load("random"), Spec.of(players=4, cards=7), budget=200)
    (games := BiddingBatch(response.spec, 60, 0)).step(np.arange(240).reshape(60, 4) % 7)
    positions = games.positions(0)
    assert (response(positions)[7:20] == response(positions[7:20])).all()


def test_a_rise_is_told_from_noise():
    def is_rising(returns):
        return Curve([100] * len(returns), list(returns)).is_rising(1)

    rng = np.random.default_rng(0)
    assert sum(is_rising(rng.normal(0.3, 0.03, 200)) for _ in range(200)) < 12
    assert all(is_rising(rng.normal(np.linspace(0, 0.15, 200), 0.03)) for _ in range(20))
    assert is_rising(np.zeros(3))


def test_the_command_says_when_the_budget_was_short(cli):
    flags = "exploit", "random", "--cards", 4, "--players", 3, "--fitted", "--budget", 100, "--games", 100
    shown, found = cli(*flags).stdout, json.loads(cli(*flags, "--json").stdout)
    assert (
        "a fitted best response got" in shown
        and "95% interval" not in shown
        and "after 100 games of training. Try a larger --budget" in shown
    )
    assert "How its return grew" in shown and found["curve"][-1][0] == 100
    assert found["still_rising"] and found.keys() == exploit("random", cards=4).keys()


def test_the_counter_is_fitted_beyond_the_solvers(monkeypatch):
    monkeypatch.setattr("war_agents.responses.counter.default_budget", lambda *_: 2000)
    (match,) = war_agents.evaluate("counter:match", "match", 200, cards=9, **DESCENDING)["results"]
    assert match["score"] > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exact": True, "players": 3}, "No exact figure is in reach.*Leave out --exact"),
        ({"exact": True, "quick": True}, "--exact and --quick"),
        ({"exact": True, "fitted": True}, "--exact and --fitted"),
        ({"ppo": True, "budget": 5}, "--ppo and --budget"),
        ({"steps": 5}, "Add --ppo"),
        ({"steps": 5, "players": 3}, "Add --ppo"),
        ({"steps": 5, "hidden_bids": True}, "Add --ppo"),
        ({"budget": 0}, "budget must be"),
        ({"budget": 10**12}, "budget must be"),
        ({"fitted": "no"}, "fitted must be"),
        ({"device": "cuda"}, "Leave out --device"),
        ({"device": 0, "hidden_bids": True}, "device must be"),
        ({"device": "cuda:99", "hidden_bids": True}, "cuda:99 is not available"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(WarError, match=message):
        exploit("random", **options)


@pytest.mark.parametrize(
    ("agent", "options", "method"),
    [
        ("match", {"cards": 6}, "lookahead"),
        ("random", {"cards": 4}, "lookahead"),
        ("match", {"cards": 4, "fitted": True}, "fitted"),
        ("match", {"cards": 4, "players": 3}, "last rounds"),
        ("match", {"cards": 4, "players": 3, "budget": 50}, "fitted"),
    ],
)
def test_the_fit_is_skipped_only_where_nothing_can_do_better(agent, options, method, small_budget):
    assert exploit(agent, quick=True, games=50, **options)["method"] == method


def grudging(positions):
    """Perfect, unless its rival opened with the top card. Good play seldom does, so trial games never show it."""
    is_offended = positions.past_bids[:, 0, 1] == positions.spec.cards
    return np.where(is_offended[:, None], war_agents.load("lowest")(positions), war_agents.load("nash")(positions))


grudging.depends_on = "history"


@pytest.mark.slow
def test_an_agent_that_seems_perfect_is_fitted_to_all_the_same():
    found = exploit(grudging, cards=7, quick=True)
    assert found["method"] == "fitted" and found["exploitability"] > 0.9


@pytest.mark.parametrize(("players", "untrained"), [(2, "lookahead"), (3, "last rounds")])
def test_the_better_of_the_fit_and_the_untrained_response_is_taken(players, untrained, small_budget, monkeypatch):
    def chosen(of_the_fit):
        def trial(response, *_):
            return of_the_fit if isinstance(response, FittedResponse) else 0.5

        monkeypatch.setattr("war_agents.responses.counter.cautious_return", trial)
        return exploit("random", cards=5, players=players, quick=True, games=10)["method"]

    assert chosen(of_the_fit=0.6) == "fitted"
    assert chosen(of_the_fit=0.4) == untrained


@pytest.mark.parametrize(
    ("agent", "rules"),
    [(moody, {"players": 3}), ("stake", {"players": 3, "objective": "points", "ties": "discard"}), (moody, {})],
)
def test_a_search_of_the_whole_game_finds_the_exact_figure(agent, rules):
    rules = rules | {"cards": 4}
    response = LastRoundsResponse(war_agents.load(agent), Spec.of(**rules))
    exact = exploit(agent, **rules)["exploitability"]
    assert exactly(response, agent)["mean_return"] == pytest.approx(exact)
    assert np.concatenate(list(response.expected_returns(3000, seed=0))).mean() == pytest.approx(exact, rel=0.03)


@pytest.mark.slow
def test_the_last_rounds_bound_is_what_that_response_earns(small_budget, cli):
    """The fit gets too few games to match a search against this agent."""
    rules = {"players": 3, "cards": 5, "prize_order": "descending"}
    found = exploit("nash", quick=True, **rules)
    assert found["method"] == "last rounds" and found["exploitability"] < 1e-4

    response = LastRoundsResponse(war_agents.load("random"), Spec.of(**rules))
    bound = exploit("random", quick=True, games=3000, **rules)
    low, high = bound["interval"]
    assert low < exactly(response, "random")["mean_return"] < high < low + 0.02
    shown = cli("exploit", "random", "--players", 3, "--cards", 4, "--quick").stdout
    assert "a full search of the last rounds" in shown and "of the wins, where 33.3% is even" in shown


def test_a_bound_of_nothing_is_not_called_a_figure(cli):
    shown = cli("exploit", "nash", "--cards", 4, "--quick", "--games", 100).stdout
    assert "No weakness was found" in shown and "at least" not in shown


@pytest.mark.parametrize("rules", [{"cards": 9}, {"cards": 7, "players": 3}])
def test_a_response_for_hidden_bids_is_saved_and_never_mixes(rules, tmp_path):
    response = war_agents.best_response("stake", budget=200, **rules, **DESCENDING)
    war_agents.save(response, tmp_path / "response.safetensors")
    positions = BiddingBatch(response.spec, 1, 0).positions(0)
    mix = war_agents.load(tmp_path / "response.safetensors")(positions)
    assert (mix == response(positions)).all() and mix.max() == 1
