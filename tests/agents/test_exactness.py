"""A figure is called exact only for the very function that the agent plays, and no bad answer is used."""

import numpy as np
import pytest

import war_agents
import war_env
from war_agents import ValueAgent
from war_agents.solvers import costs
from war_env import WarError

NASH = war_agents.load("nash")


def normalised(weights):
    return weights / weights.sum(axis=1, keepdims=True)


class LikeNash(ValueAgent):
    def values(self, standings):
        return NASH.values(standings)


class Trembling(LikeNash):
    def __call__(self, positions):
        return 0.99 * super().__call__(positions) + 0.01 * normalised(positions.legal)


def test_a_value_agent_that_changes_its_mixes_is_measured_by_them():
    own, plain = (war_agents.exploit(agent, cards=6) for agent in (Trembling(), lambda p: Trembling()(p)))
    assert own["exact"] and own["exploitability"] == pytest.approx(0.0161, abs=5e-5)
    assert own["exploitability"] == pytest.approx(plain["exploitability"], abs=1e-6)


def test_a_network_that_only_rounds_otherwise_in_other_batches_is_measured():
    expert = war_agents.load("expert")
    own, plain = (war_agents.exploit(agent, game="blitz") for agent in (expert, lambda p: expert(p)))
    assert plain["exact"] and plain["exploitability"] == pytest.approx(own["exploitability"], abs=1e-5)


def standardises(positions):
    stake = (positions.stake - positions.stake.mean()) / (positions.stake.std() + 1e-6)
    return normalised(np.exp(0.1 * stake[:, None] * np.arange(5)) * positions.legal)


class Learns:
    """Plays at random until it has seen enough positions, and then its lowest card."""

    def __init__(self, enough):
        self.enough, self.seen = enough, 0

    def __call__(self, positions):
        self.seen += len(positions)
        return war_agents.load("lowest" if self.seen > self.enough else "random")(positions)


class CentresItsValues(ValueAgent):
    def values(self, standings):
        return 0.01 * (standings.lead - standings.lead.mean()) + NASH.values(standings) / 2


class Tires(LikeNash):
    seen = 0

    def values(self, standings):
        self.seen += len(standings)
        return super().values(standings) * (self.seen < 60_000)


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (standardises, "others in its batch"),
        (Learns(1000), "asked again later"),
        (Learns(12_000), "asked again later"),
        (Learns(25_000), "asked again later"),
        (CentresItsValues(), "batch"),
        (Tires(), "again later|earlier calls"),
    ],
)
def test_an_agent_that_is_no_function_of_the_position_is_refused(agent, cause):
    with pytest.raises(WarError, match=cause):
        war_agents.exploit(agent, cards=5)
    assert not war_agents.exploit(agent, cards=5, quick=True, games=20)["exact"]


@pytest.mark.parametrize("rules", [{"players": 3}, {"hidden_bids": True}])
def test_it_is_refused_in_every_kind_of_game(rules):
    with pytest.raises(WarError, match=r"asked again later.*--quick"):
        war_agents.exploit(Learns(1000), cards=4, **rules)


def test_a_wrapper_does_not_get_the_cached_figure_of_what_it_wraps(monkeypatch):
    class Wrapper:
        def __getattr__(self, name):
            return getattr(war_agents.load("random"), name)

        def __call__(self, positions):
            return war_agents.load("lowest")(positions)

    monkeypatch.setitem(costs._LIMITS, "positions_by_order", (10, 10, 1e9))
    assert war_agents.exploit("random", game="blitz")["exploitability"] < 0.4
    assert war_agents.exploit(Wrapper(), game="blitz")["exploitability"] == 1


@pytest.mark.parametrize("measure", [war_agents.evaluate, war_agents.exploit])
@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (lambda s: np.full(len(s), np.nan), "values of Odd include nan"),
        (lambda s: np.where(s.carry > 2, np.inf, 0), "values of Odd include inf"),
        (lambda s: np.zeros((len(s), 1)), r"must have shape \(\d+,\), not \(\d+, 1\)"),
        (lambda s: s.scores.fill(0), "edit its input in place"),
        (lambda s: 1 / 0, "Odd failed with ZeroDivisionError"),
    ],
)
def test_bad_values_are_refused_by_their_cause(values, cause, measure):
    with pytest.raises(WarError, match=cause):
        measure(type("Odd", (ValueAgent,), {"values": staticmethod(values)})(), cards=4)


@pytest.mark.parametrize("field", ["hands", "scores", "prize", "legal", "held", "past_bids"])
def test_an_agent_that_edits_its_positions_is_told_so(field):
    def vandal(positions):
        getattr(positions, field)[:] = 0
        return normalised(positions.legal)

    vandal.depends_on = "history"
    with pytest.raises(WarError, match="vandal tried to edit its input in place"):
        war_agents.evaluate(vandal, "random", games=4)


def test_every_door_checks_an_agents_rules(tmp_path):
    class Choosy:
        asked = 0

        def prepare(self, spec):
            self.asked += 1
            if spec.players > 2:
                raise WarError("Only two.")

        def __call__(self, positions):
            return normalised(positions.legal)

    games, choosy = war_env.batch("tactic", 4, cards=6, players=3), Choosy()
    for rules in ("blitz-2p-6", "blitz-3p-6"):
        agent = war_agents.load(str(war_agents.networks.expert.WEIGHTS / f"{rules}-carry.safetensors"))
        for door in (lambda agent: games.act(agent, 0), lambda agent: agent(games.positions(0))):
            with pytest.raises(WarError, match="was made for game=blitz, but this game has game=tactic"):
                door(agent)
    with pytest.raises(WarError, match="Only two"):
        games.act(choosy, 0)
    pair = war_env.batch("blitz", 4)
    assert [len(pair.act(choosy, seat)) for seat in (0, 1, 0)] == [4] * 3 and choosy.asked == 2
