"""Exact best responses with hidden bids, and what is refused there."""

import json

import numpy as np
import pytest

import war_agents
import war_env
from odd_agents import brooding
from recursion import gain_with_hidden_bids
from war_agents.bots.heuristics import HEURISTICS
from war_agents.solvers.best_response import exact_response
from war_env import Spec, WarError


@pytest.mark.parametrize(
    ("game", "players", "cards", "ties", "objective", "prize_order"),
    [
        ("tactic", 2, 2, "carry", "points", "shuffled"),
        ("tactic", 2, 3, "carry", "win", "shuffled"),
        ("tactic", 2, 4, "carry", "points", "ascending"),
        ("tactic", 2, 4, "discard", "win", "descending"),
        ("tactic", 3, 3, "carry", "win", "shuffled"),
        ("tactic", 3, 3, "discard", "points", "descending"),
        ("tactic", 5, 2, "carry", "win", "shuffled"),
        ("blitz", 2, 4, "carry", "win", "shuffled"),
        ("blitz", 4, 3, "carry", "points", "shuffled"),
    ],
)
def test_equal_to_a_plain_recursion(game, players, cards, ties, objective, prize_order):
    rules = {"players": players, "cards": cards, "ties": ties, "objective": objective, "prize_order": prize_order}
    spec = Spec.of(game, hidden_bids=True, **rules)
    result = war_agents.exploit(brooding, **spec.options)
    assert result["exact"] and result["exploitability"] == pytest.approx(
        gain_with_hidden_bids(spec, brooding), abs=1e-9
    )


@pytest.mark.parametrize("rules", [{"cards": 5}, {"players": 3, "cards": 4, "objective": "points"}])
def test_the_counter_earns_the_figure(rules):
    name = f"{__name__}:brooding"
    exact = war_agents.exploit(name, hidden_bids=True, **rules)["exploitability"]
    played = war_agents.evaluate(f"counter:{name}", name, 40_000, hidden_bids=True, **rules)["results"][0]
    low, high = played["return_interval"]
    assert low > 0.05 and abs(played["mean_return"] - exact) < high - low


def test_the_losses_add_up_to_the_exploitability(monkeypatch):
    response = exact_response(brooding, Spec.of(cards=4, hidden_bids=True))
    response.solve()
    with monkeypatch.context() as patch:
        patch.setattr("war_agents.solvers.hidden_bids.response._LARGEST_LOSSES", 10**6)
        losses = list(response.losses(0, 0))
    weighted_losses = [state.frequency * state.losses[0] for state in losses]
    assert sum(state.frequency for state in losses) == pytest.approx(3)
    assert sum(weighted_losses) == pytest.approx(response.gain)
    worst = war_agents.exploit(brooding, cards=4, hidden_bids=True)["weak_spots"][0]
    assert worst["frequency"] * worst["loss"] == pytest.approx(max(weighted_losses))


def test_the_command_shows_weak_spots_without_a_rivals_hand(cli):
    flags = "random", "--cards", 4, "--ties", "discard", "--hidden-bids", "--prize-order", "Descending"
    shown = cli("exploit", *flags).stdout
    assert "0.708333, exact" in shown and "descending prizes, hidden bids" in shown
    assert "it has bid    1 for the 4 (tied)" in shown and " against 1" not in shown
    spot = json.loads(cli("exploit", *flags, "--json").stdout)["weak_spots"][0]
    assert spot["opponent_hand"] == [] and len(spot["past_takers"]) == 4 - len(spot["hand"])


def test_an_agent_that_samples_gets_no_exact_figure():
    rng = np.random.default_rng(0)

    def sampler(positions):
        return np.eye(4)[(rng.random(positions.legal.shape) * positions.legal).argmax(axis=1)]

    with pytest.raises(WarError, match="two different answers"):
        exact_response(sampler, Spec.of(cards=4, hidden_bids=True)).solve()


@pytest.mark.parametrize("name", HEURISTICS)
def test_the_heuristics_play_unchanged(name):
    results = [
        war_agents.evaluate(name, games=60, players=3, hidden_bids=hidden)["results"] for hidden in (False, True)
    ]
    assert results[0] == results[1]


class Level(war_agents.ValueAgent):
    def values(self, standings):
        return np.zeros(len(standings))


@pytest.mark.parametrize("agent", ["adaptive", "counter:adaptive", "copy-last-game", "just-enough", Level()])
def test_what_needs_open_bids_is_refused(agent):
    for use in (war_agents.evaluate, war_agents.exploit):
        with pytest.raises(WarError, match=r"needs open bids.*goofspiel-5"):
            use(agent, game="blitz", hidden_bids=True)


@pytest.mark.parametrize("other", [{"cards": 12}, {"ties": "carry"}, {"prize_order": "shuffled"}, {"players": 3}])
def test_expert_plays_one_hidden_game_and_names_it(other):
    rules = {"cards": 13, "ties": "discard", "prize_order": "descending", "hidden_bids": True}
    (result,) = war_agents.evaluate("expert", "random", 200, **rules)["results"]
    assert result["interval"][0] > 0.7
    with pytest.raises(WarError, match=r"No expert.*--cards 13 --ties discard --prize-order descending --hidden-bids"):
        war_agents.evaluate("expert", **rules | other)


def test_other_refusals_say_what_to_use():
    with pytest.raises(WarError, match=r"needs open bids.*'faces'"):
        war_agents.inputs("order").encode(war_env.batch("blitz", 1, hidden_bids=True).positions(0))


def test_the_population_leaves_out_bots_that_read_rivals_cards():
    results = war_agents.evaluate("random", "population", 4, hidden_bids=True)["results"]
    agents = war_agents.tournament(["population"], 2, cards=3, hidden_bids=True)["agents"]
    assert [result["opponent"] for result in results] == agents and len(agents) == 8 and "save-the-best" not in agents


def test_a_memory_is_shown_no_rivals_bids():
    class Keeper:
        def __call__(self, positions):
            return HEURISTICS["random"](positions)

        def initial_memory(self, spec):
            return np.zeros(1)

        def remember(self, games):
            finished.append(games)
            return games.memory

    finished = []
    war_agents.evaluate(Keeper(), "random", 8, series=2, hidden_bids=True)
    assert finished and all(games.past_bids[..., 0].all() and not games.past_bids[..., 1].any() for games in finished)


def test_a_bot_that_was_named_is_not_left_out_in_silence():
    with pytest.raises(WarError, match="save-the-best needs open bids"):
        war_agents.tournament([war_agents.load("save-the-best"), "stake", "random"], 2, hidden_bids=True)
