"""A fixed order of the prizes: in the engine, the solvers, the agents and the files."""

import json
from pathlib import Path

import numpy as np
import pytest

import war_agents
import war_env
from highs import highs_value
from recursion import gain_against_copies, game_value
from war_agents.networks.network import Network
from war_agents.networks.policy import PolicyAgent
from war_agents.solvers.nash import equilibrium
from war_agents.solvers.one_round.standings import before_the_prize
from war_env import Spec, WarError

ORDERS = ["descending", "ascending"]


def network_agent(spec):
    weights = np.random.default_rng(0).normal(size=(war_agents.inputs("faces").size(spec), spec.cards))
    return PolicyAgent(
        spec, "faces", Network([weights.astype(np.float32)], [np.zeros(spec.cards, np.float32)], ("none",))
    )


@pytest.mark.parametrize(("order", "prizes"), [("descending", [4, 3, 2, 1]), ("ascending", [1, 2, 3, 4])])
def test_every_deal_has_the_order(order, prizes):
    games = war_env.batch("tactic", 20, cards=4, prize_order=order, autoreset="same_step")
    seen = []
    for _ in range(8):
        seen.append(set(games.positions(1).prize.tolist()))
        games.step(np.zeros((20, 2), int))
    assert seen == [{prize} for prize in prizes * 2]
    games.reset(options={"prizes": prizes})
    with pytest.raises(WarError, match="set prize_order to shuffled"):
        games.reset(options={"prizes": [2, 1, 3, 4]})


def test_bad_values_are_refused_and_defaults_stay_out_of_the_options():
    with pytest.raises(WarError, match="Did you mean 'descending'"):
        Spec.of(prize_order="desc")
    with pytest.raises(WarError, match="True or False"):
        Spec.of(hidden_bids="no")
    assert list(Spec.of().options) == ["game", "players", "cards", "ties", "objective"]
    spec = Spec.of(prize_order="ascending", hidden_bids=True)
    assert Spec.of(**spec.options) == spec


@pytest.mark.parametrize(
    ("order", "ties", "objective"), [("descending", "carry", "win"), ("ascending", "discard", "points")]
)
def test_the_equilibrium_is_a_plain_recursions(order, ties, objective):
    spec = Spec.of(cards=4, ties=ties, objective=objective, prize_order=order)
    values = {}

    def judge(matrix, position):
        values[position] = highs_value(matrix)
        return values[position]

    game_value(spec, judge)
    for (own, other, _, _, carry, scores), value in list(values.items())[::-7]:
        lead = scores[0] - scores[1]
        solved = war_agents.solve(hand=own, opponent_hand=other, carry=carry, lead=lead, **spec.options)
        already_earned = lead if objective == "points" else 0
        assert solved["value"] + already_earned == pytest.approx(value, abs=1e-5)
    assert war_agents.exploit("nash", **spec.options | {"cards": 6})["exploitability"] < 1e-5


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    ("players", "cards", "depends_on"), [(2, 4, "position"), (2, 4, "history"), (3, 3, "position")]
)
def test_best_responses_are_a_plain_recursions(order, players, cards, depends_on):
    spec = Spec.of(players=players, cards=cards, prize_order=order)

    def agent(positions):
        return network_agent(spec)(positions)

    agent.depends_on = depends_on
    found = war_agents.exploit(agent, **spec.options)
    assert found["exact"] and found["exploitability"] == pytest.approx(gain_against_copies(spec, agent), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("order", ORDERS)
def test_nash_for_three_and_adaptive_keep_their_promises(order):
    solved = war_agents.solve(players=3, cards=5, prize_order=order)
    assert list(solved["opening"]) == ["5" if order == "descending" else "1"]
    assert war_agents.exploit("nash", players=3, cards=5, prize_order=order)["exploitability"] < 1e-4
    assert war_agents.exploit("adaptive", cards=4, prize_order=order)["exploitability"] < 0.0201
    played = war_agents.evaluate("adaptive", "match", 300, series=10, cards=7, prize_order=order)
    assert played["results"][0]["by_game"][-1] > 0.9


def test_a_position_out_of_order_is_refused():
    with pytest.raises(WarError, match=r"the prize is 2 and the deck is \[1\]"):
        war_agents.solve(cards=4, hand=[1, 2], opponent_hand=[3, 4], prize=3, prize_order="descending")
    shuffled = war_env.batch("tactic", 50, 0, cards=4)
    shuffled.step(np.zeros((50, 2), int))
    with pytest.raises(WarError, match="No game"):
        equilibrium(Spec.of(cards=4, prize_order="descending"))(before_the_prize(shuffled.positions(0)))


@pytest.mark.parametrize("rules", [{}, {"players": 3}, {"game": "blitz", "players": 3}])
def test_the_experts_play_a_fixed_order(rules):
    result = war_agents.evaluate("expert", "random", 6, prize_order="descending", **rules)
    assert result["rules"]["prize_order"] == "descending"

    fixed = war_env.BiddingBatch(Spec.of(**result["rules"]), 1, seed=0)
    shuffled = war_env.BiddingBatch(Spec.of(**rules), 1, seed=0)
    shuffled.reset(options={"prizes": sorted(shuffled.spec.prizes, reverse=True)})
    expert = war_agents.load("expert")
    np.testing.assert_allclose(expert(fixed.positions(0)), expert(shuffled.positions(0)))


def test_an_agent_file_keeps_its_options(tmp_path):
    rules = {"plain": {}, "fixed": {"prize_order": "ascending"}, "hidden": {"hidden_bids": True}}
    for name, options in rules.items():
        spec = Spec.of(cards=4, **options)
        war_agents.save(network_agent(spec), tmp_path / name)
        assert war_agents.load(tmp_path / name).spec == spec
    plain, fixed, hidden = (tmp_path / name for name in rules)
    assert war_agents.evaluate(plain, [fixed], 4)["rules"]["prize_order"] == "ascending"
    assert war_agents.evaluate(hidden, games=4, prize_order="descending")["rules"]["hidden_bids"]
    for order in ("shuffled", "descending"):
        with pytest.raises(WarError, match="made for prize_order=ascending"):
            war_agents.evaluate(fixed, prize_order=order)
    with pytest.raises(WarError, match=r"made for hidden_bids=False.*goofspiel-5"):
        war_agents.evaluate(plain, hidden_bids=True)
    with pytest.raises(WarError, match="made for hidden_bids=True"):
        war_agents.evaluate(hidden, hidden_bids=False)


def test_a_record_has_every_bid_and_is_checked_against_the_order(tmp_path):
    path = tmp_path / "games.jsonl"
    war_agents.evaluate("stake", "random", 2, cards=4, hidden_bids=True, prize_order="descending", record=path)
    game = json.loads(path.read_text().splitlines()[0])
    assert game["format"] == 2 and np.all(game["bids"])
    assert war_agents.replay(path, out=tmp_path / "game.gif")["game"]["rules"] == game["rules"]
    path.write_text(json.dumps(game | {"prizes": [1, 2, 3, 4]}))
    with pytest.raises(WarError, match="line 1: With prize_order descending"):
        war_agents.replay(path)


def test_the_stored_samples_with_these_options_open():
    samples = Path(__file__).parents[1] / "samples"
    found = war_agents.exploit(samples / "hidden-v2.safetensors")
    assert found["rules"] == war_agents.replay(samples / "games-v2.jsonl")["game"]["rules"]
    assert found["exploitability"] == pytest.approx(0.02833, abs=1e-4)
