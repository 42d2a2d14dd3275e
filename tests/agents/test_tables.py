"""Any agent of a small game can be saved, as its table."""

from pathlib import Path

import numpy as np
import pytest

import war_agents
import war_env
from odd_agents import drawing
from war_agents.networks import tensor_file
from war_env import WarError

SAMPLES = Path(__file__).parents[1] / "samples"


def sensitive(depends_on):
    """An agent whose mix changes with all that it may look at."""

    def agent(positions):
        seen = positions.observation(history=depends_on == "history")
        weights = positions.legal * (1.1 + np.sin(seen @ np.sin(np.arange(seen.shape[1] * 4)).reshape(-1, 4)))
        return weights / weights.sum(axis=1, keepdims=True)

    agent.depends_on = depends_on
    return agent


def assert_alike(saved, agent, **rules):
    """In random games, also once they are decided."""
    games = war_env.batch(games=300, seed=0, **{"game": "tactic"} | rules)
    rng = np.random.default_rng(0)
    for _ in range(games.spec.cards):
        positions = games.positions(1, history=True)
        np.testing.assert_allclose(saved(positions), agent(positions), atol=1e-6)
        games.step(rng.integers(games.spec.cards, size=(300, games.spec.players)))


@pytest.mark.parametrize(
    "rules",
    [{"ties": "discard"}, {"players": 3, "prize_order": "descending"}, {"game": "blitz", "objective": "points"}],
)
@pytest.mark.parametrize(("depends_on", "hidden"), [("position", False), ("history", False), ("position", True)])
def test_a_saved_function_has_the_same_mix_in_every_position(depends_on, hidden, rules, tmp_path):
    rules = rules | {"cards": 4, "hidden_bids": hidden}
    war_agents.save(sensitive(depends_on), tmp_path / "table", **rules)
    assert_alike(war_agents.load(tmp_path / "table"), sensitive(depends_on), **rules)
    expected = war_agents.exploit(sensitive(depends_on), **rules)["exploitability"]
    assert war_agents.exploit(tmp_path / "table")["exploitability"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("name", ["nash", "counter:match", ["match", "random", "nash"]])
def test_built_in_agents_and_their_mixtures_keep_their_exploitability(name, hidden, tmp_path):
    agent = war_agents.mixture(name) if isinstance(name, list) else name
    war_agents.save(agent, tmp_path / "table", cards=4, hidden_bids=hidden)
    expected = war_agents.exploit(agent, cards=4, hidden_bids=hidden)["exploitability"]
    assert war_agents.exploit(tmp_path / "table")["exploitability"] == pytest.approx(expected, abs=1e-6)


def test_a_cfr_policy_is_saved(tmp_path):
    cfr = pytest.importorskip("open_spiel.python.algorithms.cfr")
    solver = cfr.CFRPlusSolver(war_env.open_spiel_game(cards=3, hidden_bids=True))
    solver.evaluate_and_update_policy()
    solver.evaluate_and_update_policy()
    agent = war_agents.from_open_spiel(solver.average_policy(), player=1)
    war_agents.save(agent, tmp_path / "table")
    assert_alike(war_agents.load(tmp_path / "table"), agent, cards=3, hidden_bids=True)


@pytest.mark.parametrize("rules", [{}, {"cards": 13, "hidden_bids": True}, {"cards": 5, "players": 8}])
def test_a_table_too_large_is_refused_before_the_agent_is_asked(rules, tmp_path):
    def agent(positions):
        pytest.fail("It was asked.")

    with pytest.raises(WarError, match=r"agent has no weights.*too large.*fewer cards"):
        war_agents.save(agent, tmp_path / "table", **rules)
    assert not list(tmp_path.iterdir())


def test_a_mixture_is_refused_at_once_if_its_tables_together_are_too_large(tmp_path, monkeypatch):
    monkeypatch.delattr("war_agents.loading.saving.table_of")
    with pytest.raises(WarError, match=r"stake has no weights.*too large"):
        war_agents.save(war_agents.mixture(["match", "stake"]), tmp_path / "table", cards=6, hidden_bids=True)


def claims_order(positions):
    return sensitive("position")(positions)


claims_order.depends_on = "order"


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (drawing, "drawing can't be saved as a table"),
        (claims_order, "depends_on = 'order'"),
        ("adaptive", "has a memory"),
        (war_agents.from_text(lambda prompts: pytest.fail("It was asked.")), "player of text"),
    ],
)
def test_what_a_table_would_not_repeat_is_refused(agent, message, tmp_path):
    with pytest.raises(WarError, match=message):
        war_agents.save(agent, tmp_path / "table", cards=4)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("damage", [np.negative, np.zeros_like, lambda x: x + np.inf, lambda x: x[1:], np.float64])
def test_a_table_without_a_mix_for_each_position_is_refused(damage, tmp_path):
    header, tensors, _ = tensor_file.read(SAMPLES / "hidden-table-v4.safetensors", 4)
    tensor_file.write(tmp_path / "bad", header, tensors | {"mixes.2": damage(tensors["mixes.2"])})
    with pytest.raises(WarError, match=r"damaged: the tensor mixes\.2"):
        war_agents.load(tmp_path / "bad")
